package check

import (
	"cmp"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// contentCall is what a case may say of a resource or a prompt beside its name.
type contentCall struct {
	Operation input.Use `json:"operation"`
	Template  string    `json:"template"`
}

// fill gives the use of a resource or a prompt its facts.
func (c *contentCall) fill(f *input.Facts, resource, prompt string, s *roster.Snapshot, at spot) {
	if !f.Kind.IsContent() {
		if resource+prompt != "" || c != nil {
			at.report("resource, prompt and content go with no tool, offer, operation or other kind")
		}
		return
	}
	given := cmp.Or(c, &contentCall{})
	content := &input.Content{Operation: cmp.Or(given.Operation, input.UseRead), Name: resource, Template: given.Template}
	requireAmong(inputSchema().Properties["content"], "operation", string(content.Operation), at.in("content"))
	var err error
	switch {
	case f.Tool != "" || f.Operation != "" || f.Kind == input.KindPrompt && resource+given.Template != "" || f.Kind == input.KindResource && prompt != "":
		at.report("a %s call takes no tool, operation or other kind", f.Kind)
	case prompt != "":
		f.Connection, content.Name = splitTool(&s.Roster.Team, prompt, at.in("prompt"))
	case given.Template != "":
		if content.Name, err = input.ExampleURI(given.Template, nil); err != nil {
			at.in("content", "template").report("%v", err)
		}
	}
	switch {
	case (content.Name == "") != (content.Operation == input.UseList):
		at.report("a list names no resource or prompt, and every other operation names one")
	case f.Connection == "":
		at.report("the call needs the connection that has the %s", f.Kind)
	default:
		f.Content = content
	}
	if f.Kind == input.KindPrompt && content.Operation == input.UseRead {
		f.Args = cmp.Or(f.Args, input.NoArgs())
	}
}
