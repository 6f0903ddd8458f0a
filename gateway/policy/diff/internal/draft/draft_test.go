package draft_test

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/roster"
)

func built(f input.Facts) ast.Value {
	caller := input.Caller{Agent: "analyst", Project: "PU"}
	if f.Kind == input.KindPerson {
		caller = input.Caller{Person: "lead"}
	}
	return policy.Value(input.Build(roster.NewSnapshot(1, &roster.Roster{}), caller, f, draft.Noon))
}

var (
	call      = input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: "tracker", Tool: "get__all"}
	offer     = input.Facts{Kind: input.KindOffer, Origin: input.FromConnection, Connection: "tracker", Tool: "get"}
	operation = input.Facts{Kind: input.KindPerson, Operation: "roster.read"}
)

// This holds the schema's kinds tags to input.Build.
func TestWhatTheGatewayBuildsIsPlausible(t *testing.T) {
	for _, f := range []input.Facts{
		call, offer, operation,
		{Kind: input.KindTool, Origin: input.FromBuiltin, Tool: "check_held_call", Held: &input.Held{}},
		{Kind: input.KindTool, Origin: input.FromNowhere, Tool: "no__such"},
		{Kind: input.KindTool, Origin: input.FromConnection, Connection: "tracker", Tool: "get", Approval: &input.Approval{}},
		{Kind: input.KindPerson, Operation: "held.always", Agent: "analyst", Connection: "tracker", Tool: "get", Held: &input.Held{}},
		{Kind: input.KindPerson, Operation: "connection.disable", Connection: "tracker", Target: "tracker", Args: input.NoArgs()},
	} {
		if in := built(f); !draft.Plausible(in) {
			t.Errorf("not plausible: %v", in)
		}
	}
}

func TestAnEditBringsWhatGoesWithIt(t *testing.T) {
	for _, c := range []struct {
		from  input.Facts
		edit  draft.Edit
		check draft.Path
		want  ast.Value
	}{
		{call, draft.Edit{Path: draft.At("tool"), Value: ast.String("wiki__find")}, draft.At("connection", "id"), ast.String("wiki")},
		{call, draft.Edit{Path: draft.At("connection", "id"), Value: ast.String("wiki")}, draft.At("tool"), ast.String("wiki__get__all")},
		{call, draft.Edit{Path: draft.At("tool"), Value: ast.String("ask_human")}, draft.At("origin"), ast.String("builtin")},
		{call, draft.Edit{Path: draft.At("kind"), Value: ast.String("offer")}, draft.At("args"), nil},
		{offer, draft.Edit{Path: draft.At("kind"), Value: ast.String("tool")}, draft.At("call", "denied"), ast.Boolean(false)},
		{operation, draft.Edit{Path: draft.At("call", "recent"), Value: ast.Number("1")}, draft.At("call"), nil},
		{operation, draft.Edit{Path: draft.At("engagement", "supervisor"), Value: ast.String("lead")}, draft.At("agent", "status"), ast.String("active")},
	} {
		in, _ := draft.Complete(built(c.from))
		if alone, ok := draft.Apply(in, c.edit); !ok || !draft.Valid(alone) || draft.Plausible(alone) {
			t.Errorf("the edit of %v alone should be valid and not plausible: %v", c.edit.Path, alone)
		}
		if got, ok := draft.ApplyPlausibly(in, c.edit); !ok || !draft.Plausible(got) || c.check.Get(got) != c.want {
			t.Errorf("after the edit of %v, %v should be %v: %v", c.edit.Path, c.check, c.want, got)
		}
	}
}

func TestEditsAgainstTheSchemaFail(t *testing.T) {
	in, _ := draft.Complete(built(call))
	for _, e := range []draft.Edit{
		{Path: draft.At("agent", "status"), Value: ast.String("asleep")},
		{Path: draft.At("agent", "mood"), Value: ast.String("good")},
		{Path: draft.At("agent", "id")},
		{Path: draft.At("call", "recent"), Value: ast.Number("1.5")},
		{Path: draft.At("now"), Value: ast.String("2027-01-01")},
		{Path: draft.At("version"), Value: ast.Number("0")},
		{Path: draft.At("args"), Value: ast.NewArray()},
	} {
		if got, ok := draft.Apply(in, e); ok {
			t.Errorf("%v = %v gave %v", e.Path, e.Value, got)
		}
	}
}
