package mcp_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// taking returns a rig whose tool up__work takes a value of some shape, and gives that result.
// Its connection has a secret, so results are searched for it.
func taking(b *testing.B, s st.Shape, policy, result string) *st.Rig {
	g := st.Start(b, server.Options{})
	st.Must(g.Admin.SetSecret(b.Context(), "up", "ghp_0123456789abcdefghij"))(b)
	r := g.Rig(b, "up", st.RigOptions{
		Tools:      []string{st.ToolTaking("work", `"properties":{"n":{"type":"integer"},"value":`+s.Schema+`}`)},
		Connection: "secret: up, tools: {work: " + policy + "}",
	})
	r.Upstream.Handle("work", func(*upstreamtest.Request) string { return result })
	return r
}

// BenchmarkCrowd has 32 callers make small calls, which share their syncs.
func BenchmarkCrowd(b *testing.B) {
	r := st.Start(b, server.Options{}).Rig(b, "up", st.RigOptions{
		Tools:      []string{st.ToolTaking("work", `"properties":{"repo":{"type":"string"},"text":{"type":"string"}}`)},
		Connection: `scope: ["{repo}"], tools: {work: read}`,
	})
	r.Gateway.Apply(fmt.Sprintf(`engagements: [{agent: %s, project: P, supervisor: admin, calls_per_minute: 10000000, connections: {up: {scope: [acme/app]}}}]`, r.ID))
	text := strings.Repeat("word ", 40)
	r.Upstream.Handle("work", func(*upstreamtest.Request) string { return upstreamtest.Text(text) })
	message := st.CallMessage("up__work", `{"repo":"acme/app","text":"`+text+`"}`)
	b.SetParallelism(max(32/runtime.GOMAXPROCS(0), 1))
	b.ResetTimer()
	b.RunParallel(func(calls *testing.PB) {
		for calls.Next() {
			if reply, err := r.Send(b.Context(), message); err != nil || reply.Text() != text {
				b.Errorf("got %v, %v", reply, err)
				return
			}
		}
	})
}

func BenchmarkArguments(b *testing.B) {
	st.EachShape(b, st.Shapes, func(b *testing.B, s st.Shape, value string) {
		r := taking(b, s, "read", upstreamtest.Text("done"))
		message := st.CallMessage("up__work", `{"value":`+value+`,"remit_reason":"It is my task."}`)
		r.Gateway.Cost(b, func() { st.Same(b, "the result", r.Post(message).Text(), "done") })
	})
}

func BenchmarkResult(b *testing.B) {
	st.EachShape(b, st.Shapes, func(b *testing.B, s st.Shape, value string) {
		result := `{"content":[],"structuredContent":{"value":` + value + `}}`
		r := taking(b, s, "read", result)
		r.Gateway.Cost(b, func() {
			st.Same(b, "the result is whole", strings.HasSuffix(r.Call("up__work", `{}`).Body, result+"}"), true)
		})
	})
}

// BenchmarkHeldCall has a call held, shown to a person and approved, and then asks for its result.
func BenchmarkHeldCall(b *testing.B) {
	st.EachShape(b, st.Shapes, func(b *testing.B, s st.Shape, value string) {
		r, n := taking(b, s, "approve", upstreamtest.Text("done")), 0
		admin := r.Gateway.Admin
		r.Gateway.Cost(b, func() {
			n++
			id := r.Hold("up__work", fmt.Sprintf(`{"n":%d,"value":%s}`, n, value))
			st.Must(admin.Approve(b.Context(), id, wire.Approve{Digest: st.Must(admin.Held(b.Context(), id))(b).Digest}))(b)
			st.Mentions(b, r.Expect("ran", "check_held_call", fmt.Sprintf(`{"id":%q}`, id)).Body, `"text":"done"`)
		})
	})
}

func BenchmarkToolList(b *testing.B) {
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	for _, scale := range st.Scales {
		b.Run(scale.Name, func(b *testing.B) {
			c := st.StartCompany(b, scale)
			for _, agent := range []struct {
				id    string
				tools int
			}{{"a0", c.Tools}, {"everywhere", c.Connections * c.Tools}} {
				b.Run(fmt.Sprintf("%d of %d", agent.tools, c.Connections*c.Tools), func(b *testing.B) {
					a := c.Agent(agent.id, "P")
					c.Cost(b, func() { st.Same(b, "the tools", strings.Count(a.Post(list).Body, "__tool"), agent.tools) })
				})
			}
		})
	}
}

// BenchmarkContent lists 10 and 1,000 resources and prompts, and reads one that has as many parts of 1 KB.
func BenchmarkContent(b *testing.B) {
	library := upstreamtest.NewLibrary(b, "up", false, shelved...)
	r := st.Start(b, server.Options{}).Rig(b, "up", st.RigOptions{Reach: "url: " + library.URL, Connection: "tools: {}", Grant: specs})
	for _, c := range []struct{ method, about, params, key, entry string }{
		{"resources/list", "", "", "resources", `{"name":"Spec","uri":"file:///specs/%d.md"}`},
		{"prompts/list", "", "", "prompts", `{"name":"review_%d"}`},
		{"resources/read", "file:///specs/a.md", `"uri":"file:///specs/a.md"`, "contents", `{"uri":"file:///specs/a.md","_meta":{"n":%d},"text":TEXT}`},
		{"prompts/get", "review_code", `"name":"up__review_code"`, "messages", `{"role":"user","_meta":{"n":%d},"content":{"type":"text","text":TEXT}}`},
	} {
		for _, count := range []int{10, 1000} {
			b.Run(fmt.Sprint(c.method, "/", count), func(b *testing.B) {
				entries := make([]string, count)
				for n := range entries {
					entries[n] = strings.Replace(fmt.Sprintf(c.entry, n), "TEXT", st.Texts[n%len(st.Texts)].Of(1000), 1)
				}
				library.Answer(strings.TrimSpace(c.method+" "+c.about), fmt.Sprintf(`"result":{%q:[%s]}`, c.key, strings.Join(entries, ",")))
				a, request := r.Speak(legacy, "1", c.method, "", c.params, "")
				r.Gateway.Cost(b, func() {
					st.Same(b, "the entries", strings.Count(a.Post(request).Body, c.entry[:len(`{"name":`)]), count)
				})
			})
		}
	}
}
