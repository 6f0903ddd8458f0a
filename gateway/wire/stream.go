package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// StreamFrom says what part of the ledger to stream.
type StreamFrom struct {
	After string `json:"after,omitzero" query:"after" maxLength:"200" doc:"The cursor of the last record that was read. Without one, the stream starts at the first."`
	Once  bool   `json:"once,omitzero" query:"once" doc:"End at the ledger's present end, instead of waiting for more."`
}

// StreamKeepAlive is how long a stream is silent at most. It then sends an empty line.
const StreamKeepAlive = 15 * time.Second

// Streamed is one record of the chain.
type Streamed struct {
	ID     string         `json:"id"`
	Epoch  string         `json:"epoch,omitzero" doc:"Set once the gateway has been restored. An id is unique within an epoch."`
	Cursor string         `json:"cursor" doc:"Unique for ever. It starts with the id and the record's hash."`
	Type   string         `json:"type" enum:"decision,outcome,repeats,notice"`
	Time   time.Time      `json:"time"`
	Record jsontext.Value `json:"record" doc:"The bytes that were hashed: an object with one member, named after the type."`
}
