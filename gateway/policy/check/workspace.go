package check

import (
	"cmp"
	"strings"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// workspace is the part of [input.Workspace] that neither the arguments nor the roster tell.
type workspace struct {
	Sandboxed     *bool       `json:"sandboxed"` // by default, as the agent's harness has it
	File          *input.File `json:"file"`
	DefaultBranch string      `json:"default_branch"`
}

// facts returns nil for a tool that has none. The workspace may be nil.
func (w *workspace) facts(tool input.Builtin, f *input.Facts, s *roster.Snapshot, caller input.Caller, at spot) *input.Workspace {
	if !tool.InWorkspace {
		if w != nil {
			at.in("workspace").report("only attach_file, checkout_repository and push_workspace have facts about a workspace")
		}
		return nil
	}
	w = cmp.Or(w, &workspace{})
	facts := input.ExampleWorkspace(s, caller)
	facts.Sandboxed = *cmp.Or(w.Sandboxed, &facts.Sandboxed)
	called := f.Kind == input.KindTool
	if called && tool.InPolarion() {
		facts.File = w.file(at.in("workspace", "file"))
	} else if called {
		w.inRepository(facts, f, s, caller, at.in("args"))
	}
	if w.File != nil && facts.File == nil {
		at.in("workspace", "file").report("only a call of attach_file has a file")
	}
	if w.DefaultBranch != "" && facts.Push == nil {
		at.in("workspace", "default_branch").report("only a call of push_workspace has a default_branch")
	}
	return facts
}

func (w *workspace) file(at spot) *input.File {
	f := *cmp.Or(w.File, &input.File{})
	f.Name, f.Type = cmp.Or(f.Name, "notes.txt"), cmp.Or(f.Type, "text/plain")
	requireAmong(inputSchema().Properties["workspace"].Properties["file"], "type", f.Type, at)
	return &f
}

// inRepository narrows the facts to the connection that a call uses, and says where a push goes.
func (w *workspace) inRepository(facts *input.Workspace, f *input.Facts, s *roster.Snapshot, caller input.Caller, at spot) {
	text := func(name string) string {
		value, _ := cmp.Or(f.Args, input.NoArgs()).Values()[name].(string)
		return value
	}
	switch id := text("connection"); {
	case id != "":
		requireOnRoster(id, connectionIDs(&s.Roster.Team), at.in("connection"))
		facts.Connections = []input.CodeHost{input.CodeHostOf(s, caller, id)}
	case len(facts.Connections) > 1:
		ids := idsOf(facts.Connections, func(host *input.CodeHost) string { return host.ID })
		at.report("%s needs args: {connection: …}, as one of %s", f.Tool, strings.Join(ids, ", "))
	}
	if f.Tool != "push_workspace" {
		return
	}
	facts.Push = &input.Push{Repository: text("repository"), Branch: text("branch"), DefaultBranch: cmp.Or(w.DefaultBranch, "main")}
	if facts.Push.Repository == "" || facts.Push.Branch == "" {
		at.report("push_workspace needs args: {repository: …, branch: …}")
	}
	for _, host := range facts.Connections {
		if c, _ := s.Connection(host.ID); c != nil && c.Branches != nil {
			facts.Push.Branches = &c.Branches
		}
	}
}
