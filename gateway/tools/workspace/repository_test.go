//go:build !race

package workspace_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/sandbox"
)

func TestALaterPushSendsWhatIsNeeded(t *testing.T) {
	d := open(t, sandbox.Bubblewrap)
	d.coder.Expect("ran", "checkout_repository", app)
	for i, edits := range [][]string{nil, {"github_api: HUB_API, ", ""}} {
		d.Apply(d.team(edits...))
		branch := fmt.Sprint("agent/", i)
		d.sh("cd app; git checkout .; git clean -f; echo 1 > README")
		first := d.coder.Expect("hold connection.approve", "push_workspace", pushTo(branch))
		servertest.Same(t, "it says that nothing was checked", strings.Contains(first.Text(), "was not checked"), edits != nil)
		d.sh("echo 1 > app/src/pump.c")
		mentions(t, d.unsent("error", branch), "still pending", first.Result.Meta.Decision.HeldID)
		servertest.Must(d.Lead.Deny(t.Context(), first.Result.Meta.Decision.HeldID, "Not yet"))(t)
		d.same(d.land(branch), "README src/pump.c")
		mentions(t, d.unsent("ran", branch), "Nothing was sent")

		d.sh("cd app; git checkout README; echo 1 > added")
		d.decide(d.coder.Hold("push_workspace", pushTo(branch)), "done")
		calls := d.hub.MCP.Calls()
		mentions(t, calls[len(calls)-1].Args, `"files":[{"path":"README","content":"original\n"},{"path":"added","content":"1\n"}]`)
		d.sh("rm app/added")
		mentions(t, d.unsent("ran", branch), "Nothing was sent", `stay on the branch: "added"`)
	}

	// A push whose message a person edited has still been sent.
	d.Apply(d.team())
	d.sh("echo 2 > app/README")
	held := d.coder.Hold("push_workspace", pushTo("agent/edited"))
	servertest.Must(d.Lead.EditHeld(t.Context(), held, wire.HeldEdit{Digest: d.Show(held).Digest, Wording: wire.Wording{"/message": "Better"}}))(t)
	d.sh("echo 3 > app/README")
	d.same(d.land("agent/edited"), "README")
	d.sh("cd app; git checkout README")

	d.Apply(d.team("push_files: approve", "push_files: read"))
	d.hub.MCP.Handle("push_files", func(*upstreamtest.Request) string {
		return `{"isError":true,"content":[{"type":"text","text":"protected branch"}]}`
	})
	mentions(t, d.coder.Expect("error", "push_workspace", pushTo("agent/2")).Text(), "protected branch")
	d.hub.MCP.Handle("push_files", d.hub.pushFiles)
	mentions(t, d.coder.Expect("ran", "push_workspace", pushTo("agent/2")).Text(), "Pushed 1 file to agent/2", "refs/heads/agent/2")

	// A server that takes the whole name, and a folder that was never checked out.
	d.hub.MCP.SetToolsQuietly(strings.NewReplacer(`"owner",`, "", `"owner":{"type":"string"},`, "").Replace(pushFilesTool))
	d.Apply(d.team("push_files: approve", "push_files: read", "{owner}/{repo}", "{repo}"), "hub")
	d.hub.MCP.Handle("push_files", upstreamtest.Echo)
	d.sh("mkdir fresh; echo 1 > fresh/new")
	d.coder.Expect("ran", "push_workspace", `{"repository":"acme/app","branch":"agent/3","message":"M","folder":"fresh"}`)
	calls := d.hub.MCP.Calls()
	d.same(calls[len(calls)-1].Args, `{"repo":"acme/app","branch":"agent/3","message":"M","files":[{"path":"new","content":"1\n"}]}`)

	// One is past the limit as it is, and the other once it is JSON.
	for _, large := range []string{"yes a | head -c 17000000", "yes '' | head -c 8400000"} {
		d.sh(large + " > app/large")
		mentions(t, d.unsent("error", "agent/2"), "limit of 16 MiB")
	}
}

func TestAPersonsChangeIsNotOverwritten(t *testing.T) {
	d := open(t, sandbox.Bubblewrap)
	d.coder.Expect("ran", "checkout_repository", app)
	d.hub.edit("trunk", "README", "theirs")
	d.hub.edit("trunk", "docs", "theirs")
	d.sh("cd app; echo mine > README; mkdir docs; echo mine > docs/a; echo mine > src/pump.c")
	mentions(t, d.unsent("error", "agent/x"), `changed on trunk since your checkout: "README", "docs/a".`)
	d.sh("cd app; git checkout README; rm -r docs")
	d.same(d.land("agent/x"), "src/pump.c")

	d.hub.edit("agent/x", "src/pump.c", "original") // they take the agent's change back
	d.sh("echo mine > app/src/alarm.c")
	d.same(d.land("agent/x"), "src/alarm.c")
	d.sh("echo again > app/src/pump.c")
	mentions(t, d.unsent("error", "agent/x"), `changed on agent/x since your checkout: "src/pump.c".`)

	d.coder.Expect("ran", "checkout_repository", `{"repository":"acme/app","ref":"agent/x","folder":"anew"}`)
	d.sh("echo again > anew/src/pump.c")
	d.decide(d.coder.Hold("push_workspace", `{"repository":"acme/app","branch":"agent/x","message":"Again","folder":"/workspace/anew"}`), "done")
	d.same(d.hub.git("git show agent/x:README agent/x:src/pump.c"), "theirs again")

	d.hub.git("git branch -f trunk agent/x; git branch -D agent/x") // what was merged is the agent's own, and no conflict
	d.sh("cd app; git checkout src/pump.c; echo further > src/alarm.c")
	d.same(d.land("agent/y"), "src/alarm.c")

	d.hub.MCP.Handle("push_files", func(r *upstreamtest.Request) string { // it commits, and its answer is of no use
		d.hub.pushFiles(r)
		return `{"resultType":"input_required"}`
	})
	d.Apply(d.team("push_files: approve", "push_files: read"))
	for _, version := range []string{"first", "second"} {
		d.sh("echo " + version + " > app/src/alarm.c")
		d.same(d.coder.Expect("error", "push_workspace", pushTo("agent/y")).Result.Meta.Outcome.Status, "unknown")
		d.same(d.hub.git("git show agent/y:src/alarm.c"), version)
	}

	d.hub.fail("/git/trees/", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"truncated":true,"tree":[]}`) })
	mentions(t, d.unsent("error", "agent/z"), "no telling what a push would overwrite")
}

func TestEveryRefusalLivesInTheBundle(t *testing.T) {
	d := open(t, sandbox.Bubblewrap)
	offered := func(agent *servertest.Agent) string {
		return fmt.Sprint(slices.DeleteFunc(agent.Tools(), func(name string) bool { return !input.BuiltinNamed(name).InWorkspace }))
	}
	d.same(offered(d.coder), "[attach_file checkout_repository push_workspace]")
	d.same(offered(d.Analyst), "[]")
	d.coder.Expect("ran", "checkout_repository", app)
	d.sh("mkdir payroll; echo mine | tee payroll/new > app/README")

	d.unseen("refuse scope.outside", "checkout_repository", `{"repository":"acme/payroll"}`)
	d.unseen("refuse scope.outside", "push_workspace", `{"repository":"acme/payroll","branch":"agent/x","message":"M","folder":"app"}`)
	d.unseen("refuse workspace.no_connection", "checkout_repository", `{"repository":"acme/app","connection":"tracker"}`)
	d.unseen("refuse workspace.branch", "push_workspace", pushTo("release/1"))
	d.unseen("refuse workspace.branch workspace.main", "push_workspace", pushTo("main"))
	d.unseen("error", "push_workspace", pushTo("agent/a..b"))
	d.Apply(d.team("github_api:", `branches: ["**"], github_api:`, "scope: [acme/app]", `scope: ["acme/*"]`))
	d.unsent("refuse workspace.main", "trunk")

	for want, edit := range map[string][]string{
		"[attach_file checkout_repository]": {"push_files: approve", "push_files: block"},
		"[attach_file push_workspace]":      {"github_api: HUB_API, ", ""},
	} {
		d.Apply(d.team(edit...))
		d.same(offered(d.coder), want)
	}
	d.unseen("refuse scope.outside", "push_workspace", `{"repository":"acme/payroll","branch":"agent/x","message":"M","folder":"payroll"}`)
	mentions(t, d.unseen("error", "push_workspace", `{"repository":"acme/payroll","branch":"agent/x","message":"M","folder":"app"}`), `a checkout of "acme/app"`)

	d.Apply(d.team("github_api:", "git: HUB_API, github_api:"))
	d.same(offered(d.coder), "[attach_file]")
	outsider := d.Agent("analyst", "PU")
	const all = "workspace.branch workspace.main workspace.no_connection workspace.no_sandbox"
	args := `{"repository":"acme/app","branch":"main","message":"M","connection":"hub"}`
	outsider.Expect("refuse "+all, "push_workspace", args)
	d.Enforce(servertest.AllowEverything)
	mentions(t, outsider.Expect("error", "push_workspace", args).Text(), "was allowed", "has no sandbox") // there is nothing to run it on
	d.coder.Expect("ran", "push_workspace", args)
	d.same(d.hub.last("main"), "README")
	servertest.CoversRefusals(t, "workspace", all)
}

func TestAnApprovedCheckoutOutlivesItsRun(t *testing.T) {
	d := open(t, sandbox.Bubblewrap)
	d.Site(`hold contains {"rule": "site.ask", "reason": "ask first"} if { input.kind == "tool"; input.tool == "checkout_repository" }`)
	held := d.coder.Hold("checkout_repository", app)
	servertest.Same(t, "requests at the hub", d.hub.seen(), 0)
	d.endRun()
	d.decide(held, "done")
	d.same(d.sh("cat app/README"), "original")
	fetches := slices.DeleteFunc(d.Ledger(wire.LedgerFilter{}), func(e *wire.Entry) bool { return e.Kind != string(input.KindGit) })
	d.same(fmt.Sprint(len(fetches), fetches[0].Targets, fetches[0].Outcome), "1 [acme/app]done")
}

func TestOnlyGitHubsOwnServerImpliesItsAPI(t *testing.T) {
	for url, want := range map[string]string{
		"https://api.githubcopilot.com/mcp/": "https://api.github.com", "http://api.githubcopilot.com/mcp/": "",
		"https://api.githubcopilot.com.example.com/mcp": "", "https://example.com/api.githubcopilot.com": "", "": "",
	} {
		servertest.Same(t, url, input.GitHubAPI(&roster.Connection{URL: url}), want)
		servertest.Same(t, url, input.GitHubAPI(&roster.Connection{URL: url, GitHubAPI: "https://example.com/api/v3"}), "https://example.com/api/v3")
	}
}
