//go:build !race

package server_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/runner/scripted"
)

// sends returns the request that posts a message, and fails unless the verdict starts as wanted.
func sends(agent *st.Agent, want, message string) func() error {
	return func() error {
		if reply := agent.Post(message); !strings.HasPrefix(reply.Verdict(), want) {
			return errors.New(reply.Text())
		}
		return nil
	}
}

func TestEachWriteOfACallMayBeLostOrReportedLost(t *testing.T) {
	t.Parallel()
	m, ctx := underFaults(st.StartOffice(t, server.Options{})), t.Context()
	const read, write = "tracker__get_issue", "tracker__create_issue"
	for name, padding := range map[string]int{"an allowed call": 0, "an allowed call with a large input": 20_000} {
		m.run(t, name, func(mark string) job {
			return job{decision: read, ask: sends(m.Analyst, "ran", st.CallMessage(read, markedArgs(mark, padding))), effects: arrivals(m.Tracker, mark)}
		})
	}
	m.run(t, "a call with an id", func(mark string) job {
		message := strings.Replace(st.CallMessage(read, markedArgs(mark, 0)), `"name"`, fmt.Sprintf(`"_meta":{%q:%q},"name"`, wire.CallIDKey, mark), 1)
		return job{decision: read, ask: sends(m.Analyst, "ran", message), effects: arrivals(m.Tracker, mark), repeatable: true, givenUp: func() bool {
			return m.Analyst.Post(message).Result.Meta.Outcome.Status == "unknown"
		}}
	})
	held := func() int { return len(st.Must(m.Admin.HeldCalls(ctx, wire.HeldFilter{Limit: 1000}))(t)) }
	m.run(t, "a held call with a large input", func(mark string) job {
		before := held()
		return job{decision: write, ask: sends(m.Analyst, "hold", st.CallMessage(write, markedArgs(mark, 20_000))), repeatable: true, effects: func() int {
			st.Same(t, "how often the held call ran", arrivals(m.Tracker, mark)(), 0)
			return held() - before
		}}
	})
	// An edit is a new held call, so this finds the last of them.
	unknown := func(id string) func() bool {
		return func() bool {
			if edit := st.Must(m.Admin.HeldDetail(ctx, id))(t).ReplacedBy; edit != "" {
				return m.Show(edit).Status == "unknown"
			}
			return m.Show(id).Status == "unknown"
		}
	}
	m.run(t, "an approval", func(mark string) job {
		id := m.Analyst.Hold(write, markedArgs(mark, 0))
		return job{decision: "held.approve", ask: func() error { return errorOf(m.Approve(m.Lead, id)) }, effects: arrivals(m.Tracker, mark), repeatable: true, givenUp: unknown(id)}
	})
	m.run(t, "an edit", func(mark string) job {
		id := m.Analyst.Hold(write, markedArgs(mark, 0))
		edit := wire.HeldEdit{Digest: m.Show(id).Digest, Wording: wire.Wording{"/title": mark + "edited"}}
		return job{decision: "held.edit", ask: func() error { return errorOf(m.Lead.EditHeld(ctx, id, edit)) }, effects: arrivals(m.Tracker, mark), repeatable: true, givenUp: unknown(id)}
	})
	m.run(t, "a denial", func(mark string) job {
		id := m.Analyst.Hold(write, markedArgs(mark, 0))
		return job{decision: "held.deny", ask: func() error { return errorOf(m.Lead.Deny(ctx, id, "No")) }, repeatable: true, effects: func() int {
			st.Same(t, "how often the denied call ran", arrivals(m.Tracker, mark)(), 0)
			return once(m.Show(id).Status == "denied")
		}}
	})
}

func TestEachWriteOfAnAdminMayBeLostOrReportedLost(t *testing.T) {
	t.Parallel()
	m, ctx := underFaults(st.StartOffice(t, server.Options{})), t.Context()
	m.run(t, "a team file", func(mark string) job {
		before := m.Core().Roster().Revision
		return job{
			decision: "roster.apply", repeatable: true, effects: func() int { return int(m.Core().Roster().Revision - before) },
			ask: func() error { return errorOf(m.Admin.Apply(ctx, wire.Apply{}, []byte("agents: [{id: "+mark+"x}]"))) },
		}
	})
	m.run(t, "stopping an agent", func(string) job {
		_, _ = m.Admin.MoveAgent(ctx, "analyst", "restore") // the first time, there is no need
		st.Same(t, "the agent has tools", len(m.Analyst.Tools()) > 1, true)
		return job{
			decision: "agent.retire", effects: func() int { return once(len(m.Analyst.Tools()) <= 1) },
			ask: func() error { return errorOf(m.Admin.MoveAgent(ctx, "analyst", "retire")) },
		}
	})
	m.run(t, "a secret", func(mark string) job {
		return job{decision: "secret.set", repeatable: true, ask: func() error { return errorOf(m.Admin.SetSecret(ctx, "key", mark+"value")) }, effects: func() int {
			value, _ := m.Core().Store.Secret("key")
			return once(value == mark+"value")
		}}
	})
	tokens := func() int { return len(st.Must(m.Admin.Tokens(ctx))(t)) }
	member := wire.NewToken{Holder: wire.Holder{Person: "member"}}
	m.run(t, "a token", func(string) job {
		before := tokens()
		return job{decision: "token.create", ask: func() error { return errorOf(m.Admin.CreateToken(ctx, member)) }, effects: func() int { return tokens() - before }}
	})
	m.run(t, "a revocation", func(string) job {
		token := st.Must(m.Admin.CreateToken(ctx, member))(t)
		return job{decision: "token.revoke", ask: func() error { return errorOf(m.Admin.RevokeToken(ctx, token.ID)) }, effects: func() int {
			return once(errorOf(m.Core().Authenticate("Bearer "+token.Token)) != nil)
		}}
	})
	m.run(t, "an activation", func(string) job {
		m.Site("")
		return job{
			decision: "policy.rollback", ask: func() error { return errorOf(m.Admin.Rollback(ctx, wire.Rollback{To: "stock"})) },
			effects: func() int { return once(m.Core().Bundle().Revision == st.Must(policy.Stock())(t).Revision) },
		}
	})
}

func TestEachWriteOfAModelCallOrAPushMayBeLostOrReportedLost(t *testing.T) {
	t.Parallel()
	c := st.StartCrew(t, server.Options{})
	model := withModel(t, c, func(scripted.Conversation) scripted.Reply { return scripted.Reply{Text: "Yes"} })
	host, clone := withGitHost(t, c)
	m, writer := underFaults(c.Office), c.Token(wire.Holder{Agent: "writer", Project: "PU"})
	m.run(t, "a model call", func(mark string) job {
		before := len(model.Requests())
		return job{decision: "maker:small", ask: func() error { return askModel(t, c.URL, writer, mark) }, effects: func() int {
			used, spend := model.Total(), m.Budget.Spend("writer", "PU")
			if billed := int64(roster.Dollar) * int64(used.Input+40*used.Output) / 1e6; spend.Spent < billed {
				t.Errorf("the provider has billed %d, and the gateway counts %+v", billed, spend)
			}
			return len(model.Requests()) - before
		}}
	})
	m.run(t, "a push", func(mark string) job {
		clone.Commit("file", mark)
		before := host.Pushes()
		return job{decision: "push", repeatable: true, ask: func() error { return pushTo(clone, mark) }, effects: func() int { return host.Pushes() - before }}
	})
	m.run(t, "a new task", func(mark string) job {
		return job{decision: "task.create", ask: func() error {
			return errorOf(c.Lead.CreateTask(t.Context(), wire.NewTask{Agent: "analyst", Project: "PU", Title: mark}))
		}, effects: func() int {
			return countOf(st.Must(c.Lead.Tasks(t.Context(), wire.TaskFilter{}))(t), func(task wire.Task) bool { return task.Title == mark })
		}}
	})
	m.run(t, "cancelling a task that has a held call", func(mark string) job {
		id := c.Assign("analyst", mark)
		held := c.Worker(id).Hold("tracker__create_issue", markedArgs(mark, 0))
		return job{decision: "task.cancel", ask: func() error { return errorOf(c.Lead.CancelTask(t.Context(), id, "No")) }, effects: func() int {
			cancelled := c.Task(id).Status == wire.TaskCancelled
			st.Same(t, "the held call is withdrawn", c.Show(held).Status == "withdrawn", cancelled)
			return once(cancelled)
		}}
	})
}

func TestEachWriteOfAChangeInPolarionMayBeLostOrReportedLost(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	m := underFaults(w.Office)
	m.settle = func() { w.Settle(t) }
	writes := func(method, path string) func() int {
		count := func() int {
			return countOf(w.Polarion.Requests(), func(r standin.Request) bool {
				return r.User == "bot-analyst" && r.Method == method && strings.HasSuffix(r.Path, path)
			})
		}
		before := count()
		return func() int { return count() - before }
	}
	m.run(t, "a new item", func(mark string) job {
		message := st.CallMessage("create_work_item", fmt.Sprintf(`{"type":"risk","title":%q}`, mark))
		return job{decision: "create_work_item", ask: sends(w.Analyst, "ran", message), effects: writes(http.MethodPost, "/workitems")}
	})
	m.run(t, "a change to its own item", func(mark string) job {
		id := made.FindStringSubmatch(w.Analyst.Expect("ran", "create_work_item", `{"type":"risk","title":"Own"}`).Text())[1]
		message := st.CallMessage("update_field", fmt.Sprintf(`{"id":%q,"field":"title","value":%q}`, id, mark))
		return job{decision: "update_field", ask: sends(w.Analyst, "ran", message), effects: writes(http.MethodPatch, id)}
	})
	m.run(t, "an approved change to a person's item", func(mark string) job {
		item := w.Write("requirement", "Theirs", "")
		id := w.Analyst.Hold("update_field", fmt.Sprintf(`{"id":%q,"field":"title","value":%q}`, item, mark))
		return job{
			decision: "held.approve", ask: func() error { return errorOf(w.Approve(w.Lead, id)) }, effects: writes(http.MethodPatch, item),
			repeatable: true, givenUp: func() bool { return w.Show(id).Status == "unknown" },
		}
	})
}

// A task's life, with its runs, has over a hundred writes. Unless -whole-matrix is given, a few are failed.
func TestEachWriteOfATasksLifeMayBeLostOrReportedLost(t *testing.T) {
	t.Parallel()
	for stored, way := range ways {
		random := rand.New(rand.NewPCG(uint64(once(stored)), 0))
		for nth, more := 0, true; more; {
			if nth++; !*wholeMatrix {
				nth += random.IntN(60)
			}
			more = nth < 1000 // for one that -run leaves out, or that fails
			t.Run(fmt.Sprint("write ", nth, " ", way), func(t *testing.T) { more = liveThrough(t, nth, stored) })
		}
	}
}

// liveThrough takes a task to its end, restarting the gateway only if that asks for it.
func liveThrough(t *testing.T, nth int, stored bool) (failed bool) {
	disk := new(faultyDisk)
	c := st.StartCrew(t, server.Options{Store: disk.options()})
	withModel(t, c, tryingAgain(killedScript))
	c.Apply(`agents: [{id: analyst, model: "maker:small", skills: [working], connections: [tracker]}]`)
	st.Must(c.Admin.EditEngagement(t.Context(), "analyst", "PU", wire.EngagementEdit{Budget: new(10 * roster.Dollar)}))(t)
	s := supervisor{c, t, c.Assign("writer", "Lead the work"), map[string]bool{}}
	disk.fail(nth, stored)
	for s.task().Status != wire.TaskDone {
		stop := startRunner(t, c.Gateway)
		stopped := func() bool {
			err := c.Core().Ledger.Health()
			return err != nil && strings.Contains(err.Error(), "restart the gateway")
		}
		st.Eventually(t, "the task is done, or the ledger has stopped", func() bool { return stopped() || s.decide() })
		if stopped() {
			st.Same(t, "a write that was stored stopped it", stored, true)
			c.Restart()
		}
		stop()
	}
	failed = disk.mend()
	s.checkHistory()
	s.checkWrites()
	return failed
}

// tryingAgain makes a script repeat a call that the fault turned away, as a model would.
func tryingAgain(script scripted.Script) scripted.Script {
	return func(c scripted.Conversation) scripted.Reply {
		c.Turns = slices.Clone(c.Turns)
		for i, turn := range c.Turns {
			c.Turns[i].Results = slices.DeleteFunc(slices.Clone(turn.Results), func(r scripted.Result) bool {
				return strings.Contains(r.Text, "did not run") && strings.Contains(r.Text, errInjected.Error())
			})
		}
		return script(c)
	}
}
