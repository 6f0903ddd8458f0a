package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

func sampleRoster(revision int) *roster.Snapshot {
	return roster.NewSnapshot(int64(revision), &roster.Roster{
		Team: roster.Team{
			Connections: []roster.Connection{{
				ID: "tracker", Scope: []roster.Template{"{repo}"}, Tools: map[string]roster.Tool{"get": {Policy: roster.PolicyRead}},
			}},
			Agents: []roster.Agent{{ID: "analyst", Connections: []string{"tracker"}}},
			Engagements: []roster.Engagement{{
				Agent: "analyst", Project: "PU", Supervisor: "lead", CallsPerMinute: new(1000 * revision),
				Connections: map[string]roster.Grant{"tracker": {Scope: []string{"acme/app"}}},
			}},
		},
		Reviews: map[string]map[string]roster.Review{"tracker": {"get": {Digest: "d1", Status: roster.Accepted}}},
	})
}

func sample(t rapid.TB, args string) *input.Input {
	t.Helper()
	parsed, err := input.ParseArgs([]byte(args))
	if err != nil {
		t.Fatal(err)
	}
	facts := input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: "tracker", Tool: "get", Args: parsed}
	return new(input.Builder).Build(sampleRoster(1), input.Caller{Agent: "analyst", Project: "PU"}, facts, time.Date(2027, 1, 1, 23, 30, 0, 0, time.UTC))
}

func BenchmarkDecide(b *testing.B) {
	siteRules := func(n int, condition string) (rules string) {
		rules = "package remit.site\n"
		for i := range n {
			rules += fmt.Sprintf("\nrefuse contains {\"rule\": \"site.r%d\", \"reason\": \"no\"} if {\ninput.kind == \"tool\"\n"+condition+"\n}\n", i, i)
		}
		return rules
	}
	const small = `{"repo":"acme/app","text":"the pump shall stop"}`
	for _, c := range []struct{ name, site, args string }{
		{"stock", "", small},
		{"10,000 values that a rule reads", siteRules(1, `count(input.args.rows) == %d`), `{"repo":"acme/app","rows":[{"a":1}` + strings.Repeat(`,{"a":1}`, 4998) + `]}`},
		{"200 rules that name a tool, five of them this one", siteRules(195, `input.tool == "tracker__other%d"`) +
			strings.ReplaceAll(siteRules(5, `input.tool == "tracker__get"; contains(input.args.text, "word%d")`), "refuse", "hold")[len("package remit.site"):], small},
		{"200 rules on every call", siteRules(200, `contains(input.args.text, "word%d")`), small},
	} {
		b.Run(c.name, func(b *testing.B) {
			bundle, in := mustLoad(b), sample(b, c.args)
			if c.site != "" {
				bundle = mustLoad(b, "site/rules.rego", c.site)
			}
			b.ReportAllocs()
			for b.Loop() {
				if d := bundle.Decide(b.Context(), in); d.Effect != policy.Allow {
					b.Fatal(d)
				}
			}
		})
	}
}

func BenchmarkDecideInATask(b *testing.B) {
	bundle := mustLoad(b)
	facts := input.Facts{
		Kind: input.KindTool, Origin: input.FromConnection, Connection: "tracker", Tool: "get",
		Args: sample(b, `{"repo":"acme/app","text":"the pump shall stop"}`).Args,
		Work: &input.Work{Mode: "work", Open: true, Agent: "analyst", Project: "PU", CreatedBy: "lead", Origin: "api"},
	}
	in := new(input.Builder).Build(sampleRoster(1), input.Caller{Agent: "analyst", Project: "PU", Task: "t1", Run: "r1"}, facts, time.Time{})
	b.ReportAllocs()
	for b.Loop() {
		if d := bundle.Decide(b.Context(), in); d.Effect != policy.Allow {
			b.Fatal(d)
		}
	}
}

// touching returns a call that reads n items or changes their fields. One agent made them all or, for "", people did.
func touching(access input.Access, n int, maker string) *input.Input {
	team := roster.NewSnapshot(1, &roster.Roster{Team: roster.Team{
		Polarion:    &roster.Polarion{},
		Skills:      []roster.Skill{{ID: "requirements", Approved: true, Tools: []string{"create_work_item"}}},
		Agents:      []roster.Agent{{ID: "analyst", Skills: []string{"requirements"}, Polarion: &roster.BotUser{User: "bot-analyst"}}},
		Engagements: []roster.Engagement{{Agent: "analyst", Project: "PU", Supervisor: "lead"}},
	}})
	facts := input.Facts{Kind: input.KindTool, Origin: input.FromBuiltin, Tool: "update_fields", Polarion: &input.Polarion{}}
	fields := []string{"title", "description"}
	if access == input.Read {
		facts.Tool, fields = "read_work_item", nil
	}
	for i := range n {
		facts.Polarion.Targets = append(facts.Polarion.Targets, input.Target{
			Access: access, Kind: input.Item, Project: "PU", ID: fmt.Sprint("PU-", i+1), Type: "requirement",
			Maker: maker, Intact: maker != "", Fields: fields,
		})
	}
	return input.Build(team, input.Caller{Agent: "analyst", Project: "PU"}, facts, time.Time{})
}

func BenchmarkDecideInPolarion(b *testing.B) {
	for _, c := range []struct {
		name string
		in   *input.Input
		want policy.Effect
	}{
		{"1 read", touching(input.Read, 1, ""), policy.Allow},
		{"200 reads", touching(input.Read, 200, ""), policy.Allow},
		{"1 own item", touching(input.SetFields, 1, "analyst"), policy.Allow},
		{"200 own items", touching(input.SetFields, 200, "analyst"), policy.Allow},
		{"200 people's items", touching(input.SetFields, 200, ""), policy.Hold},
		{"2,000 people's items", touching(input.SetFields, 2000, ""), policy.Hold},
	} {
		b.Run(c.name, func(b *testing.B) {
			bundle := mustLoad(b)
			b.ReportAllocs()
			for b.Loop() {
				if d := bundle.Decide(b.Context(), c.in); d.Effect != c.want {
					b.Fatal(d)
				}
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	stock, err := policy.Stock()
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := policy.Load(stock.Files); err != nil {
			b.Fatal(err)
		}
	}
}
