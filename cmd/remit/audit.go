package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/audit"
	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func auditCommand() *cobra.Command {
	return group("audit", "Trace the changes to an item, and write and verify signed reports", itemCommand(), reportCommand(), verifyReportCommand())
}

func itemCommand() *cobra.Command {
	var project string
	cmd := online("item ID", "List each change that an agent made to an item, or to a document's space/name", func(in invocation, c *client.Client) error {
		changes, err := c.ItemChanges(in, wire.ItemRef{ID: in.args[0], Project: project})
		if err != nil {
			return err
		}
		return in.show(changes, func() {
			if len(changes) == 0 {
				in.line("No agent has changed %s in %s.", in.args[0], cmp.Or(project, "any project whose ledger you may read"))
				in.note("Letter case matters. An item's id has no project before it, and a document is named space/name.")
			}
			for i, change := range changes {
				if i > 0 {
					in.write("\n")
				}
				printItemChange(in.printer, change)
			}
		})
	})
	cmd.Flags().StringVar(&project, "project", "", "only in this project")
	return cmd
}

func printItemChange(p *printer, c wire.ItemChange) {
	fields := []string{
		"Decision", c.ID, "Time", stamp(c.Time), "Agent", roster.EngagementID(c.Agent, c.Project), "Task", c.Task,
		"Tool", c.Tool, "Outcome", c.Outcome, "Note", c.Note,
	}
	for _, f := range c.Rules {
		fields = append(fields, "Allowed because", describeFinding(f))
	}
	fields = append(fields, "Bundle", short(c.Bundle), "Held call", c.HeldID)
	fields = append(fields, approvalFields(c.HeldBecause, c.Approvals)...)
	p.fields(append(fields, "Worded by", c.WordedBy, "The agent says", c.Reason)...)
	if c.HeldID == "" {
		printChanges(p, "Changes", c.Changes)
	} else {
		printChanges(p, "Changes, as the approvers saw them", c.Changes)
		p.document("Arguments", c.Args)
	}
}

func reportCommand() *cobra.Command {
	var period wire.Period
	var output string
	cmd := online("report", "Write a signed report of the changes and decisions in a period", func(in invocation, c *client.Client) error {
		report, err := c.AuditReport(in, period)
		if err != nil {
			return err
		}
		if output == "" {
			return in.show(report, func() { in.write(report.Text) })
		}
		if err := os.WriteFile(output, []byte(report.Text), 0o600); err != nil {
			return err
		}
		return in.show(report, func() { in.line("Wrote %s.", output) })
	})
	periodFlags(cmd.Flags(), &period.From, &period.To)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write (default: standard output)")
	return cmd
}

func verifyReportCommand() *cobra.Command {
	var keyFile string
	cmd := local("verify FILE", "Check a report's signature, with no gateway", func(in invocation) error {
		key, err := in.readText(keyFile, 4096)
		if err != nil {
			return err
		}
		report, err := in.readText(in.args[0], 1<<30)
		if err != nil {
			return err
		}
		result := struct {
			ID      string `json:"id"`
			OK      bool   `json:"ok"`
			Message string `json:"message"`
		}{store.Digest([]byte(report)), true, "the report is as the gateway signed it"}
		// Mail and Windows change line endings. A report has no carriage return of its own.
		if err := audit.Verify([]byte(strings.ReplaceAll(report, "\r\n", "\n")), key); errors.Is(err, audit.ErrKey) {
			return fmt.Errorf("%s: %w", keyFile, err)
		} else if err != nil {
			result.OK, result.Message = false, err.Error()
		}
		return cmp.Or(in.show(result, func() { in.line("%s: %s", in.args[0], result.Message) }), passes(result.OK))
	})
	cmd.Flags().StringVar(&keyFile, "key", "", "the `file` in which you saved remit ledger checkpoint --key (required)")
	_ = cmd.MarkFlagRequired("key")
	return cmd
}
