package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/gateway/holds"
	"remit/gateway/memory"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// What has no task has no end either, and one call that nobody decides must not silence its agent for days.
const looseSet = time.Hour

// findWaits adds what the console lists under Needs you.
func (v *survey) findWaits(ctx context.Context) error {
	open := v.g.Tasks.Where(func(t *tasks.Task) bool { return t.Mode == wire.ModeWork })
	pending, errPending := v.g.Holds.List(holds.Filter{Status: holds.Pending})
	unknown, errUnknown := v.g.Holds.List(holds.Filter{Status: holds.Unknown})
	proposed, errProposed := memory.List(v.g.Store, wire.MemoryFilter{Status: wire.MemoryProposed})

	pending = slices.DeleteFunc(pending, func(h *holds.Hold) bool { return h.Lapsed(v.now) })
	slices.Reverse(pending)
	sets := groupBy(pending, setOf)
	for _, t := range open {
		key := [3]string{t.Agent, t.Project, t.ID}
		v.addTask(ctx, t, sets[key])
		delete(sets, key)
	}
	for _, set := range sets {
		v.addLooseHolds(ctx, set)
	}
	for _, set := range groupBy(slices.DeleteFunc(unknown, func(h *holds.Hold) bool { return h.Acknowledged != nil }), setOf) {
		v.addUnknown(ctx, set)
	}
	for _, set := range groupBy(proposed, func(m wire.Memory) string { return roster.EngagementID(m.Agent, m.Project) }) {
		v.addMemories(ctx, set)
	}
	return errors.Join(errPending, errUnknown, errProposed)
}

func setOf(h *holds.Hold) [3]string {
	return [3]string{h.Caller.Agent, h.Caller.Project, h.Caller.Task}
}

func groupBy[K comparable, V any](all []V, key func(V) K) map[K][]V {
	groups := map[K][]V{}
	for _, one := range all {
		groups[key(one)] = append(groups[key(one)], one)
	}
	return groups
}

// needsYou adds a matter that has no causes yet.
func (v *survey) needsYou(agent, project, what, path string) *matter {
	m := &matter{kind: roster.NoticeNeedsYou, data: wire.NoticeData{
		Summary: fmt.Sprintf("Needs you: %s in %s has %s", agent, project, what), Link: v.link(path), Agent: agent, Project: project,
	}}
	v.matters = append(v.matters, m)
	return m
}

func (v *survey) addTask(ctx context.Context, t *tasks.Task, held []*holds.Hold) {
	causes, what := waitsOf(ctx, t)
	path := "/tasks/" + t.ID
	if len(held) > 0 {
		if what = append(what, plain.Count(len(held), "held call")); len(causes) == 0 {
			path += "/changes"
		}
	}
	if len(what) == 0 {
		return
	}
	m := v.needsYou(t.Agent, t.Project, strings.Join(what, " and "), path)
	m.causes, m.busy, m.gathers = causes, t.Run != "", t.Outside
	m.data.Task, m.data.Detail = t.ID, "The task is "+t.ID+"."
	if t.Origin != tasks.FromDelegation { // whose title is an agent's
		m.data.Detail = fmt.Sprintf("The task is %s, %q.", t.ID, inert(t.Title))
	}
	m.addHolds(ctx, held)
}

// waitsOf returns what a task waits for a person to do, held calls aside, and the words for it.
func waitsOf(ctx context.Context, t *tasks.Task) (causes []cause, what []string) {
	add := func(key, verb string) {
		causes = append(causes, cause{key: "task/" + t.ID + "/" + key, since: t.Updated, sort: verb, may: func(r Rights) bool {
			if verb == "" {
				return r.MayOnEngagement(ctx, "token.create", t.Agent, t.Project)
			}
			return r.MayOnTask(ctx, verb, t.ID)
		}})
	}
	for _, q := range t.Questions {
		if t.Reviewer() == "" || q.Connection != "" || q.Stopped { // the others are for its delegator
			add(q.ID, "answer")
		}
	}
	if len(causes) > 0 {
		what = append(what, plain.Count(len(causes), "question"))
	}
	switch {
	case t.Submission != nil && t.Reviewer() == "":
		add(fmt.Sprint("submission/", t.Submission.Number), "approve")
		what = append(what, "work to review")
	case t.Status == wire.TaskPaused:
		add("paused", "answer")
		what = append(what, "a task that the policy has paused")
	case t.Status == wire.TaskQueued && t.Outside:
		add("untaken", "")
		what = append(what, "a task whose client needs a token")
	}
	return causes, what
}

func (m *matter) addHolds(ctx context.Context, held []*holds.Hold) {
	for _, h := range held {
		m.causes = append(m.causes, cause{
			key: "held/" + h.ID, since: h.Created, joins: true, sort: fmt.Sprint(h.Name(), policy.Rules(h.Findings), h.Facts().Roles),
			may: func(r Rights) bool { return r.MayOnHeld(ctx, "held.approve", h.ID) },
		})
	}
	if len(held) > 0 {
		m.data.Detail = strings.TrimSpace(m.data.Detail + " Held: " + m.name(held) + ".")
	}
}

// name lists held calls in a notice, and returns the names of their tools.
func (m *matter) name(held []*holds.Hold) string {
	const mostNamed = 100
	var tools []string
	for _, h := range held {
		if tools = append(tools, h.Name()); len(m.data.Held) < mostNamed {
			m.data.Held = append(m.data.Held, h.ID)
		}
	}
	return names(tools)
}

// pageOfUntold returns the page of a held call that has had no notice, or else of the first.
func (v *survey) pageOfUntold(prefix string, held []*holds.Hold) string {
	return "/held/" + held[max(0, slices.IndexFunc(held, func(h *holds.Hold) bool { return v.told[prefix+h.ID].Cause == "" }))].ID
}

// addLooseHolds adds the held calls of an outside client that has no task.
func (v *survey) addLooseHolds(ctx context.Context, held []*holds.Hold) {
	caller := held[0].Caller
	m := v.needsYou(caller.Agent, caller.Project, plain.Count(len(held), "held call"), v.pageOfUntold("held/", held))
	m.gathers, m.joinFor = true, looseSet
	m.addHolds(ctx, held)
	m.data.Detail += " The board has all that waits, and any calls that follow: " + v.link("/projects/"+caller.Project)
}

// addUnknown takes a change set's calls together, since a restore makes all that are pending unknown at once.
func (v *survey) addUnknown(ctx context.Context, held []*holds.Hold) {
	caller := held[0].Caller
	m := v.needsYou(caller.Agent, caller.Project, plain.Count(len(held), "held call")+" whose outcome is unknown", v.pageOfUntold("unknown/", held))
	m.data.Detail = "What may have run is not tried again: " + m.name(held) + ". Look at the system, and say what became of it."
	for _, h := range held {
		m.causes = append(m.causes, cause{
			key: "unknown/" + h.ID, since: cmp.Or(h.Ended, h.Created), sort: h.Name(),
			may: func(r Rights) bool { return r.MayOnHeld(ctx, "held.acknowledge", h.ID) },
		})
	}
}

func (v *survey) addMemories(ctx context.Context, proposed []wire.Memory) {
	agent, project := proposed[0].Agent, proposed[0].Project
	m := v.needsYou(agent, project, plain.Count(len(proposed), "proposal")+" of something to remember", "/projects/"+project)
	m.gathers, m.joinFor = true, looseSet
	for _, one := range proposed {
		m.causes = append(m.causes, cause{
			key: "memory/" + one.ID, since: one.Proposed, joins: true,
			may: func(r Rights) bool { return r.MayOnEngagement(ctx, "memory.approve", agent, project) },
		})
	}
}
