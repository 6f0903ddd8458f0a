package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/wire"
)

func approveCommand() *cobra.Command {
	var a wire.Approve
	cmd := online("approve ID", "Approve a held call, and run it", func(in invocation, c *client.Client) error {
		if err := fillDigest(in, c, &a.Digest); err != nil {
			return err
		}
		h, err := c.Approve(in, in.args[0], a)
		if err != nil {
			return err
		}
		return cmp.Or(in.show(h, func() { printApproved(in.printer, h) }), passes(approvalWorked(h)))
	})
	cmd.Flags().BoolVar(&a.Always, "always", false, "also let this engagement call this tool without asking again")
	cmd.Flags().StringVar(&a.Digest, "digest", "", "approve only if the call has this digest")
	return cmd
}

// fillDigest asks for a digest that was not given. An id never comes to stand for another call, so it is the one that was shown.
func fillDigest(in invocation, c *client.Client, digest *string) error {
	if *digest != "" {
		return nil
	}
	shown, err := c.Held(in, in.args[0])
	*digest = shown.Digest
	return err
}

func editHeldCommand() *cobra.Command {
	edit, files := wire.HeldEdit{Wording: wire.Wording{}}, map[string]string{}
	cmd := online("edit ID", "Approve a held call with other wording, and run that as a call of your own", func(in invocation, c *client.Client) error {
		for pointer, path := range files {
			text, err := in.readText(path, maxWording)
			if err != nil {
				return err
			}
			edit.Wording[pointer] = text
		}
		if err := fillDigest(in, c, &edit.Digest); err != nil {
			return err
		}
		h, err := c.EditHeld(in, in.args[0], edit)
		if err != nil {
			return err
		}
		return cmp.Or(in.show(h, func() {
			in.line("Your wording took the place of held call %s.", in.args[0])
			printApproved(in.printer, h)
		}), passes(approvalWorked(h)))
	})
	into := func(values map[string]string) func(string) error {
		return func(given string) error {
			name, value, ok := strings.Cut(given, "=")
			if !ok || name == "" {
				return errors.New("give the argument's name, = and the value, such as title=Crash or chapters/0/text=Crash")
			}
			values["/"+strings.TrimPrefix(name, "/")] = value
			return nil
		}
	}
	cmd.Flags().Func("set", "an argument's new text, as `NAME=TEXT`; a name such as chapters/0/text goes deeper", into(edit.Wording))
	cmd.Flags().Func("set-file", "the same from a file, as `NAME=FILE`", into(files))
	cmd.Flags().StringVar(&edit.Digest, "digest", "", "edit only if the call has this digest")
	cmd.MarkFlagsOneRequired("set", "set-file")
	return cmd
}

// maxWording is the size of the largest text that Polarion's tools take.
const maxWording = 2 << 20

// approvalWorked reports whether an approved call ran, or only waits for more approvers.
func approvalWorked(h wire.Held) bool { return h.Status == "done" || h.Status == "pending" }

func printApproved(p *printer, h wire.Held) {
	switch h.Status {
	case "pending":
		p.line("Your approval is recorded. Held call %s is still pending, since it needs more:", h.ID)
		for _, f := range h.Findings {
			p.line("  %s", describeFinding(f))
		}
	case "done":
		p.line("Held call %s is approved and done.", h.ID)
	case "stale":
		p.line("Held call %s is stale, and did not run: %s", h.ID, h.Note)
	default:
		p.line("Held call %s is approved, and its outcome is %s: %s", h.ID, h.Status, h.Note)
	}
	printResult(p, h)
}

func denyCommand() *cobra.Command {
	var note string
	cmd := online("deny ID", "Deny a held call", func(in invocation, c *client.Client) error {
		h, err := c.Deny(in, in.args[0], note)
		if err != nil {
			return err
		}
		return in.show(h, func() { in.line("Held call %s is denied.", h.ID) })
	})
	cmd.Flags().StringVar(&note, "note", "", "`text` that tells the agent what to do instead (required)")
	_ = cmd.MarkFlagRequired("note")
	return cmd
}

func acknowledgeCommand() *cobra.Command {
	var note string
	cmd := online("acknowledge ID", "Say what became of a held call whose outcome is unknown", func(in invocation, c *client.Client) error {
		h, err := c.Acknowledge(in, in.args[0], note)
		if err != nil {
			return err
		}
		return in.show(h, func() { in.line("Held call %s is acknowledged, and your note is on the record.", h.ID) })
	})
	cmd.Flags().StringVar(&note, "note", "", "`text` that says what you found in the other system (required)")
	_ = cmd.MarkFlagRequired("note")
	return cmd
}
