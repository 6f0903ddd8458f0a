package remote_test

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	st "remit/gateway/server/servertest"
)

func TestEachAgentIsListedOnlyWhatItIsOffered(t *testing.T) {
	g := lease(t)
	r := g.Rig(t, "up", st.RigOptions{Tools: open("a", "b", "c", "d"), Connection: "tools: {a: read, b: approve, c: block}"})
	other := g.Rig(t, "other", st.RigOptions{})
	offered(t, r.Agent, "up__a", "up__b")
	offered(t, other.Agent, "other__echo")
	r.Expect("refuse connection.block", "up__c", `{}`)
	r.Expect("refuse connection.no_policy", "up__d", `{}`)
	other.Expect("refuse connection.not_agents connection.not_granted", "up__a", `{}`)

	st.Must(g.Admin.MoveConnection(t.Context(), "up", "disable"))(t)
	offered(t, r.Agent)
	r.Expect("refuse connection.inactive", "up__a", `{}`)
	r.Saw()
}

func TestTheBundleSaysWhichConnectionsAListPassesOver(t *testing.T) {
	o := st.ParallelOffice(t)
	o.Apply(o.Team("{id: analyst, connections: [tracker]}", "{id: analyst}", ", connections: {tracker: {scope: [acme/app]}}", ""))
	offered(t, o.Analyst)

	// The first of the tracker's tools, create_issue, is refused either way.
	files := st.StockWith(t, "")
	edit := func(old, text string) {
		files = maps.Clone(files)
		files["stock/connections.rego"] = bytes.ReplaceAll(files["stock/connections.rego"], []byte(old), []byte(text))
	}
	for _, condition := range []string{"not input.connection.id in input.agent.connections", "not input.connection.granted == true"} {
		edit(condition, condition+`; input.tool != "tracker__merge"`)
	}
	o.Enforce(files)
	offered(t, o.Analyst, "tracker__merge")

	edit("connection_closed if {", "connection_closed := true\n\nunused if {")
	o.Enforce(files)
	offered(t, o.Analyst)
}

func TestUnprefixedToolsTakeNoOtherToolsName(t *testing.T) {
	g := lease(t)
	other := g.Rig(t, "other", st.RigOptions{})
	r := g.Rig(t, "up", st.RigOptions{
		Tools: open("check_held_call", "echo", "other__echo"), Agent: "unprefixed: up",
		Connection: "tools: {check_held_call: read, echo: read, other__echo: read}",
	})
	offered(t, r.Agent, "up__check_held_call", "echo", "up__other__echo")
	r.Expect("refuse held.not_yours", "check_held_call", `{"id":"x"}`)
	r.Expect("refuse connection.not_agents connection.not_granted", "other__echo", `{}`)
	other.Expect("error: unknown tool", "echo", `{}`)
	r.Saw()
	for _, name := range []string{"echo", "up__echo", "up__check_held_call", "up__other__echo"} {
		r.Expect("ran", name, `{}`)
	}
	other.Saw()
	has(t, r.Recorded()[2].Name, "up__echo") // rules see one name, whichever was used
}

func TestNamesThatFitAlikeStayApart(t *testing.T) {
	long := strings.Repeat("x", 70)
	names, terms := []string{"a.b", "a:b", "a_b", long + "1", long + "2", "é"}, ""
	for _, name := range names {
		terms += fmt.Sprintf("%q: read, ", name)
	}
	r := lease(t).Rig(t, "up", st.RigOptions{Tools: open(names...), Connection: "tools: {" + terms + "}"})
	listed := r.Tools()[2:]
	for i, name := range names {
		r.Expect("ran", listed[i], `{}`)
		if got := r.Upstream.Calls()[i].Tool; got != name {
			t.Errorf("%s led to %s, want %s", listed[i], got, name)
		}
	}
}

func TestReasonIsOfferedAndRecordedButNeverSent(t *testing.T) {
	r := lease(t).Rig(t, "up", st.RigOptions{
		Tools:      []string{st.ToolTaking("echo", `"properties":{"a":{}},"additionalProperties":false`), st.ToolTaking("write", "")},
		Connection: "tools: {echo: read, write: approve}",
	})
	if list := listing(r); strings.Count(list, `"remit_reason":{"type":"string"`) != 4 {
		t.Errorf("not every tool takes a reason: %s", list)
	}
	r.Expect("error: The call did not run: remit_reason must be a string", "up__echo", `{"remit_reason":{}}`)
	r.Expect("ran", "up__echo", `{"remit_reason":"to look","a":1.0}`)
	r.Expect("ran", "up__echo", `{"a":2,"remit\u005freason":null}`)
	held := st.Must(approve(t, r, r.Hold("up__write", `{"remit_reason":"to fix"}`), false))(t)
	r.Saw(`{"a":1.0}`, `{"a":2}`, `{}`)
	has(t, r.Recorded()[0].Reason+", "+held.Reason, "to look, to fix")
}

func TestArgumentsAreCheckedAgainstTheReviewedSchema(t *testing.T) {
	r := lease(t).Rig(t, "up", st.RigOptions{
		Tools: []string{st.ToolTaking("echo", `"required":["id"],"properties":{"id":{"type":"string","pattern":"^(?!-)[a-z-]+$"},"next":{"$ref":"#"},`+
			`"steps":{"items":{"properties":{"force":{"type":"boolean"}}}}}`)},
		Connection: "tools: {echo: approve}",
	})
	for args, problem := range map[string]string{
		`{}`:                                  "missing property 'id'",
		`{"id":"-rf"}`:                        "does not match pattern",
		`{"id":"a","next":{"id":5}}`:          "at '/next/id': got number, want string",
		`{"id":"a","steps":[{"Force":true}]}`: `write "Force" as "force"`,
	} {
		has(t, r.Expect("error: The call did not run: the arguments do not fit", "up__echo", args).Text(), problem, "!urn:")
	}
	if recorded := r.Recorded(); len(recorded) > 0 {
		t.Errorf("a call that cannot run was %s", recorded[0].Outcome)
	}
	r.Hold("up__echo", `{"id":"a","next":{"id":"b"},"steps":[{"force":true}]}`)
	r.Saw()
}

// judge makes each call, and checks that the server saw only those that were to run.
func judge(r *st.Rig, tool string, argsAndVerdicts ...string) {
	var ran []string
	for i := 0; i < len(argsAndVerdicts); i += 2 {
		args, verdict := argsAndVerdicts[i], argsAndVerdicts[i+1]
		if r.Expect(verdict, tool, args); verdict == "ran" {
			ran = append(ran, args)
		}
	}
	r.Saw(ran...)
}

func TestEveryValueThatACallNamesMustBeInScope(t *testing.T) {
	r := lease(t).Rig(t, "up", st.RigOptions{
		Connection: `scope: ["{owner}/{repo}"], tools: {echo: read}`, Grant: `scope: [acme/app, acme/42, "labs/*", "docs/**"]`,
	})
	judge(r, "up__echo",
		`{"owner":"acme","repo":"app"}`, "ran",
		`{"owner":"acme","repo":["app",42]}`, "ran",
		`{"owner":"labs","repo":"x"}`, "ran",
		`{"owner":"docs","repo":"a/b..c"}`, "ran",
		`{"owner":"acme","repo":"App"}`, "refuse scope.outside",
		`{"owner":"acme","repo":"*"}`, "refuse scope.outside",
		`{"owner":"acme","repo":42.0}`, "refuse scope.outside",
		`{"owner":"acme","repo":["app","other"]}`, "refuse scope.outside",
		`{"owner":["acme","other"],"repo":"app"}`, "refuse scope.outside",
		`{"owner":"labs","repo":"x/y"}`, "refuse scope.outside",
		`{"owner":"labs"}`, "refuse scope.unfilled",
		`{"owner":"labs","repo":""}`, "refuse scope.unfilled",
		`{"owner":"labs","repo":[]}`, "refuse scope.unfilled",
		`{"owner":"labs","repo":["x",null]}`, "refuse scope.unfilled",
		`{"owner":"labs","repo":{"name":"x"}}`, "refuse scope.unfilled",
		`{"owner":"labs","repo":true}`, "refuse scope.unfilled",
		`{"owner":"labs","repo":".."}`, "refuse scope.climbs",
		`{"owner":"docs","repo":"a/%2E%2e/../secret"}`, "refuse scope.climbs",
		`{"owner":"docs","repo":"a\\..\\secret"}`, "refuse scope.climbs",
	)
}

func TestConnectionWithoutAGrantedScopeIsLocked(t *testing.T) {
	r := lease(t).Rig(t, "up", st.RigOptions{
		Tools: open("echo", "whoami"), Connection: `scope: ["{repo}"], tools: {echo: read, whoami: {policy: read, scope: []}}`,
	})
	judge(r, "up__echo", `{"repo":"acme/app"}`, "refuse scope.locked")
	judge(r, "up__whoami", `{}`, "refuse scope.locked")
}

func TestTemplateOnAnUndeclaredArgumentRefuses(t *testing.T) {
	r := lease(t).Rig(t, "up", st.RigOptions{
		Tools:      []string{st.ToolTaking("echo", `"properties":{"project":{}}`), st.ToolTaking("whoami", `"properties":{}`)},
		Connection: `scope: ["{repo}"], tools: {echo: read, whoami: read}`, Grant: "scope: [acme/app]",
	})
	offered(t, r.Agent)
	judge(r, "up__echo", `{"repo":"acme/app","project":"other/x"}`, "refuse scope.undeclared")
	judge(r, "up__whoami", `{"repo":"acme/app"}`, "refuse scope.undeclared")
}

func TestBranchArgumentsMustBeGivenAndMatch(t *testing.T) {
	r := lease(t).Rig(t, "up", st.RigOptions{Connection: `tools: {echo: {policy: read, branch: [branch]}}`})
	judge(r, "up__echo",
		`{"branch":"agent/fix"}`, "ran",
		`{}`, "refuse branch.missing",
		`{"Branch":"agent/fix"}`, "refuse branch.missing",
		`{"branch":"main"}`, "refuse branch.outside",
		`{"branch":["agent/fix","main"]}`, "refuse branch.outside",
		`{"branch":"agent/x:main"}`, "refuse branch.outside",
		`{"branch":"agent/../main"}`, "refuse branch.outside",
	)
}
