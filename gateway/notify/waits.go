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
	sets := groupBy(pending, func(h *holds.Hold) [3]string { return [3]string{h.Caller.Agent, h.Caller.Project, h.Caller.Task} })
	for _, t := range open {
		key := [3]string{t.Agent, t.Project, t.ID}
		v.addTask(ctx, t, sets[key])
		delete(sets, key)
	}
	for _, set := range sets {
		v.addLooseHolds(ctx, set)
	}
	for _, h := range unknown {
		if h.Acknowledged == nil {
			v.addUnknown(ctx, h)
		}
	}
	for _, set := range groupBy(proposed, func(m wire.Memory) string { return roster.EngagementID(m.Agent, m.Project) }) {
		v.addMemories(ctx, set)
	}
	return errors.Join(errPending, errUnknown, errProposed)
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
	const mostNamed = 100
	var tools []string
	for _, h := range held {
		m.causes = append(m.causes, cause{
			key: "held/" + h.ID, since: h.Created, joins: true, sort: fmt.Sprint(h.Name(), policy.Rules(h.Findings), h.Facts().Roles),
			may: func(r Rights) bool { return r.MayOnHeld(ctx, "held.approve", h.ID) },
		})
		if tools = append(tools, h.Name()); len(m.data.Held) < mostNamed {
			m.data.Held = append(m.data.Held, h.ID)
		}
	}
	if len(held) > 0 {
		m.data.Detail = strings.TrimSpace(m.data.Detail + " Held: " + names(tools) + ".")
	}
}

// addLooseHolds adds the held calls of an outside client that has no task.
func (v *survey) addLooseHolds(ctx context.Context, held []*holds.Hold) {
	caller := held[0].Caller
	// The older ones may have had their notice.
	next := held[max(0, slices.IndexFunc(held, func(h *holds.Hold) bool { return v.told["held/"+h.ID].Cause == "" }))]
	m := v.needsYou(caller.Agent, caller.Project, plain.Count(len(held), "held call"), "/held/"+next.ID)
	m.gathers, m.joinFor = true, looseSet
	m.addHolds(ctx, held)
	m.data.Detail += " The board has all that waits, and any calls that follow: " + v.link("/projects/"+caller.Project)
}

func (v *survey) addUnknown(ctx context.Context, h *holds.Hold) {
	m := v.needsYou(h.Caller.Agent, h.Caller.Project, "an approved call whose outcome is unknown", "/held/"+h.ID)
	m.data.Held, m.data.Detail = []string{h.ID}, "The call of "+inert(h.Name())+" may have run, and is not tried again. Look at the system, and say what became of it."
	m.causes = []cause{{
		key: "unknown/" + h.ID, since: cmp.Or(h.Ended, h.Created),
		may: func(r Rights) bool { return r.MayOnHeld(ctx, "held.acknowledge", h.ID) },
	}}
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
