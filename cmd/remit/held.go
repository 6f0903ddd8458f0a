package main

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/gateway/client"
	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func heldCommand() *cobra.Command {
	return group("held", "See and decide the calls that wait for a person",
		listHeldCommand(), showHeldCommand(), approveCommand(), editHeldCommand(), denyCommand(), acknowledgeCommand())
}

func listHeldCommand() *cobra.Command {
	var f wire.HeldFilter
	cmd := online("list", "List held calls, those that need a person first", func(in invocation, c *client.Client) error {
		held, err := c.HeldCalls(in, f)
		defer noteLimit(in.printer, len(held), f.Limit)
		return table(in.printer, held, err, "ID STATUS HELD ENGAGEMENT TOOL TARGETS AGENT'S_REASON", func(h wire.Held) []string {
			return []string{h.ID, h.Status, stamp(h.Created), roster.EngagementID(h.Agent, h.Project), h.Tool, brief(join(h.Targets)), brief(h.Reason)}
		})
	})
	cmd.Flags().StringVar(&f.Status, "status", "", "only with this status, such as pending")
	cmd.Flags().StringVar(&f.Task, "task", "", "only in this task")
	listFlags(cmd.Flags(), &f.Agent, &f.Project, &f.Limit)
	return cmd
}

func listFlags(flags *pflag.FlagSet, agent, project *string, limit *int64) {
	flags.StringVar(agent, "agent", "", "only of this agent")
	flags.StringVar(project, "project", "", "only in this project")
	flags.Int64Var(limit, "limit", 100, "at most this many")
}

func noteLimit(p *printer, listed int, limit int64) {
	if listed > 0 && int64(listed) == limit {
		p.note("These are the first %d; --limit shows more.", limit)
	}
}

func showHeldCommand() *cobra.Command {
	var dir string
	cmd := online("show ID", "Show a held call, with what it changes and every argument", func(in invocation, c *client.Client) error {
		detail, err := c.HeldDetail(in, in.args[0])
		if err != nil {
			return err
		}
		h := detail.Held
		if err := in.show(detail, func() { printHeld(in.printer, h, aftermath(detail)...) }); err != nil {
			return err
		}
		if dir != "" {
			return saveImages(in, c, h.ID, dir)
		}
		if addsImages(h) {
			in.note("To see its images: remit held show %s --images DIR", h.ID)
		}
		return nil
	})
	cmd.Flags().StringVar(&dir, "images", "", "save the images that it adds in this `folder`")
	return cmd
}

func addsImages(h wire.Held) bool {
	return slices.ContainsFunc(h.Changes, func(c wire.Change) bool { return len(c.Images) > 0 })
}

// A server chose the media type, so only these get a name that opens them.
var imageEndings = map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}

func saveImages(in invocation, c *client.Client, id, dir string) error {
	images, err := c.HeldImages(in, id)
	if err != nil {
		return err
	}
	if len(images) == 0 {
		in.note("It adds no images.")
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, image := range images {
		path := filepath.Join(dir, url.QueryEscape(image.ID)+cmp.Or(imageEndings[image.MediaType], ".bin"))
		if err := os.WriteFile(path, image.Data, 0o600); err != nil {
			return err
		}
		in.note("Saved %s.", path)
	}
	return nil
}

// aftermath has the fields that tell of an edit or an acknowledgement.
func aftermath(h wire.HeldDetail) []string {
	fields := []string{"Worded by", h.WordedBy, "In place of", h.Replaces, "Replaced by", h.ReplacedBy}
	if a := h.Acknowledged; a != nil {
		fields = append(fields, "Looked into by", a.Person+", "+stamp(a.Time), "They found", a.Note)
	}
	return fields
}

func printHeld(p *printer, h wire.Held, more ...string) {
	fields := []string{
		"Held call", h.ID, "Status", h.Status, "Note", h.Note, "Tool", h.Tool,
		"Agent", roster.EngagementID(h.Agent, h.Project), "Task", h.Task, "Held", stamp(h.Created),
	}
	if h.Status == "pending" {
		fields = append(fields, "Expires", stamp(h.Expires))
	}
	fields = append(fields, approvalFields(h.Findings, h.Approvals)...)
	if h.Status == "denied" {
		fields = append(fields, "Denied by", h.DecidedBy)
	}
	p.fields(slices.Concat(fields, more, []string{"Digest", h.Digest, "The agent says", h.Reason})...)
	printChanges(p, "Changes", h.Changes)
	p.document("Arguments", h.Args)
	printResult(p, h)
}

func approvalFields(heldBecause []wire.Finding, approvals []wire.Approval) (fields []string) {
	for _, f := range heldBecause {
		fields = append(fields, "Held because", describeFinding(f))
	}
	for _, a := range approvals {
		fields = append(fields, "Approved by", via(a.Person, a.Issuer)+", "+stamp(a.Time))
	}
	return fields
}

// printResult prints a built-in tool's result as the text that it is. A server's may hold anything.
func printResult(p *printer, h wire.Held) {
	var result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	if fromServer := strings.Contains(h.Tool, input.Separator); fromServer || json.Unmarshal(h.Result, &result) != nil || len(result.Content) != 1 {
		p.document("Result", h.Result)
		return
	}
	p.line("Result:")
	p.block(result.Content[0].Text)
}

func describeFinding(f wire.Finding) string {
	text := fmt.Sprintf("%s (%s)", f.Reason, f.Rule)
	if a := f.Approvers; a != nil {
		if text += fmt.Sprintf("; approvers needed: %d", max(1, a.Count)); a.Role != "" {
			text += ", with the role " + a.Role
		}
	}
	return text
}
