package servertest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway"
	"remit/gateway/client"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/server"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// Office is a gateway with a small team at work on one server. Its clock
// stands still, but for [Gateway.Advance].
type Office struct {
	*Gateway
	Tracker *upstreamtest.Server
	Lead    *client.Client // supervises the analyst in PU
	Analyst *Agent
}

const officeTeam = `people:
  - {id: lead, projects: [PU]}
  - {id: deputy}
  - {id: member, projects: [PU]}
  - {id: outsider, projects: [HR]}
  - {id: security, roles: [security]}
  - {id: auditor, roles: [auditor]}
connections:
  - id: tracker
    url: URL
    scope: ["{repo}"]
    tools:
      get_issue: read
      create_issue: approve
      delete_repo: block
      push: {policy: read, branch: [branch]}
      merge: {policy: approve, always: false}
agents:
  - {id: analyst, connections: [tracker]}
  - {id: clerk, connections: [tracker]}
engagements:
  - {agent: analyst, project: PU, supervisor: lead, deputies: [deputy], connections: {tracker: {scope: [acme/app]}}}
  - {agent: clerk, project: HR, supervisor: outsider, connections: {tracker: {scope: [acme/app]}}}
`

// InScope is arguments that the office's agents are granted.
const InScope = `{"repo":"acme/app"}`

// OfficeTools returns the definitions that the tracker starts with, after those
// given, which take the place of any of the same name.
func OfficeTools(others ...string) []string {
	for _, name := range []string{"get_issue", "create_issue", "delete_repo", "push", "merge"} {
		if !slices.ContainsFunc(others, func(d string) bool { return strings.Contains(d, `"`+name+`"`) }) {
			others = append(others, OfficeTool(name, "As it was."))
		}
	}
	return others
}

// OfficeTool returns the definition of a tool that takes any arguments.
func OfficeTool(name, description string) string {
	return fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":{"type":"object"}}`, name, description)
}

// StartOffice starts an office. Options may be zero.
func StartOffice(t testing.TB, opts server.Options) *Office {
	t.Helper()
	o := &Office{Tracker: upstreamtest.New(t, upstreamtest.Options{})}
	o.Tracker.SetToolsQuietly(OfficeTools()...)
	var started atomic.Pointer[Gateway]
	if opts.Now == nil {
		opts.Now = func() time.Time {
			ahead := cmp.Or(started.Load(), new(Gateway)).ahead.Load()
			return time.Date(2030, time.March, 4, 9, 0, 0, 0, time.UTC).Add(time.Duration(ahead))
		}
	}
	o.Gateway = Start(t, opts)
	started.Store(o.Gateway)
	o.Apply(o.Team(), "tracker")
	o.Lead, o.Analyst = o.Person("lead"), o.Agent("analyst", "PU")
	return o
}

// ParallelOffice starts an office for a test that is to run beside the others.
func ParallelOffice(t *testing.T) *Office {
	t.Helper()
	t.Parallel()
	return StartOffice(t, server.Options{})
}

// Core returns the gateway behind the doors.
func (o *Office) Core() *gateway.Gateway { return o.Server.Gateway }

// Team returns the office's team file. Edits are pairs of a text in it and what replaces that.
func (o *Office) Team(edits ...string) string {
	o.t.Helper()
	return strings.ReplaceAll(edited(o.t, officeTeam, edits), "URL", o.Tracker.URL)
}

func edited(t testing.TB, team string, edits []string) string {
	t.Helper()
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(team, edit[0]) {
			t.Fatalf("the team file has no %q", edit[0])
		}
		team = strings.Replace(team, edit[0], edit[1], 1)
	}
	return team
}

// Prune makes the roster's team exactly that of the file.
func (o *Office) Prune(team string) {
	o.t.Helper()
	Must(o.Admin.Apply(o.t.Context(), wire.Apply{Prune: true, Force: true}, []byte(team)))(o.t)
}

// Site puts the stock bundle in force with these rules in its site folder.
func (o *Office) Site(rules string) {
	o.t.Helper()
	files := maps.Clone(Must(policy.Stock())(o.t).Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasSuffix(name, "_test.rego") })
	files["site/rules.rego"] = []byte("package remit.site\n\n" + rules)
	o.Enforce(files)
}

var compiled sync.Map // of functions that return a bundle, by its revision

// Enforce puts a bundle in force without running its tests.
func (o *Office) Enforce(files policy.Files) {
	o.t.Helper()
	load, _ := compiled.LoadOrStore(files.Digest(), sync.OnceValues(func() (*policy.Bundle, error) { return policy.Load(files) }))
	bundle := Must(load.(func() (*policy.Bundle, error))())(o.t) //nolint:errcheck // the map holds nothing else
	author := o.Core().Notice(ledger.Notice{Actor: gateway.Self, Name: "policy.activate"})
	Must(o.Core().Activate(o.t.Context(), author, bundle, gateway.Provenance{Source: "a test"}))(o.t)
}

// StockWith returns the stock bundle, less its tests, with a site's settings in YAML.
func StockWith(t testing.TB, settings string) policy.Files {
	t.Helper()
	files := maps.Clone(Must(policy.Stock())(t).Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasSuffix(name, "_test.rego") })
	files["site/data.yaml"] = []byte(settings)
	return files
}

// Show returns a held call as it stands.
func (o *Office) Show(id string) wire.Held {
	o.t.Helper()
	return Must(o.Admin.Held(o.t.Context(), id))(o.t)
}

// Approve looks at a held call and approves it as that person.
func (o *Office) Approve(person *client.Client, id string) (wire.Held, error) {
	o.t.Helper()
	return person.Approve(o.t.Context(), id, wire.Approve{Digest: o.Show(id).Digest})
}

// Always is [Office.Approve] with a standing approval.
func (o *Office) Always(person *client.Client, id string) (wire.Held, error) {
	o.t.Helper()
	return person.Approve(o.t.Context(), id, wire.Approve{Digest: o.Show(id).Digest, Always: true})
}

// Ran ends the test unless the tracker has seen exactly that many calls.
func (o *Office) Ran(want int) {
	o.t.Helper()
	if got := len(o.Tracker.Calls()); got != want {
		o.t.Fatalf("the server saw %d calls, want %d", got, want)
	}
}

// Answer sums up what the API said: "ok", or the status and any rules, such as "403 no_permit".
func Answer[T any](_ T, err error) string {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return strings.Join(append([]string{fmt.Sprint(problem.Status)}, problem.Rules...), " ")
	} else if err != nil {
		return err.Error()
	}
	return "ok"
}

// Same ends the test unless got is want.
func Same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// Mentions ends the test unless text has each of the parts.
func Mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from: %s", part, text)
		}
	}
}
