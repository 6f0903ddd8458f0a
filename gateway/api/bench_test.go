package api_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// timedOperations each report whether the answer is the right one.
var timedOperations = []struct {
	name string
	do   func(b *testing.B, c *st.Company, round int) bool
}{
	{"dry run", func(b *testing.B, c *st.Company, _ int) bool {
		edited := strings.Replace(c.Team, "tool1: approve", "tool1: read", 1)
		return len(st.Must(c.Admin.Apply(b.Context(), wire.Apply{DryRun: true}, []byte(edited)))(b).Widenings) > 0
	}},
	{"export", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.Roster(b.Context(), wire.Active))(b).Roster.Team.Agents) > c.Agents
	}},
	{"agent list", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.Agents(b.Context()))(b)) > c.Agents
	}},
	{"engagement list", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.Engagements(b.Context(), ""))(b)) > c.Agents
	}},
	{"connection list", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.Connections(b.Context()))(b)) == c.Connections
	}},
	{"review", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.Review(b.Context(), "c0"))(b).Tools) == c.Tools
	}},
	{"held list", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.HeldCalls(b.Context(), wire.HeldFilter{Limit: 100}))(b)) == 100
	}},
	{"task list", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.Tasks(b.Context(), wire.TaskFilter{Limit: 100}))(b)) == min(c.Tasks, 100)
	}},
	{"ledger list", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.Entries(b.Context(), wire.LedgerFilter{Actor: "filler"}, 100))(b)) == 100
	}},
	{"ledger export", func(b *testing.B, c *st.Company, _ int) bool {
		export := st.Must(c.Admin.Export(b.Context(), wire.LedgerFilter{}, false))(b)
		defer export.Close()
		return st.Must(io.Copy(io.Discard, export))(b) > int64(c.Decisions)*200
	}},
	{"ledger verify", func(b *testing.B, c *st.Company, _ int) bool {
		v := st.Must(c.Admin.Verify(b.Context(), wire.Verify{}))(b)
		return v.OK && v.Decisions > int64(c.Decisions)
	}},
	{"audit report", func(b *testing.B, c *st.Company, _ int) bool {
		return strings.Contains(st.Must(c.Admin.AuditReport(b.Context(), wire.Period{}))(b).Text, "everywhere")
	}},
	{"doctor", func(b *testing.B, c *st.Company, _ int) bool {
		return len(st.Must(c.Admin.Preflight(b.Context()))(b).Checks) > c.Connections
	}},
	{"backup", func(b *testing.B, c *st.Company, _ int) bool {
		return st.Must(c.Admin.Backup(b.Context(), io.Discard))(b).Size > int64(c.Decisions)*100
	}},

	// These add to the store, so they come last.
	{"task create and cancel", func(b *testing.B, c *st.Company, _ int) bool {
		task := st.Must(c.Admin.CreateTask(b.Context(), wire.NewTask{Agent: "a1", Project: "P", Title: "Prüfung"}))(b)
		return st.Must(c.Admin.CancelTask(b.Context(), task.ID, "It is not needed."))(b).Status == "cancelled"
	}},
	{"task with an approved call", func(b *testing.B, c *st.Company, _ int) bool {
		task := st.Must(c.Admin.CreateTask(b.Context(), wire.NewTask{Agent: "a2", Project: "P", Title: "Prüfung"}))(b)
		agent := st.NewAgent(b, c.URL, c.Token(wire.Holder{Agent: "a2", Project: "P", Task: task.ID}))
		held := st.Must(c.Admin.Held(b.Context(), agent.Hold(fmt.Sprintf("c%d__tool1", 2%c.Connections), st.InScope)))(b)
		return st.Must(c.Admin.Approve(b.Context(), held.ID, wire.Approve{Digest: held.Digest}))(b).Status == "done"
	}},
	{"apply", func(b *testing.B, c *st.Company, round int) bool {
		edited := strings.Replace(c.Team, "{id: a0,", fmt.Sprintf("{id: a0, role: Number %d,", round), 1)
		return len(st.Must(c.Admin.Apply(b.Context(), wire.Apply{}, []byte(edited)))(b).Changes) == 1
	}},
	{"engagement edit", func(b *testing.B, c *st.Company, round int) bool {
		return *st.Must(c.Admin.EditEngagement(b.Context(), "a1", "P", wire.EngagementEdit{CallsPerMinute: &round}))(b).CallsPerMinute == round
	}},
}

func BenchmarkAPI(b *testing.B) {
	for _, scale := range st.Scales {
		b.Run(scale.Name, func(b *testing.B) {
			c, round := st.StartCompany(b, scale).Work(), 0
			for _, op := range timedOperations {
				b.Run(op.name, func(b *testing.B) {
					c.Cost(b, func() {
						round++
						st.Same(b, "the answer is right", op.do(b, c, round), true)
					})
				})
			}
		})
	}
}
