package draft

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
)

var (
	poolPath     = At("pool")
	polarionPath = At("polarion")
	targetsPath  = At("polarion", "targets")
)

// makeRoomForBuiltin turns the input into one that can have the facts of a built-in tool, if it has just gained some.
func (a *adjustment) makeRoomForBuiltin() {
	if a.gained(polarionPath) {
		a.set(kindPath, string(input.KindTool))
	}
	if a.gained(polarionPath) || a.gained(poolPath) {
		a.set(originPath, string(input.FromBuiltin))
	}
}

// fitBuiltin leaves the pool's facts to built-in tools, and Polarion's to the calls of
// Polarion tools. A tool with a made-up name may be one of those or not.
func (a *adjustment) fitBuiltin() {
	kind := input.Kind(text(a.in, kindPath))
	builtin := input.Origin(text(a.in, originPath)) == input.FromBuiltin && (kind == input.KindTool || kind == input.KindOffer)
	a.setPresent(poolPath, builtin)
	switch tool := input.BuiltinNamed(text(a.in, toolPath)); {
	case !builtin || kind != input.KindTool:
		a.setPresent(polarionPath, false)
	case tool.Name == "":
	case !tool.InPolarion() && a.has(polarionPath) && a.cameOrWent(polarionPath):
		a.set(toolPath, input.Builtins[0].Name)
	default:
		a.setPresent(polarionPath, tool.InPolarion())
	}
}

// fitTargets gives each workflow action its transition.
func (a *adjustment) fitTargets() {
	if !a.has(polarionPath) {
		return
	}
	for i, target := range Members(targetsPath.Get(a.in)) {
		if transition := At("transition"); text(target.Value, At("access")) == string(input.RunAction) && transition.Get(target.Value) == nil {
			a.in, _ = Apply(a.in, Fill(targetsPath.Child(i, transition[0]))...)
		}
	}
}

// Tidy offers keep some plainer forms of a made-up call in Polarion, each building on the
// last that was kept. Rules look at targets whatever the tool, so a search may pair them oddly.
func Tidy(in ast.Object, keep func(ast.Object) bool) {
	offer := func(next ast.Object, ok bool) {
		if ok && keep(next) {
			in = next
		}
	}
	for i := range Members(targetsPath.Get(in)) {
		for _, key := range At("type", "role") {
			offer(Apply(in, Edit{Path: targetsPath.Child(i, key), Value: ast.String("")}))
		}
	}
	offer(withUsualTool(in))
}

// withUsualTool returns the input as a call of the tool that goes with its first target, which a skill grants.
func withUsualTool(in ast.Object) (ast.Object, bool) {
	first := targetsPath.Child(ast.InternedTerm(0))
	access, kind := input.Access(text(in, first.Child(At("access")...))), text(in, first.Child(At("kind")...))
	tool := input.BuiltinFor(access, kind)
	if tool.Name == "" || tool.Name == text(in, toolPath) {
		return nil, false
	}
	skill := ast.ObjectTerm(
		ast.Item(ast.StringTerm("approved"), ast.BooleanTerm(true)),
		ast.Item(ast.StringTerm("tools"), ast.ArrayTerm(ast.StringTerm(tool.Name))),
	)
	return ApplyPlausibly(in, Edit{Path: toolPath, Value: ast.String(tool.Name)}, Edit{Path: At("pool", "skills"), Value: ast.NewArray(skill)})
}
