package mcp_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/mcpwire"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

const specs = `resources: ["file:///specs/*"], prompts: ["review_*"]`

var shelved = []string{
	"file:///specs/a.md", "file:///specs/b.md", "file:///specs/deep/c.md", "file:///keys/id", "file:///specs/{name}", "file:///{+path}",
	"review_code", "leak_keys",
}

// A reader is an agent with a library behind the connection up, speaking one revision.
type reader struct {
	*st.Rig
	t        *testing.T
	library  *upstreamtest.Library
	revision string
}

func newReader(t *testing.T, g *st.Gateway, revision string, stateless bool, opts st.RigOptions) *reader {
	library := upstreamtest.NewLibrary(t, "up", stateless, shelved...)
	if opts.Reach = "url: " + library.URL; opts.Connection == "" {
		opts.Connection = "tools: {}"
	}
	return &reader{g.Rig(t, "up", opts), t, library, revision}
}

func leaseReader(t *testing.T, opts st.RigOptions) *reader {
	t.Parallel()
	return newReader(t, st.Lease(t), legacy, false, opts)
}

// eachPairing runs a test for both kinds of client, each with both kinds of server.
func eachPairing(t *testing.T, test func(*testing.T, *reader)) {
	t.Parallel()
	g := st.Lease(t)
	for _, revision := range []string{legacy, mcpwire.Stateless} {
		for _, stateless := range []bool{false, true} {
			t.Run(fmt.Sprint(revision, " to stateless=", stateless), func(t *testing.T) {
				test(t, newReader(t, g, revision, stateless, st.RigOptions{Grant: specs}))
			})
		}
	}
}

func (r *reader) ask(method, params string) *st.Reply {
	return post(r.Speak(r.revision, "1", method, "", params, ""))
}

func (r *reader) about(method, uri string) *st.Reply {
	a, request := r.Speak(r.revision, "1", method, "", fmt.Sprintf(`"uri":%q`, uri), "")
	a.Header.Set(mcpwire.HeaderName, mcpwire.EncodeHeader(uri))
	return a.Post(request)
}

func (r *reader) read(uri string) *st.Reply { return r.about("resources/read", uri) }

func (r *reader) get(name, args string) *st.Reply {
	return post(r.Speak(r.revision, "1", "prompts/get", name, `"arguments":`+args, ""))
}

func (r *reader) complete(ref, argument, typed string) *st.Reply {
	kind := map[bool]string{true: `"ref/resource","uri"`, false: `"ref/prompt","name"`}[strings.Contains(ref, ":")]
	return r.ask("completion/complete", fmt.Sprintf(`"ref":{"type":%s:%q},"argument":{"name":%q,"value":%q}`, kind, ref, argument, typed))
}

// listed returns one member of each entry of a list.
func (r *reader) listed(method, member string) (names []string) {
	r.t.Helper()
	reply := r.ask(method, "")
	if reply.Error != nil {
		r.t.Fatal(reply.Body)
	}
	for _, m := range regexp.MustCompile(`"`+member+`":"([^"]*)"`).FindAllStringSubmatch(strings.Split(reply.Body, `"_meta"`)[0], -1) {
		names = append(names, m[1])
	}
	return names
}

// regrant replaces the engagement's terms.
func (r *reader) regrant(terms string) {
	r.Gateway.Apply(fmt.Sprintf("engagements: [{agent: %s, project: P, supervisor: admin, %s}]", r.ID, terms))
}

func (r *reader) recorded() (summary []string) {
	for _, e := range r.Recorded() {
		summary = append(summary, fmt.Sprint(e.Kind, " ", e.Name, " ", e.Targets, " ", e.Outcome))
	}
	return summary
}

// refusal returns the rules that refused a request, or else its body.
func refusal(reply *st.Reply) string {
	if reply.Error == nil || reply.Error.Code != 403 || reply.Error.Data.Decision == nil {
		return reply.Body
	}
	return strings.Join(reply.Error.Data.Decision.Rules, " ")
}

func TestGrantedContentIsListedReadAndRecorded(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *reader) {
		same(t, r.listed("resources/list", "uri"), "file:///specs/a.md", "file:///specs/b.md")
		same(t, r.listed("resources/templates/list", "uriTemplate"), "file:///specs/{name}")
		same(t, r.listed("prompts/list", "name"), "up__review_code")
		read := r.read("file:///specs/a.md").Body
		contains(t, read, "up has file:///specs/a.md")
		if lacks(t, read, `"public"`); r.revision == mcpwire.Stateless {
			contains(t, read, `"cacheScope":"private"`, `"ttlMs":0`, `"resultType":"complete"`)
		}
		contains(t, r.get("up__review_code", `{"lang":"go"}`).Body, "up has review_code map[lang:go]")
		suggested := r.complete("file:///specs/{name}", "name", "a.md deep/c.md .. b.md").Body
		contains(t, suggested, `"completion":{"values":["a.md","b.md"]}`)
		contains(t, r.complete("up__review_code", "lang", "go c").Body, `"total":2`, `["go","c"]`)
		same(t, r.recorded(),
			"resource resources/list [up] done", "resource resources/list [up] done", "prompt prompts/list [up] done",
			"resource resources/read [file:///specs/a.md] done", "prompt prompts/get [up__review_code] done",
			"resource completion/complete [file:///specs/{name}] done", "prompt completion/complete [up__review_code] done")
	})
}

// GitHub's server completes whatever a request's arguments name, and never looks at its template.
func TestACompletionIsJudgedByWhereTheServerWouldLook(t *testing.T) {
	r := leaseReader(t, st.RigOptions{Grant: `resources: ["repo://acme/app/**"]`})
	const listed = "repo://{owner}/{repo}/contents/{path}"
	r.library.Add(listed, "repo://acme/app/{path}")
	complete := func(template, repo string) *st.Reply {
		return r.ask("completion/complete", fmt.Sprintf(`"ref":{"type":"ref/resource","uri":%q},"argument":{"name":"path","value":"pay.csv"},`+
			`"context":{"arguments":{"owner":"acme","repo":%q}}`, template, repo))
	}
	turnedDown(t, complete("repo://acme/app/{owner}/{repo}/{path}", "payroll"), 200, -32602, "does not list that template")
	turnedDown(t, complete("repo://acme/app/{path}", "payroll"), 200, -32602, "has no variable")
	turnedDown(t, r.complete("repo://acme/app/{path}", "repo", "payroll"), 200, -32602, "has no variable")
	turnedDown(t, complete(listed, strings.Repeat("a", 4096)), 200, -32603, "4096 bytes")
	st.Same(t, "the refusal", refusal(complete(listed, "payroll")), "content.not_granted")
	st.Same(t, "a completion reached the server", slices.Contains(r.library.Seen(), "completion/complete"), false)
	contains(t, complete(listed, "app").Body, `["pay.csv"]`)
}

func TestContentIsOffUntilGranted(t *testing.T) {
	r := leaseReader(t, st.RigOptions{})
	const hello = `"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}`
	lacks(t, r.ask("initialize", hello).Body, "resources", "prompts", "completions")
	same(t, slices.Concat(r.listed("resources/list", "uri"), r.listed("resources/templates/list", "name"), r.listed("prompts/list", "name")))
	for _, reply := range []*st.Reply{
		r.read("file:///specs/a.md"), r.about("resources/subscribe", "file:///specs/a.md"), r.get("up__review_code", "{}"),
		r.complete("file:///specs/{name}", "name", "a"), r.complete("up__review_code", "lang", "go"),
	} {
		st.Same(t, "the refusal", refusal(reply), "content.not_granted")
	}
	turnedDown(t, r.get("nowhere__review_code", "{}"), 200, -32602, "none of your connections")
	same(t, r.library.Seen())
	st.Same(t, "records", len(r.Recorded()), 6)

	r.regrant(`connections: {up: {resources: ["**"]}}`)
	greeting := r.ask("initialize", hello).Body
	contains(t, greeting, `"subscribe":true`, "completions")
	lacks(t, greeting, "prompts")
}

func TestNoSpellingGetsRoundAPattern(t *testing.T) {
	r := leaseReader(t, st.RigOptions{Grant: `resources: ["file:///specs/**", "file:///keys/*.pub"]`})
	for _, uri := range []string{
		"file:///specs/../keys/id", "file:///specs/%2e%2E/keys/id", "file:///specs/..%2Fkeys%2Fid", "file:///specs/%252e%252e/keys/id",
		"file:///specs/%25%32%65%25%32%65/keys/id", `file:///specs/..\keys\id`, "file:///specs//keys/id", "file:///specs/.\t./keys/id",
		"file:///specs/..;/keys/id", "file:///keys/id?.pub", "file:///keys/id#.pub", "file:///keys/id%00.pub", "FILE:///specs/a.md", "file:///Specs/a.md",
	} {
		if got := refusal(r.read(uri)); !strings.HasPrefix(got, "content.") {
			t.Errorf("%q got %s", uri, got)
		}
	}
	same(t, r.library.Seen())
}

func TestMalformedRequestsForContentGoNowhere(t *testing.T) {
	r := leaseReader(t, st.RigOptions{Grant: specs})
	turnedDown(t, r.ask("resources/read", `"URI":"file:///specs/a.md"`), 400, -32602, "needs a uri")
	turnedDown(t, r.ask("resources/read", `"uri":["file:///specs/a.md"]`), 400, -32602, "cannot be read")
	turnedDown(t, r.ask("resources/read", `"uri":"file:///specs/a.md","uri":"file:///keys/id"`), 400, -32600, "uri")
	turnedDown(t, r.read("file:///specs/"+strings.Repeat("a", 4096)), 400, -32602, "at most 4096 bytes")
	turnedDown(t, r.get("up__review_code", `{"lang":["go"]}`), 400, -32602, "are strings")
	turnedDown(t, r.complete("file:///specs/{", "name", ""), 400, -32602, "not a URI template")
	turnedDown(t, r.ask("completion/complete", `"ref":{"type":"ref/prompt","name":"up__review_code","uri":"file:///keys/id"}`), 400, -32602, "the ref must")
	turnedDown(t, r.complete("up__review_code", "lang", strings.Repeat("a", 64<<10)), 413, -32600, "at most 64 KiB")
	turnedDown(t, r.ask("prompts/list", `"cursor":"x"`), 200, -32602, "one page")
	r.revision = mcpwire.Stateless
	turnedDown(t, r.ask("resources/read", `"uri":"file:///specs/a.md"`), 400, -32020, mcpwire.HeaderName)
	turnedDown(t, r.about("resources/subscribe", "file:///specs/a.md"), 404, -32601, "subscriptions/listen")
	same(t, r.library.Seen())
	same(t, r.recorded())
}

func TestAReadPassesByteForByteLessSecretsAndWhatIsNotGranted(t *testing.T) {
	t.Parallel()
	g := st.Lease(t)
	st.Must(g.Admin.SetSecret(t.Context(), "library-token", "s3cret-value"))(t)
	r := newReader(t, g, legacy, false, st.RigOptions{Grant: specs, Connection: "secret: library-token"})
	const uri = "file:///specs/a.md"
	answered := func(member string) *st.Reply {
		r.library.Answer("resources/read "+uri, member)
		return r.read(uri)
	}
	const odd = `"result":{ "contents":[{"uri":"file:///specs/a.md", "text":"\u00e9","n":` + big + `},{"uri":"file:///specs/b.md"}],"x":1.0}`
	contains(t, answered(odd).Body, odd)
	lacks(t, answered(`"result":{"contents":[{"uri":"file:///specs/a.md","text":"s3cret-value"}]}`).Body, "s3cret-value", `"error"`)

	const own, other = `{"uri":"file:///specs/a.md","n":` + big + `}`, `{"uri":"file:///keys/id","text":"the key"}`
	contains(t, answered(`"result":{"contents":[`+other+`,`+own+`]}`).Body, `"result":{"contents":[`+own+`]}`)
	contains(t, r.Recorded()[2].Note, "file:///keys/id (left out)")
	for member, cause := range map[string]string{
		`"result":{"contents":[` + other + `]}`:                       "only other resources",
		`"result":{"contents":[` + other + `],"contents":[]}`:         "cannot be checked",
		`"result":{"resultType":"input_required","inputRequests":{}}`: "does not relay",
	} {
		turnedDown(t, answered(member), 200, -32603, cause)
	}
	const missing = `"error":{"code":-32002,"message":"gone"}`
	contains(t, answered(missing).Body, missing)
	r.revision = mcpwire.Stateless
	turnedDown(t, answered(missing), 200, -32602, "gone")
}

// addSecond gives the reader a second library, after the first.
func (r *reader) addSecond(terms string) *upstreamtest.Library {
	second := upstreamtest.NewLibrary(r.t, "second", true, "file:///specs/a.md", "file:///specs/own.md", "review_code", "up__review_x")
	r.Gateway.Apply(fmt.Sprintf(`
connections: [{id: second, url: %q, %s}]
agents: [{id: %s, connections: [up, second], unprefixed: second}]`, second.URL, terms, r.ID))
	r.regrant(`connections: {up: {` + specs + `}, second: {resources: ["file:///specs/*"], prompts: ["*"]}}`)
	return second
}

func TestTwoConnectionsWithTheSameNames(t *testing.T) {
	r := leaseReader(t, st.RigOptions{})
	r.library.RemoveResourceTemplates("file:///specs/{name}", "file:///{+path}")
	second := r.addSecond("")
	same(t, r.listed("resources/list", "uri"), "file:///specs/a.md", "file:///specs/b.md", "file:///specs/own.md")
	same(t, r.listed("prompts/list", "name"), "up__review_code", "review_code", "second__up__review_x")
	contains(t, r.get("up__review_code", "{}").Body, "up has review_code")
	contains(t, r.get("review_code", "{}").Body, "second has review_code")
	contains(t, r.get("second__up__review_x", "{}").Body, "second has up__review_x")
	contains(t, r.read("file:///specs/own.md").Body, "second has")
	same(t, r.recorded()[7:], "resource resources/read [file:///specs/own.md] failed", "resource resources/read [file:///specs/own.md] done")

	second.Seen()
	contains(t, r.read("file:///specs/a.md").Body, "up has")
	r.library.Answer("resources/read file:///specs/a.md", `"error":{"code":-32603,"message":"out of order"}`)
	turnedDown(t, r.read("file:///specs/a.md"), 200, -32603, "out of order")
	same(t, second.Seen())
}

func TestOneBadServerDoesNotEmptyAList(t *testing.T) {
	r := leaseReader(t, st.RigOptions{})
	r.addSecond("timeout_seconds: 1").Answer("resources/list", "")
	contains(t, r.ask("resources/list", "").Body, "file:///specs/b.md", `"remit/incomplete":{"second":"`)
	second := r.addSecond("")
	second.Answer("prompts/list", `"result":{"prompts":[{"name":"again"},{"name":1}],"nextCursor":"same"}`)
	contains(t, r.ask("prompts/list", "").Body, `"up__review_code"},{"name":"again"}]`, "repeats a cursor")
	for _, library := range []*upstreamtest.Library{r.library, second} {
		library.Answer("prompts/list", `"result":{"prompts":[`+strings.Repeat(`{},`, 10_000)+`{}]}`)
	}
	turnedDown(t, r.ask("prompts/list", ""), 200, -32603, "limit of 10000 prompts")
}

func TestContentRefusalsExistOnlyInRego(t *testing.T) {
	t.Parallel()
	o := st.StartOffice(t, server.Options{})
	r := newReader(t, o.Gateway, legacy, false, st.RigOptions{
		Connection: `scope: ["{owner}/{repo}"]`, Grant: `scope: [acme/app], resources: ["repo://**"], prompts: ["review_*"]`,
	})
	r.library.Add("repo://{+path}", "repo://acme/app/hidden", "repo://acme/app/shown", "repo://other/app/x")
	o.Site(`refuse contains {"rule": "site.hidden", "reason": "no"} if contains(input.content.folded, "hidden")`)
	same(t, r.listed("resources/list", "uri"), "repo://acme/app/shown")
	contains(t, r.get("up__review_code", `{"owner":"acme","repo":"app"}`).Body, "up has")
	st.Same(t, "half a place", refusal(r.get("up__review_code", `{"Repo":"x"}`)), "content.prompt_scope")
	r.library.Seen()

	refusals := map[string]func() *st.Reply{
		"content.not_granted":    func() *st.Reply { return r.get("up__leak_keys", "{}") },
		"content.ambiguous":      func() *st.Reply { return r.read("repo://acme/app/../x") },
		"content.resource_scope": func() *st.Reply { return r.read("repo://other/app/x") },
		"content.prompt_scope":   func() *st.Reply { return r.get("up__review_code", `{"owner":"other","repo":"app"}`) },
		"site.hidden":            func() *st.Reply { return r.read("repo://acme/app/%48idden") },
	}
	rules := []string{"content.rate"}
	for rule, send := range refusals {
		rules = append(rules, rule)
		st.Same(t, "the refusal", refusal(send()), rule)
	}
	st.CoversRefusals(t, "mcp", rules...)

	// Eight calls so far. The ninth is a tool's, and takes the last place.
	r.regrant(`calls_per_minute: 9, connections: {up: {scope: [acme/app], resources: ["repo://**"]}}`)
	r.Expect("refuse held.not_yours", "check_held_call", `{"id":"none"}`)
	refusals["content.rate"] = func() *st.Reply { return r.read("repo://acme/app/shown") }
	st.Same(t, "past the rate", refusal(refusals["content.rate"]()), "content.rate")
	st.Same(t, "a list past the rate", refusal(r.ask("resources/list", "")), "content.rate")
	same(t, r.library.Seen())

	o.Enforce(st.AllowEverything)
	for _, send := range refusals {
		contains(t, send().Body, "up has")
	}
}

func TestPatternsAreShownAndOutliveAnEditOfScope(t *testing.T) {
	r := leaseReader(t, st.RigOptions{Grant: `prompts: ["review_*"]`})
	g, wider := r.Gateway, fmt.Sprintf("engagements: [{agent: %s, project: P, supervisor: admin, connections: {up: {%s}}}]", r.ID, specs)
	widenings := strings.Join(st.Must(g.Admin.Apply(t.Context(), wire.Apply{DryRun: true}, []byte(wider)))(t).Widenings, "\n")
	contains(t, widenings, "resources of up file:///specs/*", "could read the resource file:///specs/x of up")
	lacks(t, widenings, "prompt")
	_, err := g.Admin.Apply(t.Context(), wire.Apply{}, []byte(strings.Replace(wider, "file:///specs/", "", 1)))
	contains(t, fmt.Sprint(err), "matches no URI")

	g.Apply(wider)
	edited := st.Must(g.Admin.EditEngagement(t.Context(), r.ID, "P", wire.EngagementEdit{Scope: map[string][]string{"up": {"/specs"}}}))(t)
	st.Same(t, "the grant", fmt.Sprint(edited.Connections["up"]), "{[/specs] [file:///specs/*] [review_*]}")
	contains(t, r.read("file:///specs/a.md").Body, "up has")
	contains(t, st.Must(g.Admin.AuditReport(t.Context(), wire.Period{}))(t).Text, "file:///specs/*", "review_*")
	st.Same(t, "reads in the ledger", len(g.Ledger(wire.LedgerFilter{Actor: r.ID, Kind: "resource"})), 1)
}
