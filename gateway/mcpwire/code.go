package mcpwire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// CodeNoResource is the error for a resource that does not exist, before revision [Stateless].
const CodeNoResource = -32002

// Code returns the code of a JSON-RPC error object, or 0.
func Code(object []byte) int {
	var failure struct {
		Code int `json:"code"`
	}
	_ = json.Unmarshal(object, &failure, jsontext.AllowInvalidUTF8(true)) // no error, no code
	return failure.Code
}
