package past_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/past"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/store"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives others
	_ = flag.Set("rapid.checks", "25")
	m.Run()
}

var monday = time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A rig is a memory of a real ledger.
type rig struct {
	*past.Memory
	store  *store.Store
	ledger *ledger.Ledger
}

func start(t testing.TB) *rig {
	s := must(store.Open(store.Options{Dir: t.TempDir(), MinFree: 1}))
	l := must(ledger.Open(s, ledger.Options{Timeout: time.Minute}))
	t.Cleanup(func() { _, _ = l.Close(), s.Close() })
	return &rig{past.New(s), s, l}
}

func (r *rig) record(c *past.Call, effect policy.Effect) {
	d := &ledger.Decision{Time: c.Time, Kind: string(c.Kind), Actor: c.Agent, Project: c.Project, Task: c.Task, Name: c.Name, Effect: effect}
	if c.Kind == input.KindWeb {
		d.Targets = []string{plain.Shorten("https://"+c.Source+":8443/a/page", 256)}
	} else {
		d.Connection = c.Source
	}
	r.ledger.Post(ledger.Entry{Record: ledger.Record{Decision: d}})
}

// allow takes a call through the steps that the gateway does.
func (r *rig) allow(c *past.Call) {
	_, ticket, _ := r.Take(c, input.WholePast)
	r.record(c, policy.Allow)
	r.Add(c, ticket)
}

// restart leaves only the ledger.
func (r *rig) restart() {
	if err := r.ledger.Flush(); err != nil {
		panic(err)
	}
	r.Forget()
}

// expected works a call's past out from all the allowed calls before it.
func expected(allowed []past.Call, c *past.Call) *input.Past {
	want, tools := input.NoPast(), map[string]input.ToolCalls{}
	for _, e := range allowed {
		within := func(span, step time.Duration) bool {
			return e.Agent == c.Agent && c.Time.Truncate(step).Sub(e.Time.Truncate(step)) <= span
		}
		inTask, inHour := e.Task == c.Task && (c.Task != "" || within(24*time.Hour, time.Hour)), within(time.Hour, time.Minute)
		if calls := tools[e.Name]; e.Kind == input.KindTool && (inTask || inHour) {
			one := map[bool]int{true: 1}
			tools[e.Name] = input.ToolCalls{Name: e.Name, Task: calls.Task + one[inTask], Hour: calls.Hour + one[inHour]}
		}
		switch {
		case !inTask:
		case e.Kind == input.KindWeb:
			want.Read.Web, want.Websites.Hosts = true, append(want.Websites.Hosts, e.Source)
		case e.Kind == input.KindGit:
			want.Read.Git = true
		case e.Kind != input.KindTool:
			want.Read.Connections = append(want.Read.Connections, e.Source)
		case e.Name == "comment":
			want.Read.Polarion = true
		case e.Name != "ask_human":
			want.Read.Connections = append(want.Read.Connections, e.Name[:1])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		want.Tools = append(want.Tools, tools[name])
	}
	want.SameTool = &input.Calls{Task: tools[c.Name].Task, Hour: tools[c.Name].Hour}
	for _, names := range []*[]string{&want.Read.Connections, &want.Websites.Hosts} {
		*names = slices.Compact(slices.Sorted(slices.Values(*names)))
	}
	return want
}

func TestThePastIsTheAllowedCallsWhetherRememberedOrReadAgain(t *testing.T) {
	r, projects := start(t), 0
	calls := []past.Call{
		{Kind: input.KindTool, Name: "a__get"}, {Kind: input.KindTool, Name: "a__put"}, {Kind: input.KindTool, Name: "b__get"},
		{Kind: input.KindTool, Name: "comment"}, {Kind: input.KindTool, Name: "ask_human"}, {Kind: input.KindGit, Name: "fetch"},
		{Kind: input.KindWeb, Name: "GET", Source: "a.example"}, {Kind: input.KindWeb, Name: "GET", Source: "b.example"},
		{Kind: input.KindResource, Name: "resources/read", Source: "c"}, {Kind: input.KindPrompt, Name: "prompts/get", Source: "d"},
	}
	pauses := []time.Duration{time.Second, 59 * time.Second, 30 * time.Minute, time.Hour, 23 * time.Hour}
	now := monday
	rapid.Check(t, func(t *rapid.T) {
		var allowed []past.Call
		projects++
		call := func(t *rapid.T) {
			c := rapid.SampledFrom(calls).Draw(t, "call")
			c.Agent, c.Task = rapid.SampledFrom([]string{"one", "two"}).Draw(t, "agent"), rapid.SampledFrom([]string{"", "T-1", "T-2"}).Draw(t, "task")
			c.Project, c.Time = fmt.Sprint("P", projects), now
			if err := r.ledger.Flush(); err != nil {
				t.Fatal(err)
			}
			got, ticket, err := r.Take(&c, input.WholePast)
			if difference := cmp.Diff(expected(allowed, &c), got, cmpopts.EquateEmpty()); err != nil || difference != "" {
				t.Fatalf("%v (-want +got):\n%s", err, difference)
			}
			effect := rapid.SampledFrom([]policy.Effect{policy.Allow, policy.Allow, policy.Hold, policy.Refuse}).Draw(t, "effect")
			if r.record(&c, effect); effect != policy.Allow {
				ticket.GiveBack(&c)
				return
			}
			r.Add(&c, ticket)
			allowed = append(allowed, c)
		}
		t.Repeat(map[string]func(*rapid.T){
			"call": call, "call again": call,
			"wait":    func(t *rapid.T) { now = now.Add(rapid.SampledFrom(pauses).Draw(t, "pause")) },
			"restart": func(*rapid.T) { r.restart() },
		})
	})
}

func page(host string) *past.Call {
	return &past.Call{Agent: "one", Project: "P", Time: monday, Kind: input.KindWeb, Name: "GET", Source: host}
}

func TestAListOfWebsitesSaysWhenItIsIncomplete(t *testing.T) {
	r := start(t)
	listed := func(task string, hosts int, more bool) {
		t.Helper()
		c := page("")
		c.Task = task
		if got := must(r.Look(c, input.PastWebsites)).Websites; len(got.Hosts) != hosts || got.More != more {
			t.Fatalf("got %d hosts and more: %v, want %d and %v", len(got.Hosts), got.More, hosts, more)
		}
	}
	for i := range input.MaxWebsites + 1 {
		listed("", i, false)
		r.allow(page(fmt.Sprint(i, ".example")))
	}
	listed("", input.MaxWebsites, true)
	long := page(strings.Repeat("a.", 124) + "test")
	long.Task = "T-1"
	r.allow(long)
	r.restart()
	listed("", input.MaxWebsites, true)
	listed("T-1", 0, true) // the ledger has only the start of its name
}

func TestACallIsNotMissedByAShareThatWasReadJustBeforeItsRecord(t *testing.T) {
	r, c := start(t), page("a.example")
	_, ticket, _ := r.Take(c, input.PastRead)
	r.restart()
	before := must(r.Look(c, input.PastRead))
	r.record(c, policy.Allow)
	r.Add(c, ticket)
	if after := must(r.Look(c, input.PastRead)); before.Read.Web || !after.Read.Web {
		t.Fatalf("it had read the web: %v before its record, and %v after", before.Read.Web, after.Read.Web)
	}
}

func TestAClockThatIsSetBackForgetsNothingAndKeepsNothingForLong(t *testing.T) {
	r, c := start(t), &past.Call{Agent: "one", Project: "P", Time: monday, Kind: input.KindTool, Name: "a__get"}
	r.allow(c)
	for _, step := range []struct {
		by   time.Duration
		want int
	}{{-1000 * time.Hour, 1}, {61 * time.Minute, 0}} {
		if c.Time = c.Time.Add(step.by); must(r.Look(c, input.PastSameTool)).SameTool.Hour != step.want {
			t.Fatalf("after moving by %s the count is not %d", step.by, step.want)
		}
	}
}

func TestAPastThatCannotBeReadIsAnErrorUntilItCan(t *testing.T) {
	r, c := start(t), page("a.example")
	r.allow(c)
	r.restart()
	rename := func(from, to string) {
		if err := r.store.Write(func(tx *store.Tx) error {
			_, err := tx.SQL.Exec("ALTER TABLE " + from + " RENAME TO " + to)
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	rename("ledger", "away")
	if seen, err := r.Look(c, input.PastRead); err == nil {
		t.Fatalf("got %+v", seen.Read)
	}
	if rename("away", "ledger"); !must(r.Look(c, input.PastRead)).Read.Web {
		t.Fatal("the page was forgotten")
	}
}

// busy returns a task that has called 200 tools, so many times in all.
func busy(b *testing.B, calls int) (*rig, *past.Call) {
	r, c := start(b), &past.Call{Agent: "one", Project: "P", Task: "T-1", Time: monday, Kind: input.KindTool}
	for i := range calls {
		c.Name = fmt.Sprint("tracker__tool_", i%200)
		r.record(c, policy.Allow)
	}
	r.restart()
	return r, c
}

// BenchmarkACall is what looking back adds to a call before it is judged and stored.
func BenchmarkACall(b *testing.B) {
	r, c := busy(b, 200)
	for name, parts := range map[string]input.PastParts{
		"no part": 0, "read and websites": input.PastRead | input.PastWebsites, "same_tool": input.PastSameTool, "tools": input.PastTools,
	} {
		b.Run(name, func(b *testing.B) {
			for b.ReportAllocs(); b.Loop(); {
				seen, ticket, _ := r.Take(c, parts)
				policy.Value(&input.Input{Past: seen})
				r.Add(c, ticket)
			}
		})
	}
}

func BenchmarkReadingATaskOf10000Calls(b *testing.B) {
	r, c := busy(b, 10_000)
	for b.Loop() {
		r.Forget()
		must(r.Look(c, input.PastRead))
	}
}
