//go:build !race

package server_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

// A fuse ends a gateway's life at one of its commits: that one is lost or
// stored, and nothing is stored after it. On disk that is a kill.
type fuse struct {
	left   atomic.Int64
	stored atomic.Bool
}

var errKilled = errors.New("killed")

func (f *fuse) commit(commit func() error) error {
	switch left := f.left.Add(-1); {
	case left > 0:
		return commit()
	case left == 0 && f.stored.Load():
		return errors.Join(commit(), errKilled)
	default:
		return errKilled
	}
}

func (f *fuse) blown() bool { return f.left.Load() <= 0 }

const never = 1 << 40

// The gateway and its runner are killed every few commits, all the way through a task.
func TestKillsLoseNothingAndRepeatNoWrite(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			f, random := new(fuse), rand.New(rand.NewPCG(seed, 0))
			f.left.Store(never)
			c := st.StartCrew(t, server.Options{Store: store.Options{Commit: f.commit}})
			withModel(t, c, killedScript)
			c.Apply(`agents: [{id: analyst, model: "maker:small", skills: [working], connections: [tracker]}]`)
			st.Must(c.Admin.EditEngagement(t.Context(), "analyst", "PU", wire.EngagementEdit{Budget: new(10 * roster.Dollar)}))(t)
			s := supervisor{c, t, c.Assign("writer", "Lead the work"), map[string]bool{}}
			kills := 0
			for ; s.task().Status != wire.TaskDone; kills++ {
				if kills > 300 {
					t.Fatalf("it gets nowhere: %+v", s.task())
				}
				f.stored.Store(random.IntN(2) == 0)
				f.left.Store(1 + random.Int64N(12))
				stop := startRunner(t, c.Gateway)
				st.Eventually(t, "the gateway is killed, or the task done", func() bool { return f.blown() || s.decide() })
				_ = c.Stop()
				f.left.Store(never)
				c.Restart()
				stop() // it can do nothing more: its leases ended with the gateway
			}
			s.checkHistory()
			writes := s.checkWrites()
			if kills < 10 || writes == 0 {
				t.Errorf("only %d kills and %d writes", kills, writes)
			}
		})
	}
}

func issue(n int) string { return fmt.Sprintf(`{"repo":"acme/app","n":%d}`, n) }

func killedScript(c scripted.Conversation) scripted.Reply {
	const submit = `{"headline":"Done","summary":"All"}`
	if strings.HasPrefix(c.System, "You are analyst") {
		return following(step{"", "tracker__get_issue", issue(9)}, step{"", "submit_for_approval", submit})(c)
	}
	return following(
		step{"", "tracker__get_issue", issue(1)},
		step{"", "ask_human", `{"questions":["Which?"]}`},
		step{"Answer: That one", "tracker__get_issue", issue(2)},
		step{"", "tracker__create_issue", issue(3)},
		step{"", "tracker__create_issue", issue(4)},
		step{"Their note: No", "delegate", `{"agent":"analyst","title":"Part","description":"A part."}`},
		step{"use review_subtask", "review_subtask", `{"task":"MADE","decision":"approve"}`},
		step{"", "submit_for_approval", submit},
		step{"Once more", "tracker__get_issue", issue(5)},
		step{"", "submit_for_approval", submit},
	)(c)
}

// A supervisor does what the task waits for, and notes each word that the gateway has taken.
type supervisor struct {
	*st.Crew
	t     *testing.T
	id    string
	taken map[string]bool
}

func (s supervisor) task() wire.Task { return s.Task(s.id) }

// decide reports whether the task is done. An error can only be the kill.
func (s supervisor) decide() (done bool) {
	ctx := s.t.Context()
	var err error
	var word string
	open, _ := s.Lead.Tasks(ctx, wire.TaskFilter{NeedsPerson: true})
	for _, task := range open {
		switch {
		case len(task.Questions) > 0 && task.Questions[0].Stopped: // too many runs in a row were lost
			if !strings.Contains(task.Questions[0].Text, "were lost") {
				transcript, _ := s.Lead.Transcript(ctx, task.ID)
				s.t.Fatalf("%s\n%+v", task.Questions[0].Text, transcript.Events)
			}
			_, err = s.Lead.Comment(ctx, task.ID, "Go on.")
		case len(task.Questions) > 0:
			word = "That one"
			_, err = s.Lead.Answer(ctx, task.ID, wire.Answer{Question: task.Questions[0].ID, Text: word})
		case task.Status == wire.TaskWaitingChanges && len(task.Held) == 2:
			_, err = s.Approve(s.Lead, task.Held[0])
		case task.Status == wire.TaskWaitingChanges:
			word = "Their note: No"
			_, err = s.Lead.Deny(ctx, task.Held[0], "No")
		case task.Submission != nil && task.Submission.Number == 1:
			word = "Once more"
			_, err = s.Lead.SendBack(ctx, task.ID, wire.TaskReview{Submission: 1, Feedback: word})
		case task.Submission != nil:
			_, err = s.Lead.ApproveTask(ctx, task.ID, task.Submission.Number)
			return err == nil
		}
		if word != "" && s.taken[word] {
			s.t.Fatalf("%q was taken, and then asked for again", word)
		}
		s.taken[word] = err == nil
	}
	return false
}

// checkWrites returns how many calls reached the tracker.
func (s supervisor) checkWrites() int {
	t, c := s.t, s.Crew
	writes := make([]string, len(c.Tracker.Calls()))
	for i, call := range c.Tracker.Calls() {
		writes[i] = call.Args
	}
	st.Same(t, fmt.Sprint("distinct writes among ", writes), len(slices.Compact(slices.Sorted(slices.Values(writes)))), len(writes))
	st.Same(t, "the denied write ran", slices.Contains(writes, issue(4)), false)
	st.Same(t, "reserved at the end", c.Budget.Spend("writer", "PU").Reserved, 0)
	st.Same(t, "the ledger's problems", len(st.Must(c.Admin.Verify(t.Context(), wire.Verify{}))(t).Problems), 0)
	return len(writes)
}

func (s supervisor) checkHistory() {
	var kinds []string
	for _, m := range s.task().Messages {
		if !strings.Contains(m.Text, "were lost") && m.Text != "Go on." {
			kinds = append(kinds, string(m.Kind))
		}
	}
	st.Same(s.t, "the history", strings.Join(kinds, " "), "assignment question answer decision decision subtask submission feedback submission closed")
	st.Same(s.t, "sub-tasks", len(st.Must(s.Lead.Tasks(s.t.Context(), wire.TaskFilter{Parent: s.id}))(s.t)), 1)
	var told strings.Builder
	for _, e := range st.Must(s.Lead.Transcript(s.t.Context(), s.id))(s.t).Events {
		if e.Kind == wire.EventInput {
			told.WriteString(e.Text)
		}
	}
	for _, word := range []string{"Lead the work", "That one", "approved by lead", "Their note: No", "Once more"} {
		st.Same(s.t, "how often the agent was told "+word, strings.Count(told.String(), word), 1)
	}
}
