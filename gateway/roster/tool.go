package roster

import (
	"cmp"
	"errors"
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

// The acts that rules can tell apart, whatever a server calls them.
const (
	ActMerge    = "merge"
	ActApproval = "approval" // a review that approves
)

// Tool holds the terms on which a connection's tool may be called.
type Tool struct {
	Policy string     `json:"policy" file:"lower"`
	Scope  []Template `json:"scope,omitzero" file:"noblank"`   // nil means the connection's templates; empty means none
	Branch []Argument `json:"branch,omitempty" file:"noblank"` // the arguments that name a branch
	Search []Argument `json:"search,omitempty" file:"noblank"` // the arguments whose qualifiers are scope values
	Always *bool      `json:"always,omitzero" file:"noblank"`  // false rules out a standing approval
	Act    string     `json:"act,omitempty" file:"lower,noblank"`
	Pin    *Pin       `json:"pin,omitzero" file:"noblank"`
	Why    string     `json:"why,omitempty"`                 // for whoever reviews the terms, and for an agent that they block
	When   []Case     `json:"when,omitempty" file:"noblank"` // the first that fits a call overrides the rest of these
}

// Case holds the terms that differ for some of a tool's calls.
type Case struct {
	If     map[string]Pattern `json:"if,omitempty" file:"noblank"` // by argument; all must fit, so with none every call does
	Policy string             `json:"policy" file:"lower"`
	Scope  []Template         `json:"scope,omitzero" file:"noblank"`
	Branch []Argument         `json:"branch,omitzero" file:"noblank"`
	Always *bool              `json:"always,omitzero" file:"noblank"`
	Act    string             `json:"act,omitempty" file:"lower,noblank"`
	Pin    *Pin               `json:"pin,omitzero" file:"noblank"`
	Why    string             `json:"why,omitempty"`
}

// Pin ties a held call to the commit that its approvers are shown.
type Pin struct {
	// Argument must be given a commit's full id, which the server checks.
	Argument Argument `json:"argument,omitempty" file:"noblank"`

	// Tool is read when the call is held, and again when it is approved.
	Tool      string            `json:"tool,omitempty" file:"noblank"`
	Arguments map[string]string `json:"arguments,omitempty"`
	Pass      []string          `json:"pass,omitempty"`  // the call's own arguments that it is given as well
	Paths     []Argument        `json:"paths,omitempty"` // to the values in its result that must stay the same
}

// Forbidden rules out some values of some arguments, in all of a connection's tools.
type Forbidden struct {
	Arguments []Argument `json:"arguments"`
	Matching  Pattern    `json:"matching"`
	Why       string     `json:"why"`
}

// TermsOf returns a tool's terms in one of its cases, which count from 1, or with 0 in none.
// Their Scope is the one that applies.
func (c *Connection) TermsOf(tool string, when int) Tool {
	t := c.Tools[tool]
	if t.Scope == nil {
		t.Scope = c.Scope
	}
	if when == 0 {
		return t
	}
	w := &t.When[when-1]
	t.Policy, t.Why = w.Policy, w.Why
	t.Always, t.Act, t.Pin = cmp.Or(w.Always, t.Always), cmp.Or(w.Act, t.Act), cmp.Or(w.Pin, t.Pin)
	if w.Scope != nil {
		t.Scope = w.Scope
	}
	if w.Branch != nil {
		t.Branch = w.Branch
	}
	return t
}

// Cases yields the number and terms of each case that a call of a tool can fall under, ending with 0 for none.
func (c *Connection) Cases(tool string) iter.Seq2[int, Tool] {
	return func(yield func(int, Tool) bool) {
		for i, w := range c.Tools[tool].When {
			if !yield(i+1, c.TermsOf(tool, i+1)) || len(w.If) == 0 {
				return
			}
		}
		yield(0, c.TermsOf(tool, 0))
	}
}

// AnyTerms reports whether the terms of any call of any of the connection's tools pass a test.
func (c *Connection) AnyTerms(test func(Tool) bool) bool {
	for name := range c.Tools {
		for _, terms := range c.Cases(name) {
			if test(terms) {
				return true
			}
		}
	}
	return false
}

// ScopeOf returns the templates that apply to one of the connection's tools, its cases aside.
func (c *Connection) ScopeOf(tool string) []Template { return c.TermsOf(tool, 0).Scope }

// Relied yields each argument that a tool's terms name, once.
func (c *Connection) Relied(tool string) iter.Seq[Argument] {
	var all []Argument
	add := func(arguments ...Argument) {
		for _, argument := range arguments {
			if argument != "" && !slices.Contains(all, argument) {
				all = append(all, argument)
			}
		}
	}
	for when, t := range c.Cases(tool) {
		if when > 0 {
			for _, name := range sortedKeys(t.When[when-1].If) {
				add(Argument(name))
			}
		}
		if t.Policy == PolicyBlock && len(t.When) > 0 {
			continue // nothing rests on the terms of calls that never run
		}
		for _, template := range t.Scope {
			for _, argument := range template.Parts() {
				add(argument)
			}
		}
		add(t.Branch...)
		add(t.Search...)
		if t.Pin != nil {
			add(t.Pin.Argument)
			for _, name := range t.Pin.Pass {
				add(Argument(name))
			}
		}
	}
	return slices.Values(all)
}

var validAct = oneOf(ActMerge, ActApproval)

// checkTerms checks what the connection says of its tools' calls, beyond each tool's own entry.
func (c Connection) checkTerms(at place, forbid []Forbidden) {
	for i, f := range forbid {
		at := at.in("forbid").item(i)
		each(at.in("arguments"), f.Arguments, validArgument)
		if len(f.Arguments) == 0 {
			at.in("arguments").errorf("name at least one argument")
		}
		at.in("matching").must(string(f.Matching), validPattern)
		at.in("why").must(f.Why, notEmpty)
	}
	for _, name := range sortedKeys(c.Tools) {
		at, t := at.in("tools").in(name), c.Tools[name]
		c.checkPin(at.in("pin"), t.Pin)
		for i, w := range t.When {
			c.checkPin(at.in("when").item(i).in("pin"), w.Pin)
		}
	}
}

func (c Connection) checkPin(at place, p *Pin) {
	if p == nil {
		return
	}
	at.in("argument").ifSet(string(p.Argument), validArgument)
	each(at.in("pass"), p.Pass, validArgument)
	each(at.in("paths"), p.Paths, validArgument)
	switch reads := p.Tool != ""; {
	case !reads && p.Argument == "", reads != (len(p.Paths) > 0), !reads && len(p.Arguments)+len(p.Pass) > 0:
		at.errorf("give the argument that takes a commit, or a tool to read and the paths in its result, or both")
	case reads && c.Tools[p.Tool].Policy != PolicyRead:
		at.in("tool").must(p.Tool, func(string) error {
			return errors.New("it must be one of the connection's tools, with the policy read")
		})
	}
}

func (t Tool) check(at place) {
	Case{Policy: t.Policy, Scope: t.Scope, Branch: t.Branch, Act: t.Act}.check(at)
	each(at.in("search"), t.Search, validArgument)
	for i, w := range t.When {
		at := at.in("when").item(i)
		if w.check(at); w.Always != nil && *w.Always {
			at.in("always").errorf("a case can only rule a standing approval out; write false, or leave it out")
		}
		if len(w.If) == 0 && i < len(t.When)-1 && !at.in("if").unreadable() {
			at.errorf("with no if it fits every call, so it must be the last case")
		}
	}
}

func (w Case) check(at place) {
	for _, name := range sortedKeys(w.If) {
		at.in("if").in(name).must(name, validArgument)
		at.in("if").in(name).must(string(w.If[name]), validPattern)
	}
	at.in("policy").must(w.Policy, validPolicy)
	each(at.in("scope"), w.Scope, validTemplate)
	each(at.in("branch"), w.Branch, validArgument)
	at.in("act").ifSet(w.Act, validAct)
}
