package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

func polarionCommand() *cobra.Command {
	return group("polarion", "Set up Polarion for the team, and check on it", setupCommand(), polarionStatusCommand(), standinCommand())
}

func setupCommand() *cobra.Command {
	var request wire.Setup
	cmd := online("setup", "Add Remit's types, fields, link roles and bot users to Polarion", func(in invocation, c *client.Client) error {
		report, err := c.SetUpPolarion(in, request)
		if err != nil {
			return err
		}
		return in.show(report, func() { printSetup(in.printer, report) })
	})
	cmd.Flags().StringArrayVar(&request.Projects, "project", nil, "the `id` of a project to set up; may be repeated (default: each that has an engagement)")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "show what would change, and change nothing")
	cmd.Flags().BoolVar(&request.DropLinkRules, "drop-link-rules", false, "before Polarion 2606, add link roles even though that may erase the projects' link rules")
	return cmd
}

func printSetup(p *printer, report wire.SetupReport) {
	switch changes := plain.Count(len(report.Changes), "change"); {
	case len(report.Changes) == 0:
		p.line("Nothing to change: everything that can be set up from here is in place.")
	case report.DryRun:
		p.line("This is a dry run. Without --dry-run, it would make %s:", changes)
	default:
		p.line("Made %s:", changes)
	}
	for _, change := range report.Changes {
		p.line("  %s", change)
	}
	p.write("\nWhat Polarion's REST API cannot set up:\n")
	var advice []string
	for _, token := range report.Tokens {
		advice = append(advice, tokenAdvice(token))
	}
	for _, line := range slices.Concat(slices.Compact(advice), report.ByHand) {
		p.line("  - %s", line)
	}
}

func tokenAdvice(in wire.SignIn) string {
	if in.Replace {
		return fmt.Sprintf("%s has no working token. Create one on that user's page in Polarion, then: remit secret set %s", in.User, in.Secret)
	}
	return fmt.Sprintf("%s cannot open %s: %s", in.User, in.Project, in.Problem)
}

func polarionStatusCommand() *cobra.Command {
	return online("status", "Try each Polarion token, and list what is waiting to be written", func(in invocation, c *client.Client) error {
		status, err := c.PolarionStatus(in)
		if err != nil {
			return err
		}
		troubled := slices.ContainsFunc(status.SignIns, func(in wire.SignIn) bool { return in.Problem != "" }) ||
			slices.ContainsFunc(status.Waiting, func(j wire.WaitingJob) bool { return j.Problem != "" })
		return cmp.Or(in.show(status, func() { printPolarionStatus(in.printer, status) }), passes(!troubled))
	})
}

func printPolarionStatus(p *printer, status wire.PolarionStatus) {
	release := "unknown"
	if status.Release != 0 {
		release = fmt.Sprint(status.Release)
	}
	p.line("Polarion at %s, release %s", status.ID, release)
	rows := [][]string{{"ACCOUNT", "USER", "SECRET", "EXPIRES", "PROJECT", "SIGNS_IN"}}
	for _, in := range status.SignIns {
		rows = append(rows, []string{cmp.Or(in.Agent, "(service)"), in.User, in.Secret, expiry(in.Expires), in.Project, signsIn(in)})
	}
	p.write("\n")
	p.columns(rows)
	p.write("\n")
	rows = [][]string{{"WAITING_TO", "PROJECT", "SINCE", "NEXT_TRY", "WHY"}}
	for _, j := range status.Waiting {
		rows = append(rows, []string{j.What, j.Project, stamp(j.Since), stamp(j.NextTry), cmp.Or(j.Problem, "it is under way")})
	}
	if len(status.Waiting) > 0 {
		p.columns(rows)
	} else if status.Unread == 0 {
		p.line("Nothing is waiting to be written.")
	}
	for _, j := range status.GivenUp {
		p.line("Given up in %s, until the next remit polarion setup: %s", j.Project, j.What)
	}
	for _, project := range status.NotSetUp {
		p.line("Nothing is mirrored in %s until it is set up: remit polarion setup", project)
	}
	if status.Unread > 0 {
		p.line("The gateway has yet to look at %s.", plain.Count(int(status.Unread), "event"))
	}
}

func expiry(t time.Time) string {
	if left := time.Until(t); left > 0 && left < wire.ExpiryWarning {
		return stamp(t) + " (soon)"
	}
	return stamp(t)
}

func signsIn(in wire.SignIn) string {
	switch {
	case in.Problem != "":
		return "no: " + in.Problem
	case in.Project == "":
		return "not tried, since it has no project"
	default:
		return "yes"
	}
}
