package roster_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"remit/gateway/roster"
)

var (
	keep  = roster.ApplyOptions{}
	prune = roster.ApplyOptions{Prune: true}
)

func apply(t testing.TB, r *roster.Roster, text string, opts roster.ApplyOptions) (*roster.Roster, []roster.Change) {
	t.Helper()
	next, changes, err := r.Apply(parse(t, text), opts)
	if err != nil {
		t.Fatal(err)
	}
	return next, changes
}

func sampleRoster(t *testing.T) *roster.Roster {
	t.Helper()
	r, _ := apply(t, new(roster.Roster), sample, keep)
	return r
}

func edited(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(sample) }

func TestChangesNameTheirFields(t *testing.T) {
	_, changes := apply(t, sampleRoster(t), edited(
		"merge: {policy: approve, always: false}", "merge: read",
		"delete_repo: block", "close: {policy: approve, scope: []}",
		"policy: read, scope: []", "policy: read",
		"budget_usd: 50", "budget_usd: 75.50",
		"[acme/app]", "[acme/app, acme/lib]",
		"people:", "people:\n  - {id: deputy, roles: [auditor]}",
	), keep)
	wantEqual(t, changes, []roster.Change{
		{Action: "add", Kind: "person", ID: "deputy", New: "{id: deputy, roles: [auditor]}"},
		{Action: "change", Kind: "connection", ID: "tracker", Field: "tools.close", New: "{policy: approve, scope: []}"},
		{Action: "change", Kind: "connection", ID: "tracker", Field: "tools.delete_repo", Old: "block"},
		{Action: "change", Kind: "connection", ID: "tracker", Field: "tools.merge.policy", Old: "approve", New: "read"},
		{Action: "change", Kind: "connection", ID: "tracker", Field: "tools.merge.always", Old: "false"},
		{Action: "change", Kind: "connection", ID: "tracker", Field: "tools.whoami.scope", Old: "[]"},
		{Action: "change", Kind: "engagement", ID: "analyst/PU", Field: "budget_usd", Old: "50", New: "75.5"},
		{Action: "change", Kind: "engagement", ID: "analyst/PU", Field: "connections.tracker.scope", Old: "[acme/app]", New: "[acme/app, acme/lib]"},
	})
}

func TestLongValuesAreShownWhereTheyDiffer(t *testing.T) {
	team := func(ending string) *roster.Team {
		return &roster.Team{Skills: []roster.Skill{{ID: "s", Instructions: strings.Repeat("Be brief. ", 50) + ending}}}
	}
	wantEqual(t, roster.Diff(team("Ask."), team("Guess.")), []roster.Change{{
		Action: "change", Kind: "skill", ID: "s", Field: "instructions",
		Old: `…Be brief. Be brief. Ask."`, New: `…Be brief. Be brief. Guess."`,
	}})
}

func TestAFileMayBuildOnTheRoster(t *testing.T) {
	next, _ := apply(t, sampleRoster(t), "engagements: [{agent: analyst, project: QA, supervisor: admin, connections: {tracker: }}]", keep)
	want := parse(t, sample).Team
	want.Engagements = append(want.Engagements, roster.Engagement{
		Agent: "analyst", Project: "QA", Supervisor: "admin", Connections: map[string]roster.Grant{"tracker": {}},
	})
	wantEqual(t, next.Team, want)
}

func TestReferencesMustHoldAfterwards(t *testing.T) {
	for name, tt := range map[string]struct {
		text string
		opts roster.ApplyOptions
		want []string
	}{
		"agent": {
			"agents:\n- id: a\n  model: other:small\n  skills: [x]\n  connections: [y]\n  unprefixed: tracker", keep,
			[]string{
				`team.yaml:3: agent a: model: there is no provider "other"`,
				`team.yaml:4: agent a: skills: there is no skill "x"`,
				`team.yaml:5: agent a: connections: there is no connection "y"`,
				`team.yaml:6: agent a: unprefixed: "tracker" is not one of the agent's connections`,
			},
		},
		"engagement": {
			"engagements:\n- agent: a\n  project: P\n  supervisor: b\n  deputies:\n  - lead\n  - c\n  delegates_to: [d]\n  connections:\n    e:", keep,
			[]string{
				`team.yaml:2: engagement a/P: agent: there is no agent "a"`,
				`team.yaml:4: engagement a/P: supervisor: there is no person "b"`,
				`team.yaml:7: engagement a/P: deputies: there is no person "c"`,
				`team.yaml:8: engagement a/P: delegates_to: there is no agent "d"`,
				`team.yaml:10: engagement a/P: connections.e: there is no connection "e"`,
			},
		},
		"another's account in Polarion": {
			"agents:\n- id: a\n  polarion:\n    user: Lead\n    secret: polarion-service", keep,
			[]string{
				`team.yaml:4: agent a: polarion.user: "Lead" is the polarion_user of the person lead; give the agent a user of its own`,
				`team.yaml:5: agent a: polarion.secret: "polarion-service" is the service account's token; give the agent one of its own`,
			},
		},
		"a harness without a model that it speaks to": {
			"agents:\n- {id: a, harness: claude_code, model: \"company:small\"}\n- {id: b, harness: codex, model: \"company:small\"}\n- {id: c, harness: codex}", keep,
			[]string{
				`team.yaml:2: agent a: harness: claude_code needs a model of the format anthropic, and provider "company" has the format "openai-chat"`,
				`team.yaml:3: agent b: harness: codex needs a model of the format openai-responses, and provider "company" has the format "openai-chat"`,
				`team.yaml:4: agent c: harness: codex needs a model, from a provider of the format openai-responses`,
			},
		},
		"a kept entry": {
			"providers: [{id: company, format: google}]", keep,
			[]string{`team.yaml: agent analyst (not in the file, but staying on the roster): model: provider "company" has no model "small"`},
		},
		"a pruned entry": {
			"agents: [{id: analyst, connections: [tracker]}]", prune,
			[]string{`team.yaml:1: agent analyst: connections: connection "tracker" is not in the file, so --prune would remove it`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := sampleRoster(t)
			_, _, err := live.Apply(parse(t, tt.text), tt.opts)
			wantError(t, err, tt.want...)
			wantEqual(t, live, sampleRoster(t))
		})
	}
}

func TestAFormatIsNotChangedUnderAHarness(t *testing.T) {
	const provider = "providers: [{id: p, format: anthropic, models: {m: {input_usd: 1, output_usd: 1}}}]\n"
	live, _ := apply(t, new(roster.Roster), provider+`agents: [{id: a, harness: claude_code, model: "p:m"}]`, keep)
	_, _, err := live.Apply(parse(t, strings.Replace(provider, "anthropic", "google", 1)), keep)
	wantError(t, err, `team.yaml: agent a (not in the file, but staying on the roster): harness: `+
		`claude_code needs a model of the format anthropic, and provider "p" has the format "google"`)
}

func TestTeamsFromNoFileAreCheckedToo(t *testing.T) {
	team := roster.Team{
		Agents:      []roster.Agent{{ID: "a"}, {ID: "a"}},
		Engagements: []roster.Engagement{{Agent: "a", Project: "P", Supervisor: "lead", Budget: -roster.Dollar / 2}},
	}
	want := []string{
		"agent a: declared twice",
		"engagement a/P: budget_usd: -0.5 is negative",
		`engagement a/P: supervisor: there is no person "lead"`,
	}
	wantError(t, team.Check(), want...)
	_, _, err := new(roster.Roster).Apply(&roster.File{Team: team}, keep)
	wantError(t, err, want...)
}

func TestPruningTakesTrustAndLeavesStops(t *testing.T) {
	const remaining = `
connections: [{id: kept, url: "http://127.0.0.1"}]
agents: [{id: a}]
engagements: [{agent: a, project: KEPT, supervisor: admin}]`
	live, _ := apply(t, new(roster.Roster), strings.NewReplacer(
		"connections: [", `connections: [{id: gone, url: "http://127.0.0.1"}, `,
		"engagements: [", "engagements: [{agent: a, project: GONE, supervisor: admin}, ",
	).Replace(remaining), keep)
	live.Engagements["a/GONE"] = roster.Paused
	live.Connections["gone"] = roster.Disabled
	live.Standing = []roster.StandingApproval{
		{ID: "1", Agent: "a", Project: "GONE", Connection: "kept", Tool: "merge"},
		{ID: "2", Agent: "a", Project: "KEPT", Connection: "gone", Tool: "merge"},
		{ID: "3", Agent: "a", Project: "KEPT", Connection: "kept", Tool: "merge"},
	}
	reviews := map[string]roster.Review{"merge": {Digest: "d", Status: roster.Accepted}}
	live.Reviews["kept"], live.Reviews["gone"] = reviews, reviews
	before := live.Clone()

	next, changes := apply(t, live, remaining, prune)

	wantEqual(t, changes, []roster.Change{
		{Action: "remove", Kind: "connection", ID: "gone", Old: "{id: gone, url: http://127.0.0.1}"},
		{Action: "remove", Kind: "engagement", ID: "a/GONE", Old: "{agent: a, project: GONE, supervisor: admin}"},
		{Action: "remove", Kind: "standing approval", ID: "1", Old: "a/GONE may call merge on kept"},
		{Action: "remove", Kind: "standing approval", ID: "2", Old: "a/KEPT may call merge on gone"},
		{Action: "remove", Kind: "review", ID: "gone/merge", Old: "accepted"},
	})
	want := before.Clone()
	want.Team, want.Applied = parse(t, remaining).Team, parse(t, remaining).Team
	want.Standing = want.Standing[2:]
	delete(want.Reviews, "gone")
	wantEqual(t, next, want)
	wantEqual(t, live, before)
}

func TestAFileDoesNotUndoOtherEdits(t *testing.T) {
	block := func(team *roster.Team) { team.Connections[0].Tools["get_issue"] = roster.Tool{Policy: "block"} }
	hire := func(team *roster.Team) { team.Agents = append(team.Agents, roster.Agent{ID: "tester"}) }
	for name, tt := range map[string]struct {
		edit func(*roster.Team)
		text string
		opts roster.ApplyOptions
		want string
	}{
		"a changed field": {
			block, sample, keep,
			"team.yaml:17: connection tracker: tools.get_issue.policy: the gateway has block, the file has read",
		},
		"a removed grant": {
			func(team *roster.Team) { team.Engagements[0].Connections = nil }, sample, keep,
			"team.yaml:28: engagement analyst/PU: connections.tracker: the gateway has nothing, the file has {scope: [acme/app]}",
		},
		"a removed entry": {
			func(team *roster.Team) { team.Engagements = nil }, "engagements: [{agent: analyst, project: PU, supervisor: lead}]", keep,
			"team.yaml:1: engagement analyst/PU: the gateway has nothing, the file has {agent: analyst, project: PU, supervisor: lead}",
		},
		"an entry made elsewhere": {
			hire, "agents: [{id: tester, role: Tester}]", keep,
			"team.yaml:1: agent tester: role: the gateway has nothing, the file has Tester",
		},
		"pruning an entry made elsewhere": {
			hire, sample, prune,
			"team.yaml: agent tester: the gateway has {id: tester}, the file has nothing",
		},
		"pruning a changed entry": {
			block, "{}", prune,
			"team.yaml: connection tracker: tools.get_issue.policy: the gateway has block, the file has nothing",
		},
	} {
		t.Run(name, func(t *testing.T) {
			live, file := sampleRoster(t), parse(t, tt.text)
			tt.edit(&live.Team)
			_, _, err := live.Apply(file, tt.opts)
			if _, ok := errors.AsType[*roster.ConflictError](err); !ok {
				t.Fatalf("got %v, want a conflict", err)
			}
			wantError(t, err, tt.want, "the gateway's side was set by another route: update the file to match it, or use --force to overwrite it")

			tt.opts.Force = true
			next, _ := apply(t, live, tt.text, tt.opts)
			wantEqual(t, next.Team, next.Applied)
		})
	}
}

func TestAFileThatAgreesCatchesUp(t *testing.T) {
	live := sampleRoster(t)
	live.Team.Engagements[0].Budget = 10 * roster.Dollar

	live, changes := apply(t, live, "people: [{id: deputy}]", keep)
	wantEqual(t, len(changes), 1) // an edit to an entry that the file leaves out is not in its way

	live, changes = apply(t, live, edited("budget_usd: 50", "budget_usd: 10"), keep)
	wantEqual(t, changes, nil)

	live, _ = apply(t, live, sample, keep)
	wantEqual(t, live.Team.Engagements[0].Budget, 50*roster.Dollar)
}

func TestCloneSharesNothing(t *testing.T) {
	build := func() *roster.Roster {
		r := sampleRoster(t)
		r.Standing = []roster.StandingApproval{{ID: "1", Time: time.Unix(1, 0)}}
		r.Reviews["tracker"] = map[string]roster.Review{"merge": {Status: roster.Accepted}}
		return r
	}
	original := build()
	clone := original.Clone()
	wantEqual(t, clone, original)

	clone.Team.Polarion.Pool = "other"
	*clone.Team.Connections[0].Tools["merge"].Always = true
	clone.Applied.Engagements[0].Connections["tracker"].Scope[0] = "**"
	clone.Agents["analyst"] = roster.Retired
	clone.Standing[0].ID = "2"
	clear(clone.Reviews["tracker"])
	wantEqual(t, original, build())
}
