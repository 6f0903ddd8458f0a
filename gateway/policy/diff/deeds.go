package diff

import (
	"cmp"
	"fmt"
	"strings"

	"remit/gateway/input"
)

// What each access does, with a place for its target.
var wordings = map[input.Access]string{
	input.Read:        "read %s",
	input.Create:      "create %s",
	input.SetFields:   "change %s",
	input.SetImages:   "change the images of %s",
	input.Comment:     "comment on %s",
	input.LinkFrom:    "link from %s",
	input.LinkTo:      "link to %s",
	input.Move:        "move %s into a document",
	input.EditBody:    "edit the text of %s",
	input.RemovePart:  "remove a part of %s",
	input.SetSteps:    "set the test steps of %s",
	input.ListActions: "list the workflow actions of %s",
	input.RunAction:   "move %s",
	input.Hyperlink:   "add a hyperlink to %s",
	input.Attach:      "attach a file to %s",
	input.AskReview:   "ask for a review of %s",
	input.RecordTest:  "record a test run of %s",
}

// deeds ends a sentence with what an agent's call does in Polarion, if anything.
func deeds(p input.Polarion, agent, project string) string {
	const most = 3
	var parts []string
	for _, t := range p.Targets[:min(len(p.Targets), most)] {
		parts = append(parts, fmt.Sprintf(cmp.Or(wordings[t.Access], "act on %s"), object(t, agent, project))+particulars(t))
	}
	for _, user := range p.Users {
		if user.Bot {
			parts = append(parts, "name a bot user")
			break
		}
	}
	if parts == nil {
		return ""
	}
	return ", to " + strings.Join(parts, " and ")
}

// object says whose a target is, which is what the stock rules go by.
func object(t input.Target, agent, project string) string {
	kind := cmp.Or(t.Kind, input.Item)
	if t.Type != "" {
		kind += fmt.Sprintf(" of the type %q", t.Type)
	}
	switch {
	case t.Project != project:
		return "another project's " + kind
	case t.Access == input.Create:
		return "a new " + kind
	case t.Maker == "":
		return "a person's " + kind
	case t.Maker != agent:
		return "another agent's " + kind
	case t.Intact:
		return "its own " + kind
	default:
		return "its " + kind + " that a person has since edited"
	}
}

func particulars(t input.Target) string {
	var text string
	if move := t.Transition; move != nil && t.Access == input.RunAction {
		terminal := ""
		if move.Terminal {
			terminal = "terminal "
		}
		if text = fmt.Sprintf(" to the %sstatus %q", terminal, move.To); move.Signed {
			text += " with a signature"
		}
	}
	if t.Access == input.LinkFrom && t.Role != "" {
		text += fmt.Sprintf(" with the role %q", t.Role)
	}
	if len(t.Fields) > 0 {
		text += ", writing " + strings.Join(t.Fields, ", ")
	}
	return text
}
