package format

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/budget"
)

// Meter reads a reply for what it used.
type Meter struct {
	request  *Request
	used     budget.Tokens
	finished bool // the model has said why it stopped
	final    bool // used is the count for the whole reply
}

// Step says what to do with an event of a stream.
type Step int

// The steps.
const (
	Pass Step = iota
	Hide      // the caller did not ask for it
	Hold      // the caller may take it for the end, but more can follow
	Last      // it ends the reply
)

// Meter returns a meter for the reply to r.
func (r *Request) Meter() *Meter { return &Meter{request: r} }

// Event reads the data of one event.
func (m *Meter) Event(data []byte) Step { return m.request.event(m, data) }

// Whole reads a reply that was not streamed.
func (m *Meter) Whole(body []byte) { m.request.whole(m, body) }

// decode reads what it knows of a reply. A model's words may be cut within a character, which costs no usage its count.
func decode(data []byte, into any) bool {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) == nil
}

// Used returns the reply's usage, if it gave one that can be true. No prompt is
// empty, so a count of none is a placeholder.
func (m *Meter) Used() (_ budget.Tokens, known bool) {
	u := m.used
	return u, m.final && min(u.Input, u.CacheRead, u.CacheWrite, u.CacheWriteHour, u.Output) >= 0 &&
		max(u.Input, u.CacheRead, u.CacheWrite, u.CacheWriteHour) > 0
}

// A count of tokens is small enough that sums of a few cannot overflow. One that is not fails to decode.
type count = uint32
