//go:build !race

package admin_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway/console/admin"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/runner"
	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { ct.Main(m) }

const more = `
providers:
  - id: company
    format: anthropic
    url: https://models.example.com
    secret: model-key
    models:
      small: {input_usd: 1, output_usd: 4, context: 200000}
      maker/large: {input_usd: 3, output_usd: 15, cache_read_usd: 0.3, long_context: {above: 200000, input_usd: 6, output_usd: 22.5}}
people: [{id: security, email: security@example.com, roles: [security]}]
skills: [{id: coding, instructions: "Run the tests before you push.\nKeep each change small.", tools: [ask_human, submit_for_approval]}]
agents: [{id: coder, role: Software engineer, model: "company:small", harness: claude_code, skills: [coding]}]
engagements: [{agent: coder, project: PU, supervisor: lead, budget_usd: 10}]`

const unused = `{providers: [{id: old, format: google}], people: [{id: old}], skills: [{id: old}], agents: [{id: old}],
  connections: [{id: old, git: "https://git.example.com"}]}`

// idler is a harness that stands in for a real one. It makes its task's sandbox, and gives up.
type idler struct{ pool *sandbox.Pool }

func (idler) Check(context.Context) error { return nil }

func (h idler) Run(ctx context.Context, lease wire.Lease, _ runner.Report) wire.RunEnd {
	return wire.RunEnd{Outcome: wire.RunFailed, Text: fmt.Sprint(h.pool.Run(ctx, lease.Task, sandbox.Command{Args: []string{"true"}}))}
}

// sandboxed starts a runner, and returns a task that has a real sandbox there.
func sandboxed(t *testing.T, o *st.Office) (task string, pool *sandbox.Pool) {
	t.Helper()
	options := sandbox.Options{Dir: t.TempDir() + "/sandboxes", Programs: []string{}}
	pool = sandboxtest.Pool(t, options)
	opts := runner.Options{
		URL: o.URL, Token: o.Token(wire.Holder{Runner: "build-1"}), Backoff: 4 * time.Millisecond,
		Sandbox: options, Pool: pool, Harnesses: map[string]runner.Harness{roster.HarnessClaudeCode: idler{pool}},
	}
	ended := make(chan error)
	go func() { ended <- runner.Run(t.Context(), opts) }()
	t.Cleanup(func() { st.Same(t, "how the runner ended", <-ended, nil) })
	task = o.Assign("coder", "Fix the alarm")
	o.Reaches(task, wire.TaskWaitingInput)
	return task, pool
}

// photograph takes screenshots of a page after pressing some labels, if screenshots are wanted.
func photograph(t *testing.T, g *st.Gateway, person, path, name string, press ...string) {
	t.Helper()
	if os.Getenv("REMIT_SCREENSHOTS") == "" {
		return
	}
	t.Run(name, func(t *testing.T) {
		b := ct.Open(t, g, person, path)
		for _, label := range press {
			b.Press(label)
		}
		b.Screenshot(name)
	})
}

func fields(pairs ...string) url.Values {
	form := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		form.Add(pair[0], pair[1])
	}
	return form
}

func TestWhoMayDoWhat(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	w := st.StartWorkshop(t, standin.Options{})
	w.Apply(strings.Replace(more, "https://models.example.com", w.PolarionURL, 1)) // which preflight asks
	w.Apply(unused)
	w.Apply(fmt.Sprintf("connections: [{id: signed, url: %q, oauth: {grant: authorization_code}}]", w.Tracker.URL))
	st.Must(w.Admin.SetSecret(t.Context(), "model-key", "made-up"))(t)
	task, pool := sandboxed(t, w.Office)
	opened := fmt.Sprint(w.Core().Roster().Revision)
	token := st.Must(w.Admin.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Person: "lead"}}))(t)
	digest := st.Must(w.Admin.Review(t.Context(), "tracker"))(t).Digest

	const guardians = ct.Admin | ct.Security
	edit := func(path string, pairs ...string) ct.Row {
		return ct.Row{Post: path, Form: fields(append(pairs, "revision", opened)...), May: ct.Admin}
	}
	rows := []ct.Row{
		{Get: "/admin/agents", May: ct.Staff, Shows: "Requirements engineer"},
		{Get: "/admin/agents/analyst", May: ct.Staff, Shows: "bot-analyst"},
		{Get: "/admin/skills", May: ct.Staff, Shows: "engineering"},
		{Get: "/admin/skills/coding", May: ct.Staff, Shows: "Keep each change small."},
		{Get: "/admin/people", May: ct.Staff, Shows: "security@example.com"},
		{Get: "/admin/people/lead", May: ct.Staff, Shows: token.ID},
		{Get: "/admin/connections", May: ct.Staff, Shows: w.Tracker.URL},
		{Get: "/admin/connections/tracker", May: ct.Staff, Shows: "get_issue"},
		{Get: "/admin/connections/old", May: ct.Staff, Shows: "git.example.com"},
		{Get: "/admin/connections/tracker/tools", May: ct.Staff, Shows: "As it was."},
		{Get: "/admin/credentials", May: ct.Staff, Shows: "model-key"},
		{Get: "/admin/credentials/tokens", May: ct.Staff, Shows: "build-1"},
		{Get: "/admin/models", May: ct.Staff, Shows: "maker/large"},
		{Get: "/admin/models/company", May: ct.Staff, Shows: "$22.50"},
		{Get: "/admin/polarion", May: ct.Staff, Shows: w.PolarionURL},
		{Get: "/admin/restore", May: ct.Staff, Shows: "The gateway is not frozen"},
		{Get: "/admin/sandboxes", May: guardians, Shows: task},
		{Get: "/admin/health", May: ct.Staff, Shows: "build-1"},
		{Get: "/admin/models/company/model?name=maker/large", May: ct.Admin, Shows: "22.5"},
		{Get: "/admin/polarion/edit", May: ct.Admin, Shows: w.PolarionURL},
	}
	for _, list := range []string{"agents", "skills", "people", "connections", "models"} {
		path := "/admin/" + list
		rows = append(rows, ct.Row{Get: path + "/~new", May: ct.Admin}, ct.Row{Get: path + "/old/edit", May: ct.Admin})
	}
	for _, row := range rows {
		photograph(t, w.Gateway, "admin", row.Get, strings.NewReplacer("/admin/", "", "/", "-", "?", "-", "~", "").Replace(row.Get))
	}
	rows = append(rows, ct.Row{Post: "/admin/health/check", May: ct.Staff, Shows: "polarion.project.PU"})
	for _, list := range []string{"agents", "skills", "people", "connections", "models"} {
		path := "/admin/" + list
		rows = append(rows, edit(path+"/~new", "id", "fresh", "format", "google", "git", "https://git.example.com"), edit(path+"/old/edit"), edit(path+"/old/remove"))
	}
	rows = append(rows,
		edit("/admin/skills/coding/approve"),
		edit("/admin/skills/engineering/withdraw"),
		edit("/admin/models/company/model?name=small"),
		edit("/admin/models/company/model/remove", "name", "maker/large"),
		edit("/admin/connections/tracker/tools", "tool", "get_issue", "tools.get_issue.policy", "approve"),
		edit("/admin/polarion/edit"),
		ct.Row{Post: "/admin/agents/reader/retire", May: guardians},
		ct.Row{Post: "/admin/agents/reader/restore", May: ct.Admin},
		ct.Row{Post: "/admin/connections/tracker/discover", May: guardians},
		ct.Row{Post: "/admin/connections/tracker/accept", Form: fields("digest", digest), May: guardians},
		ct.Row{Post: "/admin/connections/tracker/disable", May: guardians},
		ct.Row{Post: "/admin/connections/tracker/enable", May: ct.Admin},
		ct.Row{Post: "/admin/connections/signed/oauth", May: ct.Admin, Shows: "Continue to sign in"},
		ct.Row{Get: "/admin/connections/signed/oauth/go?ticket=made-up"}, // nobody may, without their own session's ticket
		ct.Row{Get: "/admin/connections/signed/oauth/callback?state=made-up&code=x"},
		ct.Row{Post: "/admin/connections/signed/disconnect", May: guardians},
		ct.Row{Post: "/admin/credentials/check", May: ct.Staff, Shows: "To PU"},
		ct.Row{Post: "/admin/credentials/add", Form: fields("name", "spare", "value", "one"), May: ct.Admin},
		ct.Row{Post: "/admin/credentials/set", Form: fields("name", "spare", "value", "two"), May: ct.Admin},
		ct.Row{Post: "/admin/credentials/delete", Form: fields("name", "spare"), May: ct.Admin},
		ct.Row{Post: "/admin/credentials/tokens", Form: fields("person", "lead", "days", "1"), May: ct.Admin, Shows: "remit_"},
		ct.Row{Post: "/admin/credentials/tokens/" + token.ID + "/revoke", May: guardians},
		ct.Row{Post: "/admin/polarion/setup", May: ct.Admin},
		ct.Row{Post: "/admin/polarion/edits", May: ct.Admin},
		ct.Row{Post: "/admin/sandboxes/" + task + "/stop", May: guardians},
		ct.Row{Post: "/admin/sandboxes/" + task + "/remove", May: ct.Admin},
		edit("/admin/polarion/remove"),
	)
	t.Run("auditors are offered no change", func(t *testing.T) {
		auditor := ct.As(t, w.Gateway, "auditor")
		for _, row := range rows {
			if row.Get != "" && row.May&ct.Auditor != 0 {
				offers := auditor.Get(row.Get).All(`main form:not([action$="/check"]) button, main select, main [href$="/edit"], main [href$="~new"]`)
				st.Same(t, "offers on "+row.Get, len(offers), 0)
			}
		}
	})
	st.Same(t, "sandboxes at first", len(st.Must(pool.List())(t)), 1)
	w.Apply("people: [{id: outsider, projects: [HR]}]") // or the check would, and outdate the revision
	rows = append([]ct.Row{{Post: "/admin/restore", Form: url.Values{"roster": {fmt.Sprint(w.Freeze())}}, May: ct.Admin}}, rows...)
	ct.Roles{Section: admin.Section, Private: []string{"bot-analyst"}, Rows: rows}.Check(t, w.Gateway)
	st.Same(t, "sandboxes in the end", len(st.Must(pool.List())(t)), 0)
}
