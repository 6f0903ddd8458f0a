package reload_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"remit/gateway/client"
	"remit/gateway/policy"
	"remit/gateway/policy/source"
	"remit/gateway/reload"
	"remit/gateway/replay"
	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func TestAChangeAtAnyKindOfSourceComesIntoForce(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) place{
		"folder": folder, "archive": archive, "git": repository,
		"server": func(t testing.TB) place { return newBundleServer(t).place },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := open(t)
			s := follow(t, p, edition(1), store.Options{})
			s.judgesBy(1)
			s.advance(p, 2)
			s.judgesBy(2)
			status := s.status()
			servertest.Same(t, "the source", status.Active.Source+" "+status.Watching, p.spec+" "+p.spec)
			servertest.Same(t, "whether it has a version", status.Active.Version != "", name == "git" || name == "server")
			servertest.Same(t, "the recorded loads", len(s.notices("policy.load")), 2)
			servertest.Eventually(t, "the metric counts both", func() bool {
				return strings.Contains(s.metrics(), `remit_policy_loads_total{result="activated"} 2`)
			})
		})
	}
}

const lockOut = `package remit

decision := {"effect": "refuse", "findings": {{"rule": "closed", "reason": "nobody may"}}}
`

func TestABundleThatFailsLeavesTheLastInForce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, file, text, cause string }{
		{"syntax", "site/a.rego", "package remit.site\n\nrefuse contains {", "site/a.rego:3"},
		{"input path", "more.rego", "package more\n\nx if input.toool\n", "input.toool"},
		{"data path", "more.rego", "package more\n\nx if data.nowhere\n", "more.rego:3: data.nowhere does not exist"},
		{"test", "a_test.rego", "package a_test\n\ntest_it if 1 == 2\n", "a_test.rego:3: test_it failed"},
		{"case", "a_cases.yaml", "cases: [{name: it, input: {}, expect: {effect: hold}}]", "expected hold"},
		{"file name", "site/a.REGO", "", "site/a.REGO: this file would be ignored"},
		{"lock-out", "main.rego", lockOut, "nobody with a token could perform policy.rollback"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p, bad := folder(t), with(edition(2), c.file, c.text)
			s := follow(t, p, edition(1), store.Options{})
			p.put(bad)
			for start := 1; start <= 2; start++ {
				servertest.Same(t, "the failed bundle", s.awaitFailure(c.cause).Bundle, bad.Digest())
				s.judgesBy(1)
				servertest.Mentions(t, s.log(), "the last bundle stays in force", c.cause)
				servertest.Mentions(t, s.metrics(), "remit_policy_load_failed 1", `remit_policy_loads_total{result="failed"} 1`)
				rejections := s.notices("policy.reject")
				servertest.Same(t, "the recorded failures", len(rejections), start)
				servertest.Mentions(t, rejections[start-1].Note, c.cause)
				if start == 1 {
					s.Restart()
				}
			}
			s.advance(p, 3)
			s.judgesBy(3)
			servertest.Mentions(t, s.metrics(), "remit_policy_load_failed 0")
		})
	}
}

func TestAFirstStartWithABadSourceFails(t *testing.T) {
	t.Parallel()
	p := folder(t)
	opts := server.Options{Store: store.Options{Dir: t.TempDir()}, Policy: p.spec}
	for _, cause := range []string{"no such file", "broken.rego:1"} {
		_, err := server.Open(t.Context(), opts)
		servertest.Mentions(t, fmt.Sprint(err), "cannot be used", cause)
		p.put(with(edition(1), "broken.rego", "pakage"))
	}
}

func TestARestartWithoutTheFlagKeepsTheSitesRules(t *testing.T) {
	t.Parallel()
	s := follow(t, folder(t), edition(1), store.Options{})
	s.Options.Policy = ""
	s.Restart()
	s.judgesBy(1)
	servertest.Same(t, "the source followed", s.status().Watching, "")
	servertest.Mentions(t, s.log(), "no --policy was given")

	s.Options.Policy = reload.Stock
	s.Restart()
	servertest.Same(t, "the bundle", s.status().ID, servertest.Must(policy.Stock())(t).Revision)
}

func TestARestartOutlastsItsFolder(t *testing.T) {
	p := folder(t)
	t.Chdir(filepath.Dir(p.spec))
	p.spec = filepath.Base(p.spec)
	s := follow(t, p, edition(1), store.Options{})
	check(t, os.Remove(p.spec))
	s.Restart()
	s.awaitFailure("no such file")
	s.judgesBy(1)
	s.advance(p, 2)
}

func TestANewStockBundleIsARecordedActivation(t *testing.T) {
	t.Parallel()
	g := servertest.Start(t, server.Options{})
	activateAs(t, g.Gateway, servertest.Must(policy.Load(edition(1)))(t), reload.Stock) // as an earlier release did
	g.Restart()
	g.Restart()
	loads := g.Ledger(wire.LedgerFilter{Kind: "notice", Name: "policy.load"})
	stock := servertest.Must(policy.Stock())(t).Revision
	servertest.Same(t, "the recorded loads", len(loads), 3)
	servertest.Same(t, "the last load", loads[2].Targets[0], stock)
	servertest.Same(t, "the bundle in force", g.Gateway.Bundle().Revision, stock)
}

func TestAReloadWarnsOfUnknownToolsAndArguments(t *testing.T) {
	t.Parallel()
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{})
	s.Tracker.SetToolsQuietly(servertest.OfficeTools(`{"name":"merge","inputSchema":{"type":"object","properties":{"repo":{},"branch":{}}}}`)...)
	s.Accept("tracker")
	next := with(edition(2), "more.rego", `package more

refuse contains {"rule": "a", "reason": "no"} if input.tool == "tracker__marge"

refuse contains {"rule": "b", "reason": "no"} if {
	input.tool == "tracker__merge"
	input.args.brunch == "main"
}
`)
	p.put(next)
	s.await(next)
	servertest.Mentions(t, strings.Join(s.status().Warnings, "\n"),
		`more.rego:3: there is no tool "tracker__marge"`, `more.rego:7: tracker__merge has no argument "brunch"`)
	servertest.Eventually(t, "the log has both", func() bool { return strings.Count(s.log(), "level=WARN msg=policy") == 2 })
}

func TestTheLockOutGuardCountsOnlyPeopleWithTokens(t *testing.T) {
	t.Parallel()
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{})
	next := policy.Files{"main.rego": []byte(lockOut[:len(lockOut)-1] + ` if {
	input.operation == "policy.rollback"
	input.person.id != "security"
} else := {"effect": "allow", "findings": {{"rule": "open", "reason": "anyone may"}}}
`)}
	p.put(next)
	s.awaitFailure("nobody with a token")
	security := s.Person("security")
	s.await(next) // on a retry, with no change at the source
	servertest.Same(t, "the admin's rollback", servertest.Answer(s.Admin.Rollback(t.Context(), wire.Rollback{})), "403 closed")
	servertest.Must(security.Rollback(t.Context(), wire.Rollback{}))(t)
	s.judgesBy(1)
}

func TestAGoodBundleOutlastsALedgerThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	var full atomic.Bool
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{Commit: func(commit func() error) error {
		if full.Load() {
			return errors.New("the disk is full")
		}
		return commit()
	}})
	full.Store(true)
	p.put(edition(2))
	s.awaitFailure("the disk is full")
	servertest.Same(t, "the bundle in force", s.Core().Bundle().Revision, edition(1).Digest())
	full.Store(false)
	s.await(edition(2))
	s.judgesBy(2)
}

func TestOnlyTheNewestSignedBundleIsAccepted(t *testing.T) {
	t.Parallel()
	p := newBundleServer(t)
	s := follow(t, p.place, edition(1), store.Options{})
	older := *p.archive.Load()
	s.advance(p.place, 2)
	stranger, _ := newKeys(t)
	signed := pack(t, edition(3), source.BuildOptions{Key: p.signer, Serial: 9})
	for _, c := range []struct {
		archive []byte
		cause   string
	}{
		{pack(t, edition(3), source.BuildOptions{}), "not signed"},
		{pack(t, edition(3), source.BuildOptions{Key: stranger, Serial: 9}), "signature"},
		{altered(t, signed, "edition.3", "edition.4"), "main.rego"},
		{pack(t, edition(3), source.BuildOptions{Key: p.signer}), "without a serial"},
		{pack(t, edition(3), source.BuildOptions{Key: p.signer, Serial: 2}), "has serial 2, and serial 2 has been in force"},
		{older, "has serial 1, and serial 2 has been in force"},
	} {
		p.archive.Store(&c.archive)
		s.awaitFailure(c.cause)
		s.Restart()
		s.awaitFailure(c.cause)
		s.judgesBy(2)
	}
	p.archive.Store(&signed)
	s.await(edition(3))
	servertest.Same(t, "the serial", s.status().Active.Serial, 9)
}

func TestReloadsUnderLoadFailNoCallAndEveryDecisionReplays(t *testing.T) {
	t.Parallel()
	const reloads, callers = 100, 32
	p := newBundleServer(t)
	s := follow(t, p.place, edition(0), store.Options{})
	// Callers go on until the reload is over, but one that is far ahead waits
	// for it, or a slow machine would spend its time on calls.
	for n := 1; n <= reloads; n++ {
		var calling sync.WaitGroup
		p.put(edition(n))
		for range callers {
			calling.Go(func() {
				for range 2 {
					last := s.Core().Bundle().Revision == edition(n).Digest()
					reply, err := s.Analyst.Send(t.Context(), servertest.CallMessage("tracker__get_issue", servertest.InScope))
					if err != nil || reply.Verdict() != "ran" {
						t.Errorf("during reload %d: %v, %+v", n, err, reply)
					}
					if last {
						return
					}
				}
			})
		}
		calling.Wait()
		s.await(edition(n))
	}

	calls, bundles := s.Ledger(wire.LedgerFilter{Kind: "tool"}), map[string]bool{}
	for _, call := range calls {
		bundles[call.Bundle] = true
	}
	s.Ran(len(calls))
	servertest.Same(t, "whether the calls were spread over the bundles", len(bundles) >= reloads/2, true)
	servertest.Same(t, "the recorded loads", len(s.notices("policy.load")), reloads+1)
	export := servertest.Must(s.Admin.Export(t.Context(), wire.LedgerFilter{Kind: "tool"}, false))(t)
	defer export.Close()
	report := servertest.Must(replay.Run(t.Context(), replay.Samples(client.ReadEntries(export)), s.Admin))(t)
	servertest.Same(t, "the decisions that replay", report.Same, len(calls))
}

// An edit to the stock bundle's folder, from its saving until it decides calls.
func BenchmarkSaveToInForce(b *testing.B) {
	dir, files := b.TempDir(), servertest.Must(policy.Stock())(b).Files
	s := follow(b, place{spec: dir, put: func(files policy.Files) { writeFiles(b, dir, files) }}, files, store.Options{})
	for n := 1; b.Loop(); n++ {
		edit := fmt.Sprintln("hold_hours:", n)
		writeFiles(b, dir, policy.Files{"site/data.yaml": []byte(edit)})
		s.await(with(files, "site/data.yaml", edit))
	}
}
