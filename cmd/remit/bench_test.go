package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	st "remit/gateway/server/servertest"
)

// timeCommand runs a command, which must print some text. The CPU time is the command's own, from start to exit.
func timeCommand(b *testing.B, g *served, dir, line, want string) {
	b.Run(line, func(b *testing.B) {
		var cpu time.Duration
		for b.Loop() {
			cmd := g.command(strings.Fields(line)...)
			cmd.Dir = dir
			st.Mentions(b, output(b, cmd), want)
			cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			_ = os.Remove(filepath.Join(dir, "backup")) // a backup never replaces a file
		}
		b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
	})
}

func BenchmarkCLI(b *testing.B) {
	dir := b.TempDir()
	b.Run("offline", func(b *testing.B) {
		g := &served{t: b}
		g.remit("policy", "init", filepath.Join(dir, "old"))
		g.remit("policy", "init", filepath.Join(dir, "new"))
		writeFile(b, filepath.Join(dir, "new/site/data.yaml"), "calls_per_minute: 900\n")
		for _, c := range [][2]string{
			{"--help", "Usage"}, {"version", "OPA"}, {"policy test new", "passed"}, {"policy diff old new", "calls_per_minute"},
		} {
			timeCommand(b, g, dir, c[0], c[1])
		}
	})
	for _, scale := range st.Scales {
		b.Run(scale.Name, func(b *testing.B) {
			company := st.StartCompany(b, scale).Work()
			writeFile(b, filepath.Join(dir, "team.yaml"), strings.Replace(company.Team, "tool1: approve", "tool1: read", 1))
			for _, c := range [][2]string{
				{"apply -f team.yaml --dry-run", "without approval"}, {"export", "everywhere"}, {"agent list", "everywhere"},
				{"connection review c0", "tool1"}, {"held list", "c0__tool1"}, {"task list", "Prüfung"},
				{"ledger list", "c0__tool1"}, {"ledger export", "filler"}, {"ledger verify --json", `"ok": true`}, {"backup -o backup", "backup"},
			} {
				timeCommand(b, &served{t: b, url: company.URL, token: company.AdminToken()}, dir, c[0], c[1])
			}
		})
	}
}
