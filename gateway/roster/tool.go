package roster

import (
	"iter"
	"slices"
)

// ScopeOptions says how to ask a connection what an engagement could be granted there.
type ScopeOptions struct {
	Tool      string            `json:"tool"`
	Arguments map[string]string `json:"arguments,omitempty"`
	Path      Argument          `json:"path,omitempty"` // to the values in the tool's result; it passes through lists
}

// The policies that a connection can give a tool.
const (
	PolicyRead    = "read"
	PolicyApprove = "approve"
	PolicyBlock   = "block"
)

// Tool holds the terms on which a connection's tool may be called.
type Tool struct {
	Policy string     `json:"policy" file:"lower"`
	Scope  []Template `json:"scope,omitzero" file:"noblank"`   // nil means the connection's templates; empty means none
	Branch []Argument `json:"branch,omitempty" file:"noblank"` // the arguments that name a branch
	Always *bool      `json:"always,omitzero" file:"noblank"`  // false rules out a standing approval
}

// ScopeOf returns the templates that apply to one of the connection's tools.
func (c *Connection) ScopeOf(tool string) []Template {
	if own := c.Tools[tool].Scope; own != nil {
		return own
	}
	return c.Scope
}

// Relied yields each argument that a tool's scope templates and branch arguments name.
func (c *Connection) Relied(tool string) iter.Seq[Argument] {
	return func(yield func(Argument) bool) {
		for _, template := range c.ScopeOf(tool) {
			for _, argument := range template.Parts() {
				if argument != "" && !yield(argument) {
					return
				}
			}
		}
		slices.Values(c.Tools[tool].Branch)(yield)
	}
}

func (t Tool) check(at place) {
	at.in("policy").must(t.Policy, validPolicy)
	each(at.in("scope"), t.Scope, validTemplate)
	each(at.in("branch"), t.Branch, validArgument)
}
