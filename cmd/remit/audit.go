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
	"remit/gateway/store"
	"remit/gateway/wire"
)

func auditCommand() *cobra.Command {
	return group("audit", "Write and verify signed reports", reportCommand(), verifyReportCommand())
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
