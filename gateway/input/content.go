package input

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"remit/gateway/roster"
)

// Use is what an agent does with a connection's resources or prompts.
type Use string

// The uses of resources and prompts.
const (
	UseList      Use = "list"
	UseRead      Use = "read"
	UseSubscribe Use = "subscribe"
	UseComplete  Use = "complete"
)

// MaxContentName is the size limit for a URI, a URI template or a prompt's name.
const MaxContentName = 4096

// Content describes the use of a resource or a prompt.
type Content struct {
	Operation Use      `json:"operation" enum:"list,read,subscribe,complete" doc:"What the agent does. Each entry of a list, and each suggested value, is then shown only if a read of it would be allowed."`
	Name      string   `json:"name" doc:"The resource's URI, or the server's own name for the prompt, exactly as it would be sent; \"\" for a list."`
	Folded    string   `json:"folded" doc:"The name with its percent escapes decoded, in lower case: the form for a rule that refuses by name."`
	Template  string   `json:"template,omitzero" doc:"The URI template that is listed or completed. The name is then an example of it, with _ for each variable that has no value."`
	Patterns  []string `json:"patterns" doc:"The patterns of resources, or of prompts, that the engagement is granted on the connection."`
	Scope     Values   `json:"scope" doc:"For a prompt that is read, those of the connection's scope templates that it has an argument of, filled in."`
	Recent    int      `json:"recent" doc:"The engagement's tool calls and uses of resources and prompts in the minute before this one."`
}

// IsContent reports whether k is about a connection's resources or prompts.
func (k Kind) IsContent() bool { return k == KindResource || k == KindPrompt }

// Method names a use as MCP does.
func (k Kind) Method(use Use) string {
	switch {
	case use == UseComplete:
		return "completion/complete"
	case use == UseRead && k == KindPrompt:
		return "prompts/get"
	}
	return string(k) + "s/" + string(use)
}

// Granted returns a grant's patterns for resources or for prompts.
func (k Kind) Granted(grant roster.Grant) []string {
	if k == KindPrompt {
		return grant.Prompts
	}
	return grant.Resources
}

// Fold returns a name as [Content.Folded] has it. One with a broken escape is not decoded.
func Fold(name string) string {
	decoded, _ := url.PathUnescape(name)
	return strings.ToLower(cmp.Or(decoded, name))
}

// ExampleURI fills in a URI template. A variable without a value gets _.
func ExampleURI(template string, values map[string]string) (string, error) {
	parsed, err := uritemplate.New(template)
	if err != nil {
		return "", fmt.Errorf("%.100q is not a URI template: %w", template, err)
	}
	filled := uritemplate.Values{}
	for _, name := range parsed.Varnames() {
		filled.Set(name, uritemplate.String(cmp.Or(values[name], "_")))
	}
	return parsed.Expand(filled)
}

// Target names the resource or prompt for the ledger, or the connection whose list is asked for.
func (c *Content) Target(kind Kind, connection string) string {
	if kind == KindPrompt && c.Operation != UseList {
		return connection + Separator + c.Name
	}
	return cmp.Or(c.Template, c.Name, connection)
}

// content adds what the roster knows to the facts of a use, and says whether its connection has a scope.
func content(s *roster.Snapshot, caller Caller, connection string, kind Kind, c Content, args *Args) (_ *Content, scoped bool) {
	var grant roster.Grant
	if e, _ := s.Engagement(caller.Agent, caller.Project); e != nil {
		grant = e.Connections[connection]
	}
	c.Folded, c.Patterns, scoped = Fold(c.Name), kind.Granted(grant), len(grant.Scope) > 0
	server, _ := s.Connection(connection)
	if server == nil {
		return &c, scoped
	}
	for _, template := range server.Scope {
		if c.Operation == UseRead && args != nil && givesAny(args, template) {
			c.Scope.fill(template, args)
		}
	}
	return &c, scoped || server.TakesScope()
}

// givesAny reports whether args has any of a template's arguments, in whatever letter case.
func givesAny(args *Args, template roster.Template) bool {
	for _, argument := range template.Parts() {
		for key := range args.values {
			if argument != "" && strings.EqualFold(key, string(argument)) {
				return true
			}
		}
	}
	return false
}
