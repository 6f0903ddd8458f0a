package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/door/git/gittest"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

var memoryCap = flag.Bool("memory-cap", false, "run the test of the limits under 1 GB, which takes minutes")

const (
	gigabyte  = 1_000_000_000
	atOnce    = 32
	maxResult = 64 << 20
	margin    = 1 << 10 // by which a request is under a limit, or over it
)

// A capped is a gateway that must stay within 1 GB, with four agents.
type capped struct {
	*served
	t      *testing.T
	agents []string // their tokens
	git    *gittest.Server
}

const cappedTeam = `
providers: [{id: maker, format: anthropic, url: %[1]s, models: {small: {input_usd: 1, output_usd: 1, max_output: 1000}}}]
connections:
  - {id: up, url: %[1]s/mcp, secret: key, timeout_seconds: 900, tools: {echo: read, write: approve}}
  - {id: child, %[2]s, timeout_seconds: 900, tools: {echo: read}}
  - {id: code, git: %[3]s, secret: code}
agents:
  - {id: a0, <<: &agent {model: "maker:small", connections: [up, child, code]}}
  - {id: a1, <<: *agent}
  - {id: a2, <<: *agent}
  - {id: a3, <<: *agent}
engagements:
  - {agent: a0, <<: &terms {project: PU, supervisor: admin, budget_usd: 100000, calls_per_minute: 100000, connections: {up: {}, child: {}, code: {scope: [acme/app]}}}}
  - {agent: a1, <<: *terms}
  - {agent: a2, <<: *terms}
  - {agent: a3, <<: *terms}
`

// startCapped gives the gateway the GOMEMLIMIT that it would set itself in a
// cgroup of 1 GB. Nothing enforces the cap; the test reads the peak at its end.
func startCapped(t *testing.T, flags ...string) *capped {
	c := &capped{served: &served{t: t, data: t.TempDir()}, t: t, git: gittest.New(t)}
	serve := c.command(slices.Concat([]string{"serve", "--data", c.data, "--allow-commands"}, patient, flags)...)
	serve.Env = append(serve.Env, fmt.Sprint("GOMEMLIMIT=", gigabyte*8/10))
	c.process = start(t, serve)
	t.Cleanup(c.checkPeak)
	c.url = "http://" + c.await(t, listening)
	c.token = strings.TrimSpace(readFile(t, filepath.Join(c.data, server.AdminTokenFile)))

	admin, ctx := client.New(c.url, c.token), t.Context()
	child, _ := st.RigCommand(t, upstreamtest.Options{})
	st.Must(admin.SetSecret(ctx, "key", "a-dummy-key-to-mask"))(t)
	st.Must(admin.SetSecret(ctx, "code", c.git.Secret))(t)
	st.Must(admin.Apply(ctx, wire.Apply{}, fmt.Appendf(nil, cappedTeam, startBulkServer(t), child, c.git.URL)))(t)
	for _, id := range []string{"up", "child"} {
		st.Must(admin.Accept(ctx, id, st.Must(admin.Review(ctx, id))(t).Digest))(t)
	}
	for n := range 4 {
		c.agents = append(c.agents, st.Must(admin.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Agent: fmt.Sprint("a", n), Project: "PU"}}))(t).Token)
	}
	return c
}

func (c *capped) checkPeak() {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.Process.Pid))
	peak := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	if peak == nil {
		c.t.Fatalf("the gateway has died:\n%.2000s", readFile(c.t, c.logFile))
	}
	size := st.Must(strconv.Atoi(string(peak[1])))(c.t) << 10
	if c.t.Logf("peak memory: %d MB", size/1e6); size > gigabyte {
		c.t.Error("that is over the cap")
	}
}

// text is the inside of a JSON string, with escapes as real text has them.
var text = sync.OnceValue(func() string { return strings.Repeat(strings.Repeat("word ", 12)+`. \n`, (maxResult+1<<20)/64) })

func textOf(size int) string { return text()[:size&^63] }

var bulkCall = regexp.MustCompile(`"id":("[^"]*"),"method":"tools/call"(?:.*"reply":"(\w+) (\d+)")?`)

// startBulkServer stands in for an MCP server and a provider that keep nothing.
// The argument reply gives the form of the result and its size.
func startBulkServer(t *testing.T) string {
	up := upstreamtest.New(t, upstreamtest.Options{NoGET: true})
	up.SetTools(upstreamtest.EchoTool, st.ToolTaking("write", ""))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		head, _ := io.ReadAll(io.LimitReader(r.Body, margin))
		_, _ = io.Copy(io.Discard, r.Body)
		call := bulkCall.FindStringSubmatch(string(head))
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path != "/mcp":
			size := map[bool]int{true: maxResult - margin}[bytes.Contains(head, []byte("at length"))]
			_, _ = io.Copy(w, joined(`{"usage":{"input_tokens":1,"output_tokens":1},"content":[{"type":"text","text":"`, textOf(size), `"}]}`))
		case call == nil:
			r.Body = io.NopCloser(bytes.NewReader(head))
			up.ServeHTTP(w, r)
		default:
			size, _ := strconv.Atoi(call[3])
			parts := []string{`{"jsonrpc":"2.0","id":` + call[1] + `,"result":{"content":[{"type":"text","text":"`, textOf(size), `"}]}}`}
			if call[2] == "sse" {
				w.Header().Set("Content-Type", "text/event-stream")
				parts = slices.Concat([]string{"data: "}, parts, []string{"\n\n"})
			} else if call[2] == "json" {
				w.Header().Set("Content-Length", fmt.Sprint(lengthOf(parts)))
			}
			_, _ = io.Copy(w, joined(parts...))
		}
	}))
	t.Cleanup(web.Close)
	return web.URL
}

func joined(parts ...string) io.Reader {
	readers := make([]io.Reader, len(parts))
	for i, part := range parts {
		readers[i] = strings.NewReader(part)
	}
	return io.MultiReader(readers...)
}

func lengthOf(parts []string) (n int64) {
	for _, part := range parts {
		n += int64(len(part))
	}
	return n
}

// A bulk is a request whose body is in parts, so that many can share them.
type bulk struct {
	path, token string
	parts       []string // none for a GET
}

// An answer is a response's status and the start of its body, and that body's size.
type answer struct {
	head string
	size int64
}

// send tries again for as long as it is told that too much is in flight, or that a busy machine synced too late.
func (c *capped) send(b bulk) answer {
	for ; ; time.Sleep(100 * time.Millisecond) {
		request, _ := http.NewRequestWithContext(c.t.Context(), map[bool]string{true: "GET", false: "POST"}[b.parts == nil], c.url+b.path, joined(b.parts...))
		request.ContentLength = lengthOf(b.parts)
		request.Header = http.Header{"Authorization": {"Bearer " + b.token}, "Content-Type": {"application/json"}, "Expect": {"100-continue"}}
		if strings.HasPrefix(b.path, "/git/") {
			request.SetBasicAuth("agent", b.token)
			request.Header.Set("Content-Type", "application/x-git-receive-pack-request")
		}
		response, err := bulkClient.Do(request)
		if err != nil {
			return answer{head: err.Error()}
		}
		head, _ := io.ReadAll(io.LimitReader(response.Body, margin))
		rest, err := io.Copy(io.Discard, response.Body)
		if response.Body.Close(); err != nil {
			return answer{head: err.Error()}
		} else if response.StatusCode != http.StatusTooManyRequests && !bytes.Contains(head, []byte("did not confirm a write")) {
			return answer{fmt.Sprintf("%d %s", response.StatusCode, head), int64(len(head)) + rest}
		}
	}
}

var bulkClient = &http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Hour}}

// flood sends 32 requests at once. Each answer must match a pattern, and have at least that size.
func (c *capped) flood(what, pattern string, size int, request func(n int) bulk) (answers [atOnce]answer) {
	var clients sync.WaitGroup
	began := time.Now()
	for n := range atOnce {
		clients.Go(func() { answers[n] = c.send(request(n)) })
	}
	clients.Wait()
	c.t.Logf("%s: all were answered in %s", what, time.Since(began).Round(time.Millisecond))
	for _, a := range answers {
		if !regexp.MustCompile(pattern).MatchString(a.head) || a.size < int64(size) {
			c.t.Fatalf("%s: an answer of %d bytes does not match %s: %.400s", what, a.size, pattern, a.head)
		}
	}
	return answers
}

// calls returns calls, each different, whose arguments end in these members.
func (c *capped) calls(tool, meta string, members ...string) func(int) bulk {
	return func(n int) bulk {
		head := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"_meta":{%s},"name":%q,"arguments":{"n":%[1]d,`, n, strings.ReplaceAll(meta, "#", fmt.Sprint(n)), tool)
		return bulk{"/mcp", c.agents[n%4], slices.Concat([]string{head}, members, []string{"}}}"})}
	}
}

func (c *capped) api(path string, parts ...string) func(int) bulk {
	return func(int) bulk { return bulk{"/api" + path, c.token, parts} }
}

const ran = `^200 .*"text":"(word|"\}\]\})`

func TestEachLimitHoldsWithin1GB(t *testing.T) {
	if !*memoryCap {
		t.Skip("it takes minutes; give -memory-cap, as make soak does")
	}
	for name, load := range map[string]func(*capped){
		"arguments": (*capped).arguments, "values": (*capped).values, "results": (*capped).results, "held calls": (*capped).heldCalls,
		"models": (*capped).models, "pushes": (*capped).pushes, "team files": (*capped).teamFiles, "all together": (*capped).together,
	} {
		t.Run(name, func(t *testing.T) { load(startCapped(t)) })
	}
	t.Run("bundles", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "policy")
		output(t, exec.Command(program(t, "remit"), "policy", "init", dir))
		writeFile(t, filepath.Join(dir, "notes", "data.json"), `{"text":"`+textOf(policy.MaxBundle-2<<20)+`"}`)
		c := startCapped(t, "--policy", dir)
		c.flood("reading it", "^200 ", policy.MaxBundle-2<<20, c.api("/policy/bundles/active"))
		c.flood("calls under it", ran, 0, c.calls("up__echo", "", `"a":1`))
		writeFile(t, filepath.Join(dir, "more", "data.json"), `{"text":"`+textOf(2<<20)+`"}`)
		c.await(t, "larger than the limit of 32 MiB")
	})
}

func longText(size int) []string { return []string{`"text":"`, textOf(size), `"`} }

func (c *capped) arguments() {
	c.flood("over", "limited to 16 MiB", 0, c.calls("up__echo", "", longText(input.MaxArgs+1<<20)...))
	c.flood("just over", "limit of 16 MiB", 0, c.calls("up__echo", "", longText(input.MaxArgs+margin)...))
	c.flood("under", ran, 0, c.calls("up__echo", "", append(longText(input.MaxArgs-margin), `,"remit_reason":"Why"`)...))
	last := st.Must(client.New(c.url, c.token).Entries(c.t.Context(), wire.LedgerFilter{Kind: "tool"}, 4))(c.t)
	c.flood("showing a decision", "^200 ", input.MaxArgs-margin, c.api("/ledger/"+last[0].ID))
	c.flood("exports", "^200 ", 3*(input.MaxArgs-margin), c.api("/ledger/export?kind=tool&after="+last[3].ID))
}

func manyValues(n int) string { return `"list":[` + strings.Repeat(`{"a":1},`, n/2-1) + `{}]` }

func (c *capped) values() {
	nested := func(levels int) string { return `"a":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) }
	c.flood("too deep", "more than 64 levels", 0, c.calls("up__echo", "", nested(65)))
	c.flood("deep", ran, 0, c.calls("up__echo", "", nested(64)))
	c.flood("too many", "more than 100000 values", 0, c.calls("up__echo", "", manyValues(4_000_000)))
	c.flood("many", ran, 0, c.calls("up__echo", "", manyValues(99_990)))
	c.flood("many and long", ran, 0, c.calls("up__echo", "", append(longText(input.MaxArgs-1<<20), ",", manyValues(99_990))...))
}

func reply(form string, size int) string { return fmt.Sprintf(`"reply":"%s %d"`, form, size) }

func (c *capped) results() {
	for _, form := range []string{"json", "chunked", "sse"} {
		c.flood(form+", over", "over the limit of 64 MiB", 0, c.calls("up__echo", "", reply(form, maxResult+margin)))
		c.flood(form, ran, maxResult-margin, c.calls("up__echo", "", reply(form, maxResult-margin)))
	}
	c.flood("from a child", "^200 ", 2*(input.MaxArgs-margin), c.calls("child__echo", "", longText(input.MaxArgs-margin)...))
	for _, what := range []string{"with ids", "repeated"} {
		c.flood(what, ran, maxResult-margin, c.calls("up__echo", fmt.Sprintf(`%q:"call-#"`, wire.CallIDKey), reply("json", maxResult-margin)))
	}
}

func (c *capped) heldCalls() {
	members := append([]string{reply("json", maxResult-margin) + ","}, longText(input.MaxArgs-margin)...)
	c.flood("holding", "held for approval", 0, c.calls("up__write", "", members...))
	held := st.Must(client.New(c.url, c.token).HeldCalls(c.t.Context(), wire.HeldFilter{}))(c.t)
	c.flood("showing", `^200 .*"pending"`, input.MaxArgs-margin, func(n int) bulk { return c.api("/held/" + held[n].ID)(n) })
	c.flood("approving", `^200 .*"done"`, maxResult, func(n int) bulk {
		return c.api("/held/"+held[n].ID+"/approve", fmt.Sprintf(`{"digest":%q}`, held[n].Digest))(n)
	})
	c.flood("fetching the results", ran, maxResult-margin, func(n int) bulk {
		return bulk{"/mcp", c.agents[held[n].Agent[1]-'0'], []string{st.CallMessage("check_held_call", fmt.Sprintf(`{"id":%q}`, held[n].ID))}}
	})
	c.flood("filling one engagement", "held for approval|256 MiB of arguments", 0, func(n int) bulk { return c.calls("up__write", "", members...)(4 * n) })
	st.Same(c.t, "its pending calls", len(st.Must(client.New(c.url, c.token).HeldCalls(c.t.Context(), wire.HeldFilter{Status: "pending"}))(c.t)), 16)
}

func (c *capped) prompts(prompt string) func(int) bulk {
	return func(n int) bulk {
		return bulk{"/models/v1/messages", c.agents[n%4], []string{`{"model":"small","max_tokens":9,"messages":[{"role":"user","content":"`, prompt, `"}]}`}}
	}
}

func (c *capped) models() {
	c.flood("over", "limited to 32 MiB", 0, c.prompts(textOf(32<<20+margin)))
	c.flood("under", ran, 0, c.prompts(textOf(32<<20-margin)))
	c.flood("long replies", ran, maxResult-margin, c.prompts("at length"))
}

// The packs are of one blob, and the host only says that it has read them.
func (c *capped) pushes() {
	c.git.Create("acme/app")
	c.git.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			next.ServeHTTP(w, r)
			return
		}
		n, _ := io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
		fmt.Fprintf(w, "0016unpack read %5d\n0000", n>>20)
	})
	command := fmt.Sprintf("%040d %s refs/heads/agent/large\x00 report-status", 0, c.git.Ref("acme/app", "main"))
	push := func(mebibytes int) func(int) bulk {
		head := fmt.Sprintf("%04x%s0000PACK\x00\x00\x00\x02\x00\x00\x00\x01\xb0\x80\x80\x80\x01", len(command)+4, command)
		return func(n int) bulk {
			return bulk{"/git/code/acme/app.git/git-receive-pack", c.agents[n%4], append([]string{head}, slices.Repeat([]string{textOf(1 << 20)}, mebibytes)...)}
		}
	}
	c.flood("over", "1.0 GiB|1 GiB|1024 MiB", 0, push(1025))
	c.flood("under", "unpack read +1023", 0, push(1023))
}

func (c *capped) teamFiles() {
	var team strings.Builder
	for n := 0; team.Len() < roster.MaxFileSize-margin; n++ {
		fmt.Fprintf(&team, "  - {id: skill-%d, approved: true, tools: [comment, ask_human], instructions: \"%s\"}\n", n, textOf(256))
	}
	c.flood("over", "^413 |limit of 8 MiB", 0, c.api("/apply", "skills:\n", team.String(), "#", textOf(2*margin)))
	c.flood("nothing but values", "^422 .*values", 0, c.api("/apply", "skills: [", strings.Repeat("a,", roster.MaxFileSize/2-margin), "a]"))
	c.flood("under", "^200 ", 0, c.api("/apply", "skills:\n", team.String()))
}

// together has requests, results and prompts at their limits at the same time.
func (c *capped) together() {
	kinds := []func(int) bulk{
		c.calls("up__echo", "", append(longText(input.MaxArgs-1<<20), ",", manyValues(99_990))...),
		c.calls("up__echo", "", reply("sse", maxResult-margin)),
		c.prompts(textOf(32<<20 - margin)),
	}
	c.flood("mixed", ran, 0, func(n int) bulk { return kinds[n%len(kinds)](n) })
}
