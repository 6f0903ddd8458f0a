// Package scripted stands in for the model providers in tests and in the demo.
// It speaks their wire formats at their paths and refuses what they refuse, but
// a [Script] writes its replies. Its ids, its errors and the header
// X-Scripted-Model say so.
//
// It uses no provider's SDK and none of Remit's code, so that a misreading of a
// format in the harness or the model proxy is not repeated here.
package scripted

import "time"

// A Script decides a reply from the conversation alone. It is called
// concurrently, and only for requests that the provider would accept.
type Script func(Conversation) Reply

// A Conversation is a request, read the same way from every format.
type Conversation struct {
	Format    string // anthropic, openai-chat, openai-responses or google
	Model     string
	System    string
	Tools     []string
	Turns     []Turn
	MaxOutput int // 0 if the request sets no cap
}

// A Turn is all that one side said before the other spoke.
type Turn struct {
	Role    string // "user" or "model"
	Text    string // a user's texts are joined by newlines
	Calls   []Call
	Results []Result
}

// A Call is the model's call of a tool.
type Call struct {
	ID        string // the server fills it in
	Tool      string // NAMESPACE.NAME, for one in a namespace of OpenAI's
	Arguments string // JSON text, or any for a custom tool of OpenAI's; empty means {}
}

// A Result is what a tool answered.
type Result struct {
	Call    Call
	Text    string
	IsError bool // always false in OpenAI's formats, which have no such flag
	Images  int  // includes those that follow it in its turn: a chat tool message can hold none
}

// A Reply is what the model says, or how it fails.
type Reply struct {
	Text  string
	Calls []Call
	// OutputTokens is billed if it is more than the reply has. Above the
	// request's cap, the cap is billed and is given as the reason for stopping.
	OutputTokens int

	// Status, if set, fails the request in the format's error shape, at no cost.
	Status     int
	RetryAfter time.Duration

	// Break cuts the connection after the first token, or halfway through a
	// reply that is not streamed. It needs a real [net/http.Server].
	Break bool
	// ErrorEvent ends a stream with the format's overloaded error after the
	// first token. A request that is not streamed gets that error's status.
	ErrorEvent bool
	// NoUsage leaves the usage out of the reply. The server still counts it.
	NoUsage bool
	// Wait holds a stream after its first token, and any other reply before its
	// first byte, until it is closed or the client leaves.
	Wait <-chan struct{}
}

const (
	user  = "user"
	model = "model"
)
