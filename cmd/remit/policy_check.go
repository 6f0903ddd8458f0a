package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/policy/source"
	"remit/gateway/reload"
	"remit/gateway/replay"
)

type testFlags struct {
	check.Options
	team, junit string
	watch       bool
}

func testCommand() *cobra.Command {
	var t testFlags
	cmd := local("test DIR", "Compile a bundle strictly, and run its Rego tests and cases", func(in invocation) error {
		t.Mutate = t.Mutate || t.SiteOnly
		if t.team != "" {
			team, err := loadRoster(in, t.team)
			if err != nil {
				return err
			}
			t.Tools = check.CatalogOf(team)
		}
		if t.watch {
			return t.runOnEachChange(in.untilInterrupted())
		}
		files, err := fetchFiles(in, in.args[0], source.Options{})
		if err != nil {
			return err
		}
		return t.run(in, files)
	})
	f := cmd.Flags()
	f.StringVar(&t.team, "team", "", "warn of tools that this `roster` lacks: a team file, or roster:active, which knows their arguments too")
	f.Float64Var(&t.MinCoverage, "coverage", 0, "fail unless this `percentage` of the rules fire in some test")
	f.BoolVar(&t.FailOpen, "fail-open", false, "drop and retype each fact of each held or refused case, and fail if one is then allowed")
	f.BoolVar(&t.Mutate, "mutate", false, "break each rule in turn, and fail if no test notices a break that matters")
	f.BoolVar(&t.SiteOnly, "site-only", false, "like --mutate, but break only the rules in site/")
	f.StringVar(&t.junit, "junit", "", "also write the results to this `file`, as JUnit XML")
	f.BoolVar(&t.watch, "watch", false, "test again whenever a file is saved")
	return cmd
}

func (t testFlags) run(in invocation, files policy.Files) error {
	report, err := check.TestFiles(in, files, t.Options)
	if err != nil {
		return err
	}
	if t.junit != "" {
		var xml bytes.Buffer
		if err := cmp.Or(report.WriteJUnit(&xml), os.WriteFile(t.junit, xml.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return cmp.Or(in.show(report, func() { in.check(report.WriteText(in.out)) }), passes(report.OK()))
}

func (t testFlags) runOnEachChange(in invocation) error {
	folder, err := source.Open(in.args[0], source.Options{})
	if err != nil {
		return err
	}
	folder.Watch(in, func(content source.Content, err error) {
		in.note("--- %s", stamp(time.Now()))
		if err == nil {
			err = t.run(in, content.Files)
		}
		if err != nil && !errors.Is(err, errFound) && in.Err() == nil {
			fmt.Fprintln(in.notes, plain.Text(err.Error()))
		}
	})
	return nil
}

func explainCommand() *cobra.Command {
	var bundle string
	var asCase bool
	cmd := local("explain ID|FILE", "Show which rules decided a ledger entry or a file's cases, and the facts that they read", func(in invocation) error {
		if _, err := strconv.ParseInt(in.args[0], 10, 64); err == nil {
			return explainEntry(in, bundle, asCase)
		}
		if asCase {
			return errors.New("--case turns a ledger entry into a case, so it needs the entry's id")
		}
		return explainCases(in, cmp.Or(bundle, enclosingBundle(in.args[0])))
	})
	cmd.Flags().StringVar(&bundle, "policy", "", "judge with this `bundle` (default: the one that decided the entry, or that holds the file)")
	cmd.Flags().BoolVar(&asCase, "case", false, "print the entry as a test case, to save in a file whose name ends in _cases.yaml")
	return cmd
}

// explained is an explanation with the name of what it explains.
type explained struct {
	ID string `json:"id"`
	check.Explanation
}

func explainEntry(in invocation, bundle string, asCase bool) error {
	c, err := newClient()
	if err != nil {
		return err
	}
	entry, err := c.Entry(in, in.args[0])
	if err != nil {
		return err
	}
	sample := replay.SampleOf(&entry)
	if sample.Stored == nil {
		return fmt.Errorf("the input of decision %s is no longer stored", entry.ID)
	}
	if asCase {
		file, err := check.CaseFor(fmt.Sprintf("%s by %s, as in decision %s", entry.Name, entry.Actor, entry.ID), sample.Stored, sample.Recorded)
		if err != nil {
			return err
		}
		return in.show(struct {
			ID   string `json:"id"`
			Case string `json:"case"`
		}{entry.ID, string(file)}, func() { in.write(string(file)) })
	}
	b, err := loadBundle(in, cmp.Or(bundle, entry.Bundle), source.Options{})
	if err != nil {
		return err
	}
	value, err := policy.ParseInput(sample.Stored)
	if err != nil {
		return err
	}
	e := explained{entry.ID, check.Explain(in, b, value)}
	return in.show(e, func() {
		in.line("Decision %s: %s by %s, recorded as %s (%s)", entry.ID, entry.Name, entry.Actor, entry.Effect, join(entry.Rules))
		in.check(e.WriteText(in.out))
	})
}

func explainCases(in invocation, bundle string) error {
	file, err := in.read(in.args[0], policy.MaxBundle)
	if err != nil {
		return err
	}
	cases, err := check.ReadCases(in.args[0], file)
	if err != nil {
		return err
	}
	b, err := loadBundle(in, bundle, source.Options{})
	if err != nil {
		return err
	}
	all := make([]explained, len(cases))
	for i, c := range cases {
		all[i] = explained{c.Name, check.Explain(in, b, c.Input)}
	}
	return in.show(all, func() {
		for i, e := range all {
			in.line("%s:%d: %s", cases[i].File, cases[i].Line, e.ID)
			in.check(e.WriteText(in.out))
			in.line("")
		}
	})
}

// enclosingBundle returns the nearest folder above a file that is a bundle, or else the stock one.
func enclosingBundle(file string) string {
	path, _ := filepath.Abs(file)
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "main.rego")); err == nil {
			return dir
		}
	}
	return reload.Stock
}

func rulesCommand() *cobra.Command {
	return local("rules [BUNDLE]", "Print a bundle's rules, from their annotations, as Markdown", func(in invocation) error {
		b, err := loadBundle(in, cmp.Or(in.args[0], reload.Stock), source.Options{})
		if err != nil {
			return err
		}
		rules := check.Catalogue(b)
		return in.show(rules, func() { in.check(check.WriteCatalogue(in.out, rules)) })
	})
}

func inputCommand() *cobra.Command {
	return local("input", "Print what rules can read in input, as Markdown, or with --json its schema", func(in invocation) error {
		return in.show(map[string]any{"id": strconv.Itoa(input.Version), "schema": input.JSONSchema()}, func() { in.check(check.InputReference(in.out)) })
	})
}
