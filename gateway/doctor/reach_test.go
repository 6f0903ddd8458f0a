package doctor_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway"
	"remit/gateway/door/git/gittest"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/policy/source"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/sandbox"
)

// A machine has a gateway's folders, each under a parent of its own, and one that is none of its business.
type machine struct {
	*st.Office
	top, data, key, policy, spare string
}

func startMachine(t *testing.T) machine {
	t.Parallel()
	top := st.Must(filepath.EvalSymlinks(t.TempDir()))(t)
	m := machine{
		top: top, data: folder(t, top, "var", "the data"), key: folder(t, top, "keys") + "/key", spare: folder(t, top, "var", "spare"),
		policy: policyIn(t, folder(t, top, "root", "usr", "policy")),
	}
	m.Office = st.StartOffice(t, server.Options{AllowCommands: true, Policy: m.policy, Store: store.Options{Dir: m.data, KeyFile: m.key}})
	enforceStock(t, m.Office)
	return m
}

// enforceStock puts the stock bundle in force, as a rollback would, for as long as the source has [st.AllowEverything].
func enforceStock(t *testing.T, o *st.Office) {
	author := o.Core().Notice(ledger.Notice{Actor: gateway.Self, Name: "policy.rollback"})
	st.Must(o.Core().Activate(t.Context(), author, st.Must(policy.Stock())(t), gateway.Provenance{Passed: st.AllowEverything.Digest()}))(t)
}

func isInReach(r wire.RunnerHealth) bool { return r.Reachable }

func link(t *testing.T, to, at string) string {
	st.Same(t, "linking", os.Symlink(to, at), nil)
	return at
}

func TestACommandThatIsGivenTheGatewaysFoldersFails(t *testing.T) {
	m := startMachine(t)
	examine(t, m.Gateway).has("reach.commands", ok)
	reach, _ := st.RigCommand(t, upstreamtest.Options{})
	rig := m.Rig(t, "files", st.RigOptions{Reach: reach})
	given := func(argument, variable string) report {
		t.Helper()
		edited := strings.Replace(reach, "], env: {", fmt.Sprintf(", %q], env: {ROOT: %q, ", argument, variable), 1)
		m.Apply("connections: [{id: files, tools: {echo: read}, " + edited + "}]")
		return examine(t, m.Gateway)
	}
	given(m.spare, "https://docs.example.com/").has("reach.commands", warn, "runs as the gateway's user")
	holder := folder(t, m.top, "holder")
	link(t, m.data, holder+"/inside")
	for argument, reached := range map[string]string{
		m.data:                                    "the data folder",
		"root=" + m.data:                          "the data folder",
		m.spare + "/..":                           "the data folder",
		m.spare + ":" + m.policy:                  "the policy",
		"file://" + m.policy + "/main.rego":       "the policy",
		link(t, m.top+"/keys", m.top+"/shortcut"): "the secrets key",
		holder:                 "the data folder",
		m.top + "/docker.sock": "a container engine",
	} {
		given(argument, "none").has("reach.commands", fail, reached)
	}
	given("none", m.top).has("reach.commands", fail, "the data folder", "the secrets key", "the policy")

	st.Must(m.Admin.MoveEngagement(t.Context(), rig.ID, "P", "pause"))(t)
	examine(t, m.Gateway).has("reach.commands", fail)
	m.Site(`refuse contains {"rule": "site.no_files", "reason": "not here"} if {
	input.kind == "offer"
	input.connection.id == "files"
}`)
	examine(t, m.Gateway).has("reach.commands", ok)
}

func TestAShellFailsUnlessALauncherConfinesIt(t *testing.T) {
	m := startMachine(t)
	m.Tracker.SetToolsQuietly(st.OfficeTool("runCommand", "Runs anything."))
	m.Accept("tracker")
	// The tools stay accepted, since neither program is there to say otherwise.
	for command, want := range map[string]wire.CheckStatus{
		"server": fail, "bwrap, server": ok, "sudo, -n, -u, files, server": ok, "systemd-run, --uid=files, server": ok,
		"sudo, server": fail, "doas, -u, root, server": fail, "systemd-run, --pipe, server": fail,
		"sudo, -n, python3, -u, server": fail, "systemd-run, --user, --pipe, server": fail, "systemd-run, -u, unit, server": fail,
		"systemd-run, -p, Nice=1, -p, User=files, server": ok, fmt.Sprintf("sudo, -u, '#%d', server", os.Getuid()): fail,
	} {
		m.Apply(fmt.Sprintf("connections: [{id: tracker, command: [%s/%s], tools: {runCommand: approve}}]", m.spare, command))
		examine(t, m.Gateway).has("reach.commands", want, "tracker")
	}
}

func TestAServerOfResourcesAloneIsCheckedToo(t *testing.T) {
	m := startMachine(t)
	const team = `connections: [{id: files, command: [%q, %q]}]
agents: [{id: reader, connections: [files]}]
engagements: [{agent: reader, project: PU, supervisor: lead, connections: {files: {%s}}}]`
	for grant, want := range map[string]wire.CheckStatus{"": ok, `resources: ["**"]`: fail, `prompts: ["*"]`: fail} {
		m.Apply(fmt.Sprintf(team, m.spare+"/server", m.data, grant))
		examine(t, m.Gateway).has("reach.commands", want)
	}
}

func TestSandboxesThatShowTheGatewaysFoldersFail(t *testing.T) {
	m := startMachine(t)
	clean := folder(t, m.top, "clean")
	folder(t, clean, "usr")
	for name, c := range map[string]struct {
		sandbox.Options
		reached string
	}{
		"apart":      {sandbox.Options{Dir: m.spare, Root: clean}, ""},
		"in-data":    {sandbox.Options{Dir: m.data + "/sandboxes", Root: clean}, ""},
		"covered":    {sandbox.Options{Dir: m.spare, Root: clean, Mounts: map[string]string{"/var": m.top + "/var"}, Hide: []string{m.data}}, ""},
		"mounted":    {sandbox.Options{Dir: m.spare, Root: clean, Mounts: map[string]string{"/var": link(t, m.top+"/var", m.top+"/link")}}, "the data folder"},
		"key":        {sandbox.Options{Dir: m.spare, Root: clean, Mounts: map[string]string{"/k": m.key}, Hide: []string{m.data}}, "the secrets key"},
		"system":     {sandbox.Options{Dir: m.spare, Root: m.top + "/root"}, "the policy"},
		"above-data": {sandbox.Options{Dir: m.top + "/var", Root: clean, Hide: []string{m.data}}, "the data folder"},
		"engine":     {sandbox.Options{Dir: m.spare, Root: clean, Mounts: map[string]string{"/s": m.top + "/docker.sock"}}, "a container engine"},
	} {
		t.Run(name, func(t *testing.T) {
			startRunner(t, m.Gateway, name, runner.Options{Sandbox: c.Options, Harnesses: map[string]runner.Harness{}})
			if c.reached == "" {
				examine(t, m.Gateway).has("reach.sandboxes", ok, name)
			} else {
				examine(t, m.Gateway).has("reach.sandboxes", fail, name, c.reached)
			}
		})
		// A runner that was stopped in mid-poll may not have taken its leave.
		st.Eventually(t, "the runner is gone", func() bool {
			m.Advance(time.Minute)
			return !slices.ContainsFunc(m.Doctor.Sandboxes.Runners(), isInReach)
		})
	}
}

func TestAnAgentThatCouldActAsAPersonFails(t *testing.T) {
	o := st.ParallelOffice(t)
	examine(t, o.Gateway).has("reach.gateway", ok)
	o.Apply(o.Team("url: URL", "url: URL\n    secret: token"))
	for holder, want := range map[wire.Holder]wire.CheckStatus{{Person: "lead"}: fail, {Runner: "east"}: fail, {Agent: "clerk", Project: "HR"}: ok} {
		token := o.Token(holder)
		st.Must(o.Admin.SetSecret(t.Context(), "token", token))(t)
		st.Same(t, "the token is in the report", strings.Contains(fmt.Sprint(examine(t, o.Gateway).has("reach.gateway", want).Checks), token), false)
	}
	o.Prune(o.Team("deputies: [deputy],", "websites: [127.0.0.1],"))
	port := st.Must(url.Parse(o.URL))(t).Port()
	o.Enforce(st.StockWith(t, "web_ports: ["+port+"]"))
	examine(t, o.Gateway).has("reach.gateway", ok)
	o.Enforce(st.StockWith(t, "{web_ports: ["+port+"], web_private_networks: [127.0.0.0/8]}"))
	examine(t, o.Gateway).has("reach.gateway", fail, "analyst/PU", "web_private_networks")
}

func TestAnAgentThatCouldChangeThePolicysRefFails(t *testing.T) {
	t.Parallel()
	host, other := gittest.New(t), gittest.New(t)
	host.Create("acme/policy")
	host.Create("acme/app")
	clone := gittest.Clone(t, host.Bare("acme/policy").Path)
	clone.Commit("main.rego", string(st.AllowEverything["main.rego"]))
	clone.Git("tag", "v1")
	clone.Git("push", "origin", "main", "v1", "main:agent/rules")
	from := func(ref string) string { return "git+" + host.URL + "/acme/policy.git" + ref }
	o := st.StartOffice(t, server.Options{Policy: from(""), PolicySource: source.Options{Token: host.Secret}})
	st.Must(o.Admin.SetSecret(t.Context(), "token", host.Secret))(t)
	var tools []string
	for _, name := range []string{"push_files", "merge_pull_request", "create_merge_request", "get_commit", "create_tag", "mergeBranch", "pull"} {
		tools = append(tools, st.OfficeTool(name, ""))
	}
	o.Tracker.SetToolsQuietly(tools...)
	o.Accept("tracker")
	enforceStock(t, o)

	atHost, atOther := fmt.Sprintf("git: %q, ", host.URL), fmt.Sprintf("git: %q, ", other.URL)
	const split, anyBranch = `scope: ["{owner}/{repo}"], `, `branches: ["**"], `
	for _, c := range []struct {
		source, connection, scope string
		want                      wire.CheckStatus
		says                      string
	}{
		{from(""), atHost, "acme/*", ok, "refs/heads/main"},
		{from(""), atHost + anyBranch, "acme/app", ok, ""},
		{from(""), atOther + anyBranch, "acme/policy", ok, ""},
		{from(""), atHost + anyBranch, "acme/policy", fail, "analyst/PU could push through tracker, and so change refs/heads/main"},
		{from(""), atHost + `branches: ["ma*"], `, "ACME/Pol*", fail, "ACME/Policy"},
		{from(""), strings.Replace(atHost, "127.0.0.1", "LOCALHOST", 1) + anyBranch, "**", fail, ""},
		{from(""), fmt.Sprintf("git: %q, ", host.URL+"/acme/") + anyBranch, "policy", fail, ""},

		{from(""), atHost + split + "tools: {push_files: {policy: read, branch: [branch]}, create_merge_request: read, get_commit: read}", "acme/*", ok, ""},
		{from(""), split + anyBranch + "tools: {push_files: {policy: approve, branch: [to.branch]}}", "acme/*", fail, "push_files with its supervisor's approval"},
		{from(""), split + "tools: {push_files: read}", "Acme/policy.git", fail, "push_files"},
		{from(""), split + "tools: {merge_pull_request: approve}", "acme/*", fail, "merge_pull_request"},
		{from(""), split + "tools: {merge_pull_request: approve}", "acme/app", ok, ""},
		{from(""), split + "tools: {merge_pull_request: block}", "acme/*", ok, ""},
		{from(""), split + "tools: {mergeBranch: {policy: read, branch: [head]}}", "acme/*", fail, "mergeBranch"},
		{from(""), split + "tools: {mergeBranch: {policy: read, branch: [head, base]}}", "acme/*", ok, ""},
		{from(""), split + "tools: {pull: {policy: read, when: [{if: {method: '(s|re)[a-z]+'}, policy: approve, act: merge, pin: {argument: sha}}]}}", "acme/*", fail, "tracker__pull"},
		{from(""), split + "tools: {pull: {policy: read, when: [{if: {method: merge}, policy: block, act: merge}]}}", "acme/*", ok, ""},

		{from("#main"), split + "tools: {create_tag: read}", "acme/*", fail, "refs/tags/main"},
		{from("#refs/heads/main"), split + "tools: {create_tag: read}", "acme/*", ok, ""},
		{from("#v1"), atHost + anyBranch + split + "tools: {merge_pull_request: read}", "acme/*", ok, "refs/tags/v1"},
		{from("#agent/rules:."), atHost, "acme/*", fail, "refs/heads/agent/rules"},
		{"git+" + host.Bare("acme/policy").Path, atHost + anyBranch, "acme/policy", warn, "cannot be told"},
	} {
		if c.source != o.Options.Policy {
			o.Options.Policy = c.source
			o.Restart()
		}
		o.Apply(fmt.Sprintf(`connections: [{id: tracker, url: %q, secret: token, %s}]
engagements: [{agent: analyst, project: PU, supervisor: lead, connections: {tracker: {scope: [%q]}}}]`, o.Tracker.URL, c.connection, c.scope))
		t.Log(c)
		r := examine(t, o.Gateway).has("reach.policy_ref", c.want, c.says)
		if strings.HasPrefix(c.connection, atOther) {
			r.has("git.tracker", fail, "acme/app cannot be fetched")
		} else if strings.HasPrefix(c.connection, atHost) {
			r.has("git.tracker", ok, "acme/app")
		}
	}
	st.Same(t, "pushes", host.Pushes(), 0)
}
