package input

import (
	"slices"
	"strings"

	"remit/gateway/roster"
)

// Builtin is what the policy's tooling, which runs without the tools, knows of
// a built-in tool. It serves to make up realistic calls, and decides nothing.
type Builtin struct {
	Name string

	// What a Polarion tool does to its main target, and what that is. Other tools have neither.
	Access Access
	Kind   string
}

// InPolarion reports whether the tool's calls have [Polarion] facts.
func (b Builtin) InPolarion() bool { return b.Access != "" }

// InTeamwork reports whether the tool's calls have [Teamwork] facts.
func (b Builtin) InTeamwork() bool {
	return b.Arguments() != nil && !strings.HasPrefix(b.Name, "check_") && !b.InWorkspace()
}

// InWorkspace reports whether the tool's calls and offers have [Workspace] facts.
func (b Builtin) InWorkspace() bool {
	return b.Access == Attach || b.Name == "checkout_repository" || b.Name == "push_workspace"
}

// NamesSubtask reports whether those facts describe a sub-task.
func (b Builtin) NamesSubtask() bool {
	return b.Name == "review_subtask" || b.Name == "answer_teammate"
}

// Arguments returns the names of the tool's arguments, or nil for a Polarion tool.
func (b Builtin) Arguments() []string { return arguments[b.Name] }

var arguments = map[string][]string{
	"check_held_call":     {"id", "wait", "withdraw"},
	"check_task":          {"all", "wait"},
	"ask_human":           {"questions"},
	"submit_for_approval": {"headline", "questions", "summary"},
	"delegate":            {"after", "agent", "description", "title"},
	"review_subtask":      {"decision", "feedback", "task"},
	"answer_teammate":     {"answers", "ask_person", "task"},
	"propose_task":        {"description", "title"},
	"propose_memory":      {"for", "text"},
	"checkout_repository": {"connection", "folder", "ref", "repository"},
	"push_workspace":      {"branch", "connection", "folder", "message", "repository"},
}

// TeammateOf returns what the roster says about an agent that the caller delegates to.
func TeammateOf(s *roster.Snapshot, caller Caller, id string) *Teammate {
	own, _ := s.Engagement(caller.Agent, caller.Project)
	_, status := s.Agent(id)
	_, engaged := s.Engagement(id, caller.Project)
	return &Teammate{
		ID: id, Listed: own != nil && slices.Contains(own.DelegatesTo, id),
		Active: status == roster.Active && (engaged == roster.Active || engaged == roster.Paused),
	}
}

// Builtins lists the built-in tools. The first with an access is its plainest example.
var Builtins = []Builtin{
	{"read_work_item", Read, Item},
	{"query_work_items", Read, Item},
	{"describe_type", Read, Item},
	{"read_document", Read, Document},
	{"list_documents", Read, Document},
	{"create_work_item", Create, Item},
	{"update_field", SetFields, Item},
	{"update_fields", SetFields, Item},
	{"link_work_items", LinkFrom, Item},
	{"add_hyperlink", Hyperlink, Item},
	{"add_image", SetImages, Item},
	{"set_images", SetImages, Item},
	{"attach_file", Attach, Item},
	{"comment", Comment, Item},
	{"workflow_action", RunAction, Item},
	{"request_review", AskReview, Item},
	{"set_test_steps", SetSteps, Item},
	{"record_test_run", RecordTest, Item},
	{"move_to_document", Move, Item},
	{"create_document", Create, Document},
	{"edit_document_text", EditBody, Document},
	{"extend_document", EditBody, Document},
	{"remove_document_part", RemovePart, Document},
	{"comment_document", Comment, Document},
	{Name: "check_held_call"},
	{Name: "check_task"},
	{Name: "ask_human"},
	{Name: "submit_for_approval"},
	{Name: "delegate"},
	{Name: "review_subtask"},
	{Name: "answer_teammate"},
	{Name: "propose_task"},
	{Name: "propose_memory"},
	{Name: "checkout_repository"},
	{Name: "push_workspace"},
}

// BuiltinNamed returns the built-in tool of that name, or the zero value.
func BuiltinNamed(name string) Builtin {
	if i := slices.IndexFunc(Builtins, func(b Builtin) bool { return b.Name == name }); i >= 0 {
		return Builtins[i]
	}
	return Builtin{}
}

// BuiltinFor returns a tool whose calls can have such a target, or the zero value.
func BuiltinFor(access Access, kind string) (found Builtin) {
	switch access { // these two are no tool's main access
	case LinkTo:
		access = LinkFrom
	case ListActions:
		access = RunAction
	}
	for _, b := range slices.Backward(Builtins) {
		if b.InPolarion() && b.Access == access && (b.Kind == kind || found.Kind != kind) {
			found = b
		}
	}
	return found
}
