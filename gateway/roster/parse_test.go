package roster_test

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"remit/gateway/roster"
)

//go:embed testdata/team.yaml
var sample string

func parse(t testing.TB, text string) *roster.File {
	t.Helper()
	f, err := roster.Parse("team.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Errorf(format string, args ...any)
}

func wantEqual[T any](t tester, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, lines ...string) {
	t.Helper()
	if want := strings.Join(lines, "\n"); err == nil || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
}

func TestSampleIsReadAsWritten(t *testing.T) {
	team := parse(t, sample).Team
	wantEqual(t, team, roster.Team{
		Polarion: &roster.Polarion{URL: "https://alm.example.com/polarion", Secret: "polarion-service", Pool: "POOL", Transcripts: "AILOG"},
		Providers: []roster.Provider{{
			ID: "company", Format: "openai-chat", URL: "http://127.0.0.1:9100/v1", Secret: "model-key",
			Models: map[string]roster.Model{"small": {Input: roster.Dollar, Output: 4 * roster.Dollar, Context: 200000, MaxOutput: 8000}},
		}},
		People: []roster.Person{{ID: "lead", Email: "lead@example.com", PolarionUser: "lead", Projects: []string{"PU"}}},
		Skills: []roster.Skill{{
			ID: "requirements", Approved: true, Instructions: "…",
			Tools: []string{"create_work_item", "ask_human", "submit_for_approval"},
		}},
		Connections: []roster.Connection{{
			ID: "tracker", URL: "http://127.0.0.1:9000/mcp", Secret: "tracker-token", Git: "http://127.0.0.1:3000",
			Scope: []roster.Template{"{repo}"}, Branches: []string{"agent/*", "feature/*"},
			Tools: map[string]roster.Tool{
				"get_issue":    {Policy: "read"},
				"create_issue": {Policy: "approve"},
				"delete_repo":  {Policy: "block"},
				"whoami":       {Policy: "read", Scope: []roster.Template{}},
				"push_files":   {Policy: "approve", Branch: []roster.Argument{"branch"}},
				"merge":        {Policy: "approve", Always: new(false)},
			},
		}},
		Agents: []roster.Agent{{
			ID: "analyst", Role: "Requirements engineer", Model: "company:small", Harness: "builtin",
			Skills: []string{"requirements"}, Connections: []string{"tracker"},
			Polarion: &roster.BotUser{User: "bot-analyst", Secret: "analyst-token"},
		}},
		Engagements: []roster.Engagement{{
			Agent: "analyst", Project: "PU", Supervisor: "lead", Budget: 50 * roster.Dollar, CallsPerMinute: new(600),
			Connections: map[string]roster.Grant{"tracker": {Scope: []string{"acme/app"}}},
		}},
	})
	wantEqual(t, team.Secrets(), []string{"analyst-token", "model-key", "polarion-service", "tracker-token"})
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestOtherSpellingsMeanTheSame(t *testing.T) {
	for name, tt := range map[string]struct{ text, clean string }{
		"byte order mark":  {"\ufeff" + sample, sample},
		"UTF-16LE":         {inUTF16(binary.LittleEndian, sample), sample},
		"UTF-16BE":         {inUTF16(binary.BigEndian, sample), sample},
		"CRLF":             {strings.ReplaceAll(sample, "\n", "\r\n"), sample},
		"document markers": {"---\n" + sample + "---\n# the end\n", sample},
		"letter case": {
			strings.NewReplacer(": read", ": Read", "builtin,", "BUILTIN,", "openai-chat", "OpenAI-Chat").Replace(sample), sample,
		},
		"yes and no":     {strings.NewReplacer("true", "Yes", "false", "no").Replace(sample), sample},
		"blank sections": {"polarion:\npeople:\nagents: [{id: a, skills: }]", "agents: [{id: a}]"},
		"JSON with tabs": {"{\n\t\"agents\": [\n\t\t{\"id\":\"a\"}\n\t]\n}", "agents: [{id: a}]"},
		"JSON escapes":   {`{"agents": [{"id": "a", "role": "\ud83d\udd27 a\/b"}]}`, "agents: [{id: a, role: 🔧 a/b}]"},
		"numbers as names": {
			"engagements: [{agent: 007, project: 1e3, supervisor: no, connections: {42: {scope: [1.10, 0x1F, 2026-01-02]}}}]",
			`engagements: [{agent: "007", project: "1e3", supervisor: "no", connections: {"42": {scope: ["1.10", "0x1F", "2026-01-02"]}}}]`,
		},
		"a grant without scope": {
			"engagements: [{agent: a, project: P, supervisor: s, connections: {tracker: }}]",
			"engagements: [{agent: a, project: P, supervisor: s, connections: {tracker: {}}}]",
		},
		"aliases and merges": {
			"agents: [&a {id: a, role: x, skills: &s [s]}, &b {id: b, role: y, harness: codex}, {<<: [*a, *b], id: c}, {id: d, skills: *s}]",
			"agents: [{id: a, role: x, skills: [s]}, {id: b, role: y, harness: codex}, {id: c, role: x, skills: [s], harness: codex}, {id: d, skills: [s]}]",
		},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, parse(t, tt.text).Team, parse(t, tt.clean).Team) })
	}
}

func TestEveryProblemIsReportedWithItsLine(t *testing.T) {
	cases, err := txtar.ParseFile("testdata/problems.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases.Files {
		t.Run(c.Name, func(t *testing.T) {
			text, want, _ := strings.Cut(string(c.Data), "=>\n")
			_, err := roster.Parse("team.yaml", []byte(text))
			if _, ok := errors.AsType[roster.Problems](err); !ok {
				t.Fatalf("got %v, want Problems", err)
			}
			wantError(t, err, strings.TrimSpace(want))
		})
	}
}

func TestOversizedFilesAreRefused(t *testing.T) {
	_, err := roster.Parse("team.yaml", make([]byte, roster.MaxFileSize+1))
	wantError(t, err, "team.yaml: the file is larger than the limit of 8 MiB")

	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 100 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	_, err = roster.Parse("team.yaml", bomb)
	wantError(t, err, "team.yaml:17: aliases expand the file by more than the limit of 8 MiB")
}

func TestOtherEncodingsAreRefused(t *testing.T) {
	_, err := roster.Parse("team.yaml", []byte("agents:\n  - {id: a, role: Pr\xfcfer}\n"))
	wantError(t, err, "team.yaml: not valid YAML: invalid leading UTF-8 octet; save the file as UTF-8")
}

func largeTeam() string {
	var b strings.Builder
	b.WriteString("connections:\n")
	for c := range 50 {
		fmt.Fprintf(&b, "  - id: c%d\n    url: http://127.0.0.1/mcp\n    tools:\n", c)
		for tool := range 100 {
			fmt.Fprintf(&b, "      get%d: read\n      set%[1]d: {policy: approve, scope: ['{repo}']}\n", tool)
		}
	}
	b.WriteString("agents:\n")
	for a := range 1000 {
		fmt.Fprintf(&b, "  - {id: a%d, connections: [c%d]}\n", a, a%50)
	}
	b.WriteString("engagements:\n")
	for a := range 1000 {
		fmt.Fprintf(&b, "  - {agent: a%d, project: P, supervisor: admin, connections: {c%d: {scope: [x]}}}\n", a, a%50)
	}
	return b.String()
}

// BenchmarkLargeTeam has 1,000 engaged agents and 50 connections of 200 tools.
func BenchmarkLargeTeam(b *testing.B) {
	text := largeTeam()
	file := parse(b, text)
	live, _ := apply(b, new(roster.Roster), text, roster.ApplyOptions{})
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			parse(b, text)
		}
	})
	b.Run("apply", func(b *testing.B) {
		for b.Loop() {
			if _, _, err := live.Apply(file, roster.ApplyOptions{}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("export", func(b *testing.B) {
		for b.Loop() {
			if _, err := live.Team.YAML(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
