package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

func doctorCommand() *cobra.Command {
	return online("doctor", "Check the gateway's whole set-up, and say how to mend each fault", func(in invocation, c *client.Client) error {
		ctx, cancel := context.WithTimeout(in, 2*time.Minute) // the checks have far less, so only a gateway that hangs meets it
		defer cancel()
		report, err := c.Preflight(ctx)
		if p, answered := errors.AsType[*wire.Problem](err); answered && (p.Status == http.StatusUnauthorized || p.Status == http.StatusForbidden) {
			return fmt.Errorf("%w; set REMIT_TOKEN to the token of an admin, a security officer or an auditor, or run remit login", err)
		} else if err != nil {
			report = wire.Preflight{Status: wire.CheckFail, Checks: []wire.Check{{
				ID: "gateway", Status: wire.CheckFail, Summary: err.Error(),
				Remedy: "Start it with remit serve, or set REMIT_URL to its address. If it is running, look at its log.",
			}}}
		}
		if err := in.show(report.Checks, func() { printChecks(in.printer, report.Checks) }); err != nil {
			return err
		}
		return passes(report.Status != wire.CheckFail)
	})
}

// printChecks puts the worst last, where a terminal leaves it in view.
func printChecks(p *printer, checks []wire.Check) {
	slices.SortStableFunc(checks, func(a, b wire.Check) int { return a.Status.Rank() - b.Status.Rank() })
	width, count := 0, map[wire.CheckStatus]int{}
	for _, c := range checks {
		width = max(width, len(c.ID))
	}
	for _, c := range checks {
		if count[c.Status]++; c.Status == wire.CheckOK {
			p.line("ok    %-*s  %s", width, c.ID, c.Summary)
			continue
		}
		p.write("\n")
		p.line("%s  %s", strings.ToUpper(string(c.Status)), c.ID)
		p.block(c.Summary + "\nRemedy: " + strings.ReplaceAll(c.Remedy, "\n", "\nRemedy: "))
	}
	p.write("\n")
	p.line("%s: %s, %s.", plain.Count(len(checks), "check"), plain.Count(count[wire.CheckFail], "failure"), plain.Count(count[wire.CheckWarn], "warning"))
}

func notifyCommand() *cobra.Command {
	var notice wire.TestNotice
	test := online("test", "Send a notice to every webhook and to one mailbox, now", func(in invocation, c *client.Client) error {
		results, err := c.TestNotifications(in, notice)
		err = table(in.printer, results, err, "RECEIVER STATUS PROBLEM", func(r wire.Receiver) []string { return []string{r.ID, r.Status, r.Problem} })
		if err != nil {
			return err
		}
		return passes(!slices.ContainsFunc(results, func(r wire.Receiver) bool { return r.Status != wire.ReceiverOK }))
	})
	test.Flags().StringVar(&notice.To, "to", "", "the `person` to mail (default: you)")
	return group("notify", "Try notifications, and see how their delivery stands", test,
		online("status", "List the receivers, with the last week's notices", func(in invocation, c *client.Client) error {
			list, err := c.Receivers(in)
			return table(in.printer, list, err, "RECEIVER STATUS SENT WAITING GIVEN_UP NEXT_TRY PROBLEM", func(r wire.Receiver) []string {
				return []string{r.ID, r.Status, fmt.Sprint(r.Sent), fmt.Sprint(r.Waiting), fmt.Sprint(r.GivenUp), stamp(r.NextTry), r.Problem}
			})
		}))
}
