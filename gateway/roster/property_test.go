package roster_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"remit/gateway/roster"
)

// TestMain fixes the seed, so that runs agree. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// awkwardIDs are few, so that teams overlap, and YAML would take most for something else.
var awkwardIDs = []string{"a", "007", "no", "null", "1e3"}

var (
	text = rapid.OneOf(
		rapid.String(),
		rapid.StringOf(rapid.RuneFrom([]rune("a \n\t\r#:-,'\"\\{[*&!|>%~\u0085\u2028\ufeff"))),
		rapid.SampledFrom([]string{"<<", "~", "null", "Yes", "0x1F", "2026-01-02", "---", "a\nb\n"}),
	)
	pattern  = rapid.SampledFrom([]string{"*", "**", "acme/*", "007", "a, b", "[x]", "!main"})
	toolName = rapid.SampledFrom([]string{"get", "a.b", "policy", "<<", "null", "42"})
	template = rapid.SampledFrom([]roster.Template{"{repo}", "{owner}/{repo}"})
	amount   = rapid.Map(rapid.Int64Min(0), func(n int64) roster.USD { return roster.USD(n) })
)

// listOf gives nil or a list of at least least items.
func listOf[T any](t *rapid.T, item *rapid.Generator[T], least int) []T {
	return rapid.OneOf(rapid.Just[[]T](nil), rapid.SliceOfN(item, least, 3)).Draw(t, "list")
}

func subset(t *rapid.T, ids []string) []string {
	var chosen []string
	for _, id := range ids {
		if rapid.Bool().Draw(t, id) {
			chosen = append(chosen, id)
		}
	}
	return chosen
}

func drawTool(t *rapid.T) roster.Tool {
	return roster.Tool{
		Policy: rapid.SampledFrom([]string{"read", "approve", "block"}).Draw(t, "policy"),
		Scope:  listOf(t, template, 0),
		Branch: listOf(t, rapid.Just[roster.Argument]("branch"), 1),
		Always: rapid.Ptr(rapid.Bool(), true).Draw(t, "always"),
	}
}

func drawConnection(t *rapid.T, id string) roster.Connection {
	return roster.Connection{
		ID:       id,
		Command:  append([]string{"server"}, listOf(t, text, 1)...),
		Env:      map[string]string{"NO": text.Draw(t, "env")},
		Scope:    listOf(t, template, 1),
		Branches: listOf(t, pattern, 0),
		Tools:    rapid.MapOfN(toolName, rapid.Custom(drawTool), 1, 4).Draw(t, "tools"),
	}
}

func drawEngagement(t *rapid.T, agent string, connections []string) roster.Engagement {
	e := roster.Engagement{
		Agent: agent, Project: "P", Supervisor: roster.Admin,
		Budget:         amount.Draw(t, "budget"),
		CallsPerMinute: rapid.Ptr(rapid.IntMin(0), true).Draw(t, "calls"),
		Connections:    map[string]roster.Grant{},
	}
	for _, id := range subset(t, connections) {
		e.Connections[id] = roster.Grant{Scope: listOf(t, pattern, 1)}
	}
	return e
}

func drawTeam(t *rapid.T) roster.Team {
	var team roster.Team
	skills, connections := subset(t, awkwardIDs), subset(t, awkwardIDs)
	for _, id := range skills {
		team.Skills = append(team.Skills, roster.Skill{ID: id, Approved: rapid.Bool().Draw(t, "approved"), Instructions: text.Draw(t, "instructions")})
	}
	for _, id := range connections {
		team.Connections = append(team.Connections, drawConnection(t, id))
	}
	for _, id := range subset(t, awkwardIDs) {
		team.Agents = append(team.Agents, roster.Agent{ID: id, Role: text.Draw(t, "role"), Skills: subset(t, skills), Connections: subset(t, connections)})
		team.Engagements = append(team.Engagements, drawEngagement(t, id, connections))
	}
	return team
}

// drawRoster has a stop, a standing approval and a review for everything that can have one.
func drawRoster(t *rapid.T) *roster.Roster {
	team := drawTeam(t)
	r := (&roster.Roster{Team: team, Applied: team}).Clone()
	for _, e := range team.Engagements {
		r.Agents[e.Agent], r.Engagements[e.ID()] = roster.Retired, roster.Paused
		for _, c := range slices.Sorted(maps.Keys(e.Connections)) {
			r.Standing = append(r.Standing, roster.StandingApproval{Agent: e.Agent, Project: e.Project, Connection: c, Tool: "get"})
		}
	}
	for _, c := range team.Connections {
		r.Connections[c.ID] = roster.Disabled
		r.Reviews[c.ID] = map[string]roster.Review{"get": {Status: roster.Changed}}
	}
	return r
}

func check(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExportReadsBackAndChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := &roster.Roster{Team: drawTeam(t)}
		data, err := live.Team.YAML()
		check(t, err)
		file, err := roster.Parse("export.yaml", data)
		check(t, err)
		wantEqual(t, file.Team, live.Team)

		_, changes, err := live.Apply(file, prune)
		check(t, err)
		wantEqual(t, changes, nil)
	})
}

func TestJSONFormIsATeamFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		team := drawTeam(t)
		data, err := json.Marshal(team)
		check(t, err)
		file, err := roster.Parse("team.json", data)
		check(t, err)
		wantEqual(t, file.Team, team)

		var stored roster.Team
		check(t, json.Unmarshal(data, &stored))
		wantEqual(t, stored, team)
	})
}

func TestApplyingTwiceIsApplyingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := &roster.File{Team: drawTeam(t)}
		opts := roster.ApplyOptions{Prune: rapid.Bool().Draw(t, "prune")}
		once, _, err := drawRoster(t).Apply(file, opts)
		check(t, err)
		check(t, once.Team.Check())
		twice, changes, err := once.Apply(file, opts)
		check(t, err)
		wantEqual(t, changes, nil)
		wantEqual(t, twice, once)
	})
}

func TestApplyLeavesControlsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := drawRoster(t)
		before := live.Clone()
		opts := roster.ApplyOptions{Prune: rapid.Bool().Draw(t, "prune"), Force: true}
		next, _, err := live.Apply(&roster.File{Team: drawTeam(t)}, opts)
		check(t, err)
		wantEqual(t, live, before)

		want, now := before, roster.NewSnapshot(1, next)
		want.Team, want.Applied = next.Team, next.Applied
		pruned := func(connection string) bool {
			_, status := now.Connection(connection)
			return status == roster.Missing
		}
		want.Standing = slices.DeleteFunc(want.Standing, func(a roster.StandingApproval) bool {
			_, status := now.Engagement(a.Agent, a.Project)
			return status == roster.Missing || pruned(a.Connection)
		})
		maps.DeleteFunc(want.Reviews, func(connection string, _ map[string]roster.Review) bool { return pruned(connection) })
		wantEqual(t, next, want)
	})
}
