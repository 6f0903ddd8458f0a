package main

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"remit/gateway/mcpwire"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
)

var ledgerRows = flag.Int("ledger-rows", 1_000_000, "how many rows the large gateway's ledger has before it is timed")

// A loaded is the real binary with default settings, and an agent that calls up__echo through it.
type loaded struct {
	*served
	name      string
	policy    string // a folder
	agent     string // its token
	form      string // of the results
	stateless bool

	perCall []float64 // the gateway's CPU in µs, for each round
}

// BenchmarkCallCost sets gateways that differ in one way against a plain one. They take
// turns with 32 callers, so that a machine that drifts slows all alike.
func BenchmarkCallCost(b *testing.B) {
	overHTTP := "url: " + startBulkServer(b) + "/mcp"
	gateways := []*loaded{
		startLoaded(b, loaded{name: "plain"}, overHTTP),
		startLoaded(b, loaded{name: "2026-07-28", stateless: true}, overHTTP),
		startLoaded(b, loaded{name: "SSE", form: "sse"}, overHTTP),
		startLoaded(b, loaded{name: "stdio"}, bulkCommand(b)),
		startLoaded(b, loaded{name: "10-rules-on-all", policy: siteWith(b, 10, readsText)}, overHTTP),
		startLoaded(b, loaded{name: "200-rules-on-all", policy: siteWith(b, 200, readsText)}, overHTTP),
		startLarge(b),
	}
	for b.Loop() {
		for range 21 { // a single round can be off by a third
			for _, turn := range rand.Perm(len(gateways)) {
				gateways[turn].takeTurn()
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, g := range gateways {
		fmt.Printf("%-18s %4.0f µs of CPU a call, %.2f times the first; at most %3d MB resident\n",
			g.name, middle(g.perCall), middle(g.perCall)/middle(gateways[0].perCall), g.resident("VmHWM"))
	}
}

func (g *loaded) takeTurn() {
	const calls = 10_000
	g.call(calls / 10)
	before := g.cpu()
	g.call(calls)
	g.perCall = append(g.perCall, float64((g.cpu()-before).Microseconds())/calls)
}

// BenchmarkLargeGateway times a start, and then watches memory under 32 callers for a minute a round.
//
//	go test ./cmd/remit -run '^$' -bench LargeGateway -benchtime 10x -timeout 30m
func BenchmarkLargeGateway(b *testing.B) {
	g := startLarge(b)
	var starts, firstCalls []float64
	for range 5 {
		st.Must(0, g.Process.Signal(syscall.SIGTERM))(b)
		<-g.ended
		began := time.Now()
		g.serve()
		st.Eventually(b, "all its connections are open", func() bool { return fetch(b, g.url+"/healthz") == "ok\n" })
		ready := time.Now()
		g.call(1) // which counts the agent's last minute of calls, for its rate
		starts, firstCalls = append(starts, ready.Sub(began).Seconds()*1000), append(firstCalls, time.Since(ready).Seconds()*1000)
	}
	for calls := 0; b.Loop(); fmt.Printf("after %d calls: %d MB resident\n", calls, g.resident("VmRSS")) {
		for began := time.Now(); time.Since(began) < time.Minute; calls += 10_000 {
			g.call(10_000)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(middle(starts), "ms/start")
	b.ReportMetric(middle(firstCalls), "ms/first-call")
	b.ReportMetric(float64(g.resident("VmHWM")), "MB-at-most")
}

func middle(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func readsText(n int) string { return fmt.Sprintf(`contains(input.args.text, "word%d")`, n) }

// siteWith returns a folder with the stock bundle, and site rules that hold and refuse in turn.
func siteWith(b *testing.B, rules int, condition func(n int) string) string {
	dir := filepath.Join(b.TempDir(), "policy")
	(&served{t: b}).remit("policy", "init", dir)
	text := []byte("package remit.site\n")
	for n := range rules {
		text = fmt.Appendf(text, "\n%s contains {\"rule\": \"site.r%d\", \"reason\": \"no\"} if {\ninput.kind == \"tool\"\n%s\n}\n", []string{"hold", "refuse"}[n%2], n, condition(n))
	}
	writeFile(b, filepath.Join(dir, "site", "many.rego"), string(text))
	return dir
}

// startLarge has 1,000 agents, 50 connections of 200 tools, a long ledger, and 200
// site rules that each name a tool. Five of them name the one that is called.
func startLarge(b *testing.B) *loaded {
	var tools, terms []string
	for n := range 198 {
		tools, terms = append(tools, st.ToolTaking(fmt.Sprint("tool", n), "")), append(terms, fmt.Sprintf("tool%d: read", n))
	}
	reach := "url: " + startBulkServer(b, tools...) + "/mcp"
	g := startLoaded(b, loaded{name: "large", policy: siteWith(b, 200, func(n int) string {
		if n < 5 {
			return `input.tool == "up__echo"; ` + readsText(n)
		}
		return fmt.Sprintf(`input.tool == "c%d__tool%d"; %s`, n%49, n-5, readsText(n))
	})}, reach)
	team, ids := "connections:\n", []string{}
	for n := range 49 {
		ids = append(ids, fmt.Sprint("c", n))
		team += fmt.Sprintf("- {id: c%d, %s, tools: {echo: read, write: approve, %s}}\n", n, reach, strings.Join(terms, ", "))
	}
	var agents, engagements strings.Builder
	for n := range 999 {
		fmt.Fprintf(&agents, "- {id: a%d, connections: [c%d]}\n", n, n%49)
		fmt.Fprintf(&engagements, "- {agent: a%d, project: PU, supervisor: admin, connections: {c%d: {}}}\n", n, n%49)
	}
	g.apply(team+"agents:\n"+agents.String()+"engagements:\n"+engagements.String(), ids...)
	g.call(*ledgerRows / 2) // each is a decision and an outcome
	g.kill()
	g.serve() // so that its peak is not that of applying the team
	return g
}

func startLoaded(b *testing.B, g loaded, reach string) *loaded {
	g.served = &served{t: b, data: b.TempDir()}
	g.serve()
	g.agent = g.apply(`
connections: [{id: up, `+reach+`, scope: ["{repo}"], tools: {echo: read}}]
agents: [{id: analyst, connections: [up]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, calls_per_minute: 10000000, connections: {up: {scope: [acme/app]}}}]`, "up")
	return &g
}

func (g *loaded) serve() {
	args := []string{"serve", "--data", g.data, "--listen", "127.0.0.1:0", "--allow-commands"}
	if g.policy != "" {
		args = append(args, "--policy", g.policy)
	}
	g.process = start(g.t, g.command(args...))
	g.url = "http://" + g.await(g.t, listening)
	g.token = strings.TrimSpace(readFile(g.t, filepath.Join(g.data, server.AdminTokenFile)))
}

var (
	callers    = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}
	callNumber atomic.Int64
)

// call makes that many calls, no two alike, from 32 callers. Each carries 200 bytes of text both ways.
func (g *loaded) call(calls int) {
	header, meta := http.Header{"Authorization": {"Bearer " + g.agent}, "Content-Type": {"application/json"}}, ""
	header.Set("Accept", "application/json, text/event-stream")
	if header.Set(mcpwire.HeaderVersion, "2025-11-25"); g.stateless {
		header.Set(mcpwire.HeaderVersion, mcpwire.Stateless)
		header.Set(mcpwire.HeaderMethod, "tools/call")
		header.Set(mcpwire.HeaderName, "up__echo")
		meta = fmt.Sprintf(`"_meta":{%q:%q,%q:{}},`, mcpwire.MetaVersion, mcpwire.Stateless, mcpwire.MetaCapabilities)
	}
	last := callNumber.Load() + int64(calls)
	var all sync.WaitGroup
	for range 32 {
		all.Go(func() {
			for n := callNumber.Add(1); n <= last && !g.t.Failed(); n = callNumber.Add(1) {
				g.post(header, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{%s"name":"up__echo","arguments":{%s,"repo":"acme/app","text":"%08[1]d%[4]s"}}}`,
					n, meta, reply(cmp.Or(g.form, "json"), 192), textOf(192)))
			}
		})
	}
	if all.Wait(); g.t.Failed() {
		g.t.FailNow()
	}
}

func (g *loaded) post(header http.Header, body []byte) {
	req, _ := http.NewRequest(http.MethodPost, g.url+"/mcp", bytes.NewReader(body))
	req.Header = header
	resp, err := callers.Do(req)
	if err == nil {
		defer resp.Body.Close()
		body, err = io.ReadAll(resp.Body)
	}
	if err != nil || !bytes.Contains(body, []byte(`"content":[{"type":"text","text":"`+textOf(192))) {
		g.t.Errorf("%s: %v: %.300s", g.name, err, body)
	}
}

// cpu returns the process's user and system time, without its children's.
func (g *loaded) cpu() (used time.Duration) {
	_, stat, _ := strings.Cut(readFile(g.t, fmt.Sprintf("/proc/%d/stat", g.Process.Pid)), ") ")
	for _, ticks := range strings.Fields(stat)[11:13] {
		used += time.Duration(st.Must(strconv.Atoi(ticks))(g.t)) * 10 * time.Millisecond
	}
	return used
}

func (g *loaded) resident(measure string) (megabytes int) {
	kB := regexp.MustCompile(measure + `:\s+(\d+)`).FindStringSubmatch(readFile(g.t, fmt.Sprintf("/proc/%d/status", g.Process.Pid)))[1]
	return st.Must(strconv.Atoi(kB))(g.t) * 1024 / 1e6
}
