package items

import (
	"context"
	"fmt"
	"html"

	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
)

func init() {
	register(tool{
		name: "comment", plan: taking(planComment), required: []string{"id", "text"},
		access: input.Comment, kind: input.Item,
		description: "Comments on a work item, signed with your name and role. A comment can never be removed.",
		arguments:   `"id": ` + anItem + `, "text": ` + markdown,
	})
}

// commentField names a new comment among a call's changes.
const commentField = "comment"

type commenting struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

func planComment(ctx context.Context, c *call, args commenting) (work, error) {
	it, err := c.item(ctx, input.Comment, polarion.Comments, args.ID)
	if err != nil {
		return nil, err
	}
	comment, err := c.signed(it.ID, args.Text)
	return func(ctx context.Context) (string, error) {
		return "", c.apply(ctx, it, write{
			send: func() error {
				_, err := c.project.AddComment(ctx, it.ID, comment)
				return err
			},
			kept: func(after *polarion.Item) error {
				_, err := findComment(comment, it.Comments, after.Comments)
				return err
			},
			done: fmt.Sprintf("Commented on %s.", it.ID),
		})
	}, err
}

// signed returns an agent's comment, and notes it as a change to the target.
func (c *call) signed(target, markdown string) (polarion.Comment, error) {
	text, err := c.edit("text", "", markdown)
	if err != nil {
		return polarion.Comment{}, err
	} else if richtext.Text(text) == "" {
		return polarion.Comment{}, mistaken("text cannot be empty")
	}
	signature := c.caller.Agent
	if agent, _ := c.roster.Agent(c.caller.Agent); agent != nil && agent.Role != "" {
		signature += ", " + agent.Role
	}
	if c.editor() != "" {
		signature = fmt.Sprintf("worded by %s for %s", c.editor(), signature)
	}
	text += fmt.Sprintf("<p>— %s %s</p>", html.EscapeString(signature), alm.AgentSignature)
	c.willChange(wire.Change{Target: target, Field: commentField, New: richtext.Markdown(text), NewExact: text})
	return polarion.Comment{Text: polarion.HTML(text)}, nil
}

// findComment returns the id of a comment that was posted. It goes by the text, since the answer may have been lost.
func findComment(comment polarion.Comment, before, after []polarion.Comment) (string, error) {
	said := richtext.Text(comment.Text.Value)
	for _, added := range polarion.Lacking(before, after, func(c polarion.Comment) string { return c.ID }) {
		if richtext.Text(alm.HTMLOf(added.Text)) == said {
			return added.ID, nil
		}
	}
	return "", notKept("the comment is not there")
}
