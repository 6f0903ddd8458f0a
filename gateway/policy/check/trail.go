package check

import (
	"cmp"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// A trail is a tracer that notes what the rules of one evaluation did. What a
// function does is put down to the rule that called it.
type trail struct {
	root     ast.Ref // of the lookups that it notes
	findings []made
	data     map[place][]ast.Ref // by rule, what it looked up
	stopped  map[place]place     // by rule, the last of its own conditions to fail
	owners   map[uint64]owner    // by query
}

// made is a finding that a rule came up with.
type made struct {
	rule, reason string
	by           place
}

type owner struct {
	rule   place
	direct bool // the query is that rule's body
}

func newTrail(root ast.Ref) *trail {
	return &trail{root: root, data: map[place][]ast.Ref{}, stopped: map[place]place{}, owners: map[uint64]owner{}}
}

func (*trail) Enabled() bool { return true }

func (*trail) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (t *trail) TraceEvent(e topdown.Event) {
	o, known := t.owners[e.QueryID]
	if !known {
		o = owner{rule: t.owners[e.ParentID].rule}
		if rule, ok := e.Node.(*ast.Rule); ok && len(rule.Head.Args) == 0 {
			o = owner{placeOf(rule.Location), true}
		}
		t.owners[e.QueryID] = o
	}
	switch e.Op {
	case topdown.EvalOp:
		t.noteLookups(o.rule, &e)
	case topdown.FailOp:
		if at := placeOf(e.Location); o.direct && at.after(t.stopped[o.rule]) {
			t.stopped[o.rule] = at
		}
	case topdown.ExitOp:
		if rule, ok := e.Node.(*ast.Rule); ok {
			t.noteResult(o.rule, e.Plug(cmp.Or(rule.Head.Key, rule.Head.Value)))
		}
	}
}

func (t *trail) noteLookups(rule place, e *topdown.Event) {
	ast.NewGenericVisitor(func(x any) (skip bool) {
		switch x := x.(type) {
		case *ast.Expr:
			return x != e.Node // a nested one has events of its own, once its variables have values
		case ast.Ref:
			if path, ok := e.Plug(ast.NewTerm(x)).Value.(ast.Ref); ok && path.HasPrefix(t.root) {
				t.data[rule] = append(t.data[rule], path.GroundPrefix())
			}
		}
		return false
	}).Walk(e.Node)
}

func (t *trail) noteResult(by place, result *ast.Term) {
	rule, hasRule := member(result, "rule")
	reason, hasReason := member(result, "reason")
	if hasRule && hasReason {
		t.findings = append(t.findings, made{rule, reason, by})
	}
}
