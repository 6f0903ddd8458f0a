package tools_test

import (
	"slices"
	"testing"

	"remit/gateway/input"
	"remit/gateway/tools"
	"remit/gateway/tools/items"
	"remit/gateway/tools/team"
	"remit/gateway/tools/workspace"
)

func builtins() tools.Builtins {
	return slices.Concat(items.New(nil, nil, nil, "").Tools(), team.New(nil, ""), workspace.New(nil, nil)).InOrder()
}

// A tool that the table lacked would be left out of the policy's diff, and out of what input.past says was read.
func TestThePolicysToolingKnowsEachTool(t *testing.T) {
	all := builtins()
	if len(all) != len(input.Builtins) {
		t.Errorf("there are %d tools, and input.Builtins has %d", len(all), len(input.Builtins))
	}
	for _, tool := range all {
		known := input.BuiltinNamed(tool.Name)
		if want := (input.Builtin{Name: tool.Name, Access: tool.Access, Kind: tool.Kind}); known != want {
			t.Errorf("input.Builtins needs %+v", want)
		} else if known.InWorkspace() != tool.InWorkspace {
			t.Errorf("input.Builtin.InWorkspace is wrong about %s", tool.Name)
		} else if want := tool.Definition.Arguments(); !known.InPolarion() && !slices.Equal(known.Arguments(), want) {
			t.Errorf("package input gives %s the arguments %q, not %q", tool.Name, known.Arguments(), want)
		}
	}
}
