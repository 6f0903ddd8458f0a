package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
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
	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

var (
	memoryCap      = flag.Bool("memory-cap", false, "run the test of the limits under 1 GB, which takes minutes")
	memoryCapImage = flag.String("memory-cap-image", "", "enforce the cap, in a container of this image; see .ci/memory-cap")
)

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
	pid    string
	agents []string // their tokens
	git    *gittest.Server

	turnedAway sync.Map // the answers after which a request was sent again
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
  - {agent: a0, <<: &terms {project: PU, supervisor: admin, budget_usd: 100000, calls_per_minute: 100000, connections: {up: {resources: ["bulk://*"]}, child: {}, code: {scope: [acme/app]}}}}
  - {agent: a1, <<: *terms}
  - {agent: a2, <<: *terms}
  - {agent: a3, <<: *terms}
`

// startCapped starts the gateway under the cap if there is an image for that. Otherwise it
// gives it the GOMEMLIMIT that it would set itself there. Either way the test reads the peak at its end.
func startCapped(t *testing.T, flags ...string) *capped {
	c := &capped{served: &served{t: t, data: t.TempDir()}, t: t, git: gittest.New(t)}
	serve := c.command(slices.Concat([]string{"serve", "--data", c.data, "--allow-commands", "--no-runner"}, patient, flags)...)
	if *memoryCapImage == "" {
		serve.Env = append(serve.Env, fmt.Sprint("GOMEMLIMIT=", gigabyte*8/10))
		c.process = start(t, serve)
		c.pid = strconv.Itoa(c.Process.Pid)
	} else {
		c.contain(serve)
	}
	t.Cleanup(c.checkPeak)
	c.url = "http://" + c.await(t, listening)
	c.token = strings.TrimSpace(readFile(t, filepath.Join(c.data, server.AdminTokenFile)))

	admin, ctx := client.New(c.url, c.token), t.Context()
	st.Must(admin.SetSecret(ctx, "key", "a-dummy-key-to-mask"))(t)
	st.Must(admin.SetSecret(ctx, "code", c.git.Secret))(t)
	st.Must(admin.Apply(ctx, wire.Apply{}, fmt.Appendf(nil, cappedTeam, startBulkServer(t), bulkCommand(t), c.git.URL)))(t)
	for _, id := range []string{"up", "child"} {
		st.Must(admin.Accept(ctx, id, st.Must(admin.Review(ctx, id))(t).Digest))(t)
	}
	for n := range 4 {
		c.agents = append(c.agents, st.Must(admin.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Agent: fmt.Sprint("a", n), Project: "PU"}}))(t).Token)
	}
	return c
}

// contain runs the machine's own programs in a container with no swap. The gateway must find the cap by itself.
func (c *capped) contain(serve *exec.Cmd) {
	docker := func(args ...string) *exec.Cmd {
		return exec.Command("docker", append([]string{"--host", os.Getenv("REMIT_TEST_DOCKER_HOST")}, args...)...)
	}
	args := []string{"create", "--network", "host", "--memory", fmt.Sprint(gigabyte), "--memory-swap", fmt.Sprint(gigabyte), "--volume", os.TempDir() + ":" + os.TempDir()}
	for _, dir := range []string{"/usr", "/lib", "/lib64"} {
		args = append(args, "--volume", dir+":"+dir+":ro")
	}
	id := output(c.t, docker(slices.Concat(args, []string{*memoryCapImage}, serve.Args)...))
	c.t.Cleanup(func() {
		st.Same(c.t, "the kernel killed something", output(c.t, docker("inspect", "--format", "{{.State.OOMKilled}}", id)), "false")
		output(c.t, docker("rm", "--force", id))
	})
	c.process = start(c.t, docker("start", "--attach", id))
	c.await(c.t, listening)
	c.pid = output(c.t, docker("inspect", "--format", "{{.State.Pid}}", id))
	st.Same(c.t, "the cap in MiB", output(c.t, docker("stats", "--no-stream", "--format", `{{index (split .MemUsage " / ") 1}}`, id)), "953.7MiB")
}

func (c *capped) checkPeak() {
	status, _ := os.ReadFile("/proc/" + c.pid + "/status")
	peak := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	if peak == nil {
		c.t.Fatalf("the gateway has died:\n%.2000s", readFile(c.t, c.logFile))
	}
	size := st.Must(strconv.Atoi(string(peak[1])))(c.t) << 10
	if c.t.Logf("peak memory: %d MB", size/1e6); size > gigabyte {
		c.t.Error("that is over the cap")
	}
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
		c.turnedAway.Store(string(head), true)
	}
}

func (c *capped) wasTurnedAway(why string) {
	for head := range c.turnedAway.Range {
		if strings.Contains(fmt.Sprint(head), why) {
			return
		}
	}
	c.t.Errorf("no request was told %q", why)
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
		"results with ids": (*capped).resultsWithIDs, "resources": (*capped).resources, "reports": (*capped).reports, "counts": (*capped).counts,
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
	c.wasTurnedAway("256 MiB in all")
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

func (c *capped) results() {
	for _, form := range []string{"json", "chunked", "sse"} {
		c.flood(form+", over", "over the limit of 64 MiB", 0, c.calls("up__echo", "", reply(form, maxResult+margin)))
		c.flood(form, ran, maxResult-margin, c.calls("up__echo", "", reply(form, maxResult-margin)))
	}
	c.flood("from a child, over", "over the limit of 64 MiB", 0, c.calls("child__echo", "", reply("line", maxResult+margin)))
	c.flood("from a child", ran, maxResult-margin, c.calls("child__echo", "", reply("line", maxResult-margin)))
}

func (c *capped) resultsWithIDs() {
	for _, what := range []string{"with ids", "repeated"} {
		c.flood(what, ran, maxResult-margin, c.calls("up__echo", fmt.Sprintf(`%q:"call-#"`, wire.CallIDKey), reply("json", maxResult-margin)))
	}
}

func (c *capped) resources() {
	ask := func(method, params string) func(int) bulk {
		return func(n int) bulk {
			return bulk{"/mcp", c.agents[n%4], []string{fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, n, method, params)}}
		}
	}
	c.flood("over", "over the limit of 64 MiB", 0, ask("resources/read", fmt.Sprintf(`"uri":"bulk://sse-%d"`, maxResult+margin)))
	c.flood("under", ran, maxResult-margin, ask("resources/read", fmt.Sprintf(`"uri":"bulk://sse-%d"`, maxResult-margin)))
	// A list has 10 s, so those whose turn comes later are told that.
	lists := c.flood("lists", `^200 .*("description":"word|no whole list within)`, 0, ask("resources/list", ""))
	if !slices.ContainsFunc(lists[:], func(a answer) bool { return a.size > listEntries*4<<10 }) {
		c.t.Error("no list was whole")
	}
}

func (c *capped) reports() {
	admin, ctx := client.New(c.url, c.token), c.t.Context()
	runner := client.New(c.url, st.Must(admin.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Runner: "r"}}))(c.t).Token)
	var leases []string
	for n := range c.agents {
		st.Must(admin.CreateTask(ctx, wire.NewTask{Agent: fmt.Sprint("a", n), Project: "PU", Title: "Report"}))(c.t)
		leases = append(leases, st.Must(runner.Lease(ctx, wire.LeaseRequest{Harnesses: []string{"builtin"}, Seconds: 50}))(c.t).Token)
	}
	report := func(parts ...string) func(int) bulk {
		return func(n int) bulk { return bulk{"/runner/events", leases[n%4], parts} }
	}
	const start, end = `{"events":[{"number":1,"kind":"model","text":"`, `"}]}`
	c.flood("over", "^422 .*32 MiB", 0, report(start, textOf(32<<20), end))
	c.flood("under", "^200 ", 0, report(start, textOf(32<<20-margin), end))
	c.flood("nothing but events", "^422 .*10000 events", 0, report(`{"events":[`, strings.Repeat("{},", 10<<20), "{}]}"))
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

// counts has one agent pass the limits on calls in flight and on pending holds.
func (c *capped) counts() {
	var calls sync.WaitGroup
	for n := range 2 * 64 {
		calls.Go(func() {
			st.Mentions(c.t, c.send(c.calls("up__echo", "", reply("slow", margin))(4*n)).head, `"text":"word`)
		})
	}
	calls.Wait()
	c.wasTurnedAway("at most 64 calls")
	hold := c.calls("up__write", "", `"a":1`)
	for n := range holds.MaxPending {
		st.Mentions(c.t, c.send(hold(4*n)).head, "held for approval")
	}
	c.flood("one hold too many", "at most 1000", 0, func(n int) bulk { return hold(4 * (holds.MaxPending + n)) })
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

// together has requests, results, prompts and stored things at their limits at the same time.
func (c *capped) together() {
	c.send(c.calls("up__echo", "", longText(input.MaxArgs-margin)...)(0))
	last := st.Must(client.New(c.url, c.token).Entries(c.t.Context(), wire.LedgerFilter{Kind: "tool"}, 1))(c.t)
	kinds := []func(int) bulk{
		c.calls("up__echo", "", append(longText(input.MaxArgs-1<<20), ",", manyValues(99_990))...),
		c.calls("up__echo", "", reply("sse", maxResult-margin)),
		c.prompts(textOf(32<<20 - margin)),
		c.calls("child__echo", "", reply("line", maxResult-margin)),
		c.api("/ledger/" + last[0].ID),
	}
	c.flood("mixed", ran+`|^200 \{"id":"`+last[0].ID, 0, func(n int) bulk { return kinds[n%len(kinds)](n) })
}
