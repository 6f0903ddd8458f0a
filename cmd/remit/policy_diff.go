package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/policy/diff"
	"remit/gateway/policy/diff/publish"
	"remit/gateway/policy/source"
	"remit/gateway/wire"
)

type diffFlags struct {
	source               source.Options
	period               wire.LedgerFilter
	bundle, team, export string
	pullRequest          string
	replay, follow       bool
	markdown, failOnWide bool
}

func diffCommand() *cobra.Command {
	var d diffFlags
	cmd := local("diff OLD NEW", "Show what two bundles or rosters decide differently, widenings first", func(in invocation) error {
		if d.pullRequest != "" && os.Getenv("GITHUB_TOKEN") == "" {
			return errors.New("--pull-request needs a token that may comment there in GITHUB_TOKEN")
		}
		sides, err := loadSides(in, d.source, d.bundle)
		if err != nil {
			return err
		}
		if d.follow {
			return d.shadow(in.untilInterrupted(), sides[0].bundle, sides[1].bundle)
		}
		return d.report(in, sides[0], sides[1])
	})
	cmd.Long = cmd.Short + ".\n\n" + bundleForms + `

A roster is a team file, or roster:N or roster:DATE from the gateway. The sides
active and DATE stand for both the bundle and the roster of that moment.`
	f := cmd.Flags()
	f.BoolVar(&d.replay, "replay", false, "also try the calls in the gateway's ledger")
	f.StringVar(&d.export, "ledger", "", "also try the calls in this `file` from remit ledger export")
	periodFlags(f, &d.period.From, &d.period.To)
	f.BoolVar(&d.follow, "follow", false, "shadow the gateway: print each live call that NEW decides differently, until interrupted")
	f.StringVar(&d.team, "team", "", "take tools and names for the generated calls from this `roster`")
	f.StringVar(&d.bundle, "policy", "", "the `bundle` under which to compare two rosters (default: stock, or the gateway's)")
	f.Func("key", "require that bundles from files, servers and git are signed with the public key in this `file`", keyFile(&d.source.Key, source.ParsePublicKey))
	f.Func("fail-on", "with `widen`, exit with 1 if anything widens", func(what string) error {
		if d.failOnWide = what == "widen"; !d.failOnWide {
			return errors.New("the only choice is widen")
		}
		return nil
	})
	f.BoolVar(&d.markdown, "markdown", false, "print Markdown")
	f.StringVar(&d.pullRequest, "pull-request", "", "post the report on the GitHub pull request at this `URL`, or update it there")
	cmd.MarkFlagsMutuallyExclusive("replay", "ledger", "follow")
	for _, other := range []string{"pull-request", "markdown", "from", "to"} {
		cmd.MarkFlagsMutuallyExclusive("follow", other)
	}
	return cmd
}

func (d diffFlags) report(in invocation, before, after side) error {
	opts, err := d.options(in, before, after)
	if err != nil {
		return err
	}
	report, err := check.Diff(in, before.bundle, after.bundle, opts)
	if err != nil {
		return err
	}
	write := report.WriteText
	if d.markdown {
		write = report.WriteMarkdown
	}
	if err := in.show(report, func() { in.check(write(in.out)) }); err != nil {
		return err
	}
	if d.pullRequest != "" {
		url, err := publish.Comment(in, publish.PullRequest{URL: d.pullRequest, Token: os.Getenv("GITHUB_TOKEN")}, report)
		if err != nil {
			return err
		}
		in.note("The report is at %s", url)
	}
	return passes(!d.failOnWide || !report.Widens())
}

// options gathers the calls to try, beside those that the diff makes up.
func (d diffFlags) options(in invocation, before, after side) (opts diff.Options, err error) {
	if opts.Roster = cmp.Or(after.roster, before.roster); before.roster != nil && after.roster != nil {
		opts.OldRoster = before.roster
	} else if d.team != "" {
		if opts.Roster, err = loadRoster(in, d.team); err != nil {
			return opts, err
		}
	}
	switch {
	case d.replay:
		c, err := newClient()
		opts.Ledger = exported(in, c, d.period, false)
		return opts, err
	case d.period != wire.LedgerFilter{}:
		return opts, errors.New("--from and --to choose among the gateway's decisions, so they go with --replay")
	case d.export != "":
		opts.Ledger = exportedTo(in, d.export)
	}
	return opts, nil
}

// shadow prints the live calls on which two bundles disagree. It changes no verdict.
func (d diffFlags) shadow(in invocation, before, after *policy.Bundle) error {
	c, err := newClient()
	if err != nil {
		return err
	}
	var seen, differing int
	var widened bool
	for v, err := range diff.Compare(in, exported(in, c, wire.LedgerFilter{}, true), diff.By(before), diff.By(after)) {
		if in.Err() != nil {
			break
		}
		if err != nil {
			return err
		}
		if seen++; v.Shift() != diff.Same {
			differing, widened = differing+1, widened || v.Shift() == diff.Widened
			printDisagreement(in.printer, v)
		}
	}
	in.note("%d of %d live calls were decided differently.", differing, seen)
	if in.Err() == nil {
		return errors.New("the gateway ended the stream")
	}
	return passes(!d.failOnWide || !widened)
}

func printDisagreement(p *printer, v diff.Verdicts) {
	if !p.asJSON {
		p.line("%s", v.Line())
		return
	}
	line, err := json.Marshal(struct {
		ID    string        `json:"id"`
		Shift diff.Shift    `json:"shift"`
		Old   policy.Effect `json:"old"`
		New   policy.Effect `json:"new"`
		Rules []string      `json:"rules"`
	}{v.Origin, v.Shift(), v.Old.Effect, v.New.Effect, v.Rules()})
	p.check(err)
	p.write(plain.JSON(string(line)) + "\n")
}
