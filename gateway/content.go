package gateway

import (
	"context"
	"errors"

	"remit/gateway/input"
)

// Library is the resources and prompts of all connections. Whatever it asks of
// a server for an agent is an action, judged and recorded first.
type Library interface {
	// List merges what an agent may read of each connection's list. A refusal is a [*RefusedError].
	List(context.Context, Caller, Shelf) (Listing, error)
	// Read reads a resource or gets a prompt, whose URI or listed name is the call's name.
	Read(context.Context, Caller, input.Kind, Call) (Verdict, error)
	// Complete suggests the values that the agent could then read with.
	Complete(context.Context, Caller, Completion) (Verdict, error)
	// Subscribe calls updated, until ctx ends, whenever a resource may have changed and the agent may know.
	Subscribe(ctx context.Context, caller Caller, uri string, updated func()) (Verdict, error)
	// FollowLists does the same for the lists of the connections that the agent may list now.
	FollowLists(ctx context.Context, caller Caller, kind input.Kind, changed func())
}

// ErrNoConnection is the error of a request for a resource or prompt that no connection of
// the agent's could have. It comes with a verdict, since the attempt is recorded all the same.
var ErrNoConnection = errors.New("none of your connections has it")

// A Shelf is one of MCP's lists beside that of tools.
type Shelf struct {
	Kind   input.Kind
	Method string
	Key    string // of the entries, in a result
	Name   string // the member of an entry that names it
}

// The shelves.
var (
	Resources = Shelf{input.KindResource, "resources/list", "resources", "uri"}
	Templates = Shelf{input.KindResource, "resources/templates/list", "resourceTemplates", "uriTemplate"}
	Prompts   = Shelf{input.KindPrompt, "prompts/list", "prompts", "name"}
)

// Listing is a merged list.
type Listing struct {
	Entries [][]byte
	Gaps    map[string]string // why a connection's part is missing or cut short
	Release func()            // call it once the list is sent, or has failed
}

// Completion is the params of completion/complete.
type Completion struct {
	Ref struct {
		Type string `json:"type"`
		Name string `json:"name,omitzero"`
		URI  string `json:"uri,omitzero"`
	} `json:"ref,omitzero"`
	Argument struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"argument"`
	Context struct {
		Arguments map[string]string `json:"arguments,omitempty"`
	} `json:"context,omitzero"`
}

// The types of a completion's reference.
const (
	RefPrompt   = "ref/prompt"
	RefResource = "ref/resource"
)
