package draft

import (
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
)

var (
	gitPath       = At("git")
	operationPath = At("git", "operation")
	refsPath      = At("git", "refs")
	workspacePath = At("workspace")
	pushPath      = At("workspace", "push")
	filePath      = At("workspace", "file")
)

// fitGit gives refs to a push alone, and to each the ids that go with its change. It fails on a name that git forbids.
func (a *adjustment) fitGit() bool {
	if !a.has(gitPath) {
		return true
	}
	push, listed := text(a.in, operationPath) == input.GitPush, len(Elements(refsPath.Get(a.in))) > 0
	switch {
	case push && !listed:
		a.in, _ = Apply(a.in, Fill(refsPath.Child(ast.InternedTerm(0)))...)
	case !push && listed && a.changed(operationPath) && !a.cameOrWent(gitPath):
		a.put(refsPath, ast.NewArray())
	case listed:
		a.set(operationPath, input.GitPush)
	}
	for i := range Members(refsPath.Get(a.in)) {
		at := func(key string) Path { return refsPath.Child(i, ast.StringTerm(key)) }
		if a.fitRef(at); plumbing.ReferenceName(text(a.in, at("name"))).Validate() != nil {
			return false
		}
	}
	return true
}

func (a *adjustment) fitRef(at func(key string) Path) {
	usual := input.ExampleRef("", text(a.in, at("change")))
	if a.changed(at("change")) {
		a.set(at("old"), usual.Old)
		a.set(at("new"), usual.New)
	}
	if usual.Change == input.RefCreate {
		a.set(at("discards"), string(usual.Discards))
	}
}

// makeRoomForWorkspace turns the input into a call of a tool that has the facts which it has just gained.
func (a *adjustment) makeRoomForWorkspace() {
	name := "checkout_repository"
	switch {
	case !a.has(workspacePath):
		return
	case a.gained(pushPath):
		name = "push_workspace"
	case a.gained(filePath):
		name = "attach_file"
	case !a.gained(workspacePath) || input.BuiltinNamed(text(a.in, toolPath)).InWorkspace:
		return
	}
	a.callBuiltin(name)
}

// fitWorkspace gives each tool that works on a sandbox's files the facts that it has.
func (a *adjustment) fitWorkspace() {
	name := text(a.in, toolPath)
	if a.setPresent(workspacePath, a.has(poolPath) && input.BuiltinNamed(name).InWorkspace); !a.has(workspacePath) {
		return
	}
	called := text(a.in, kindPath) == string(input.KindTool)
	if a.setPresent(pushPath, called && name == "push_workspace"); !called || name != "attach_file" {
		a.setPresent(filePath, false)
	}
}
