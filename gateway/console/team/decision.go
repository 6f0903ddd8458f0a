package team

import (
	"html/template"
	"slices"

	"remit/gateway/console/changes"
	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

// A decision is the box in which a task gets what it waits for. The board and the task's page have the same.
type decision struct {
	*wire.Task
	Asked    []wire.Question // with a result, its open decisions
	Access   []access
	Changes  template.HTML
	Outlines []ops.Outline

	MayAnswer, MayGrant, MayApprove, MaySendBack, MayHandOver bool
}

// An access is a question for a connection's scope.
type access struct {
	wire.Question
	Task    string
	Offered bool // whether the system has the options, which are fetched only when they are shown
	Fetched bool
	Scopes  []string
}

func decisionOn(v *frame.Visit, t *wire.Task) (d *decision, err error) {
	ctx := v.Context()
	d = &decision{Task: t}
	for _, q := range t.Questions {
		if q.Connection == "" {
			d.Asked = append(d.Asked, q)
		} else {
			d.Access = append(d.Access, access{Question: q, Task: t.ID, Offered: v.OffersScopes(q.Connection)})
		}
	}
	d.MayAnswer = len(t.Questions) > 0 && v.MayOnTask(ctx, "answer", t.ID)
	d.MayGrant = len(d.Access) > 0 && v.MayOnEngagement(ctx, "scope.answer", t.Agent, t.Project)
	d.MayHandOver = awaitsClient(t) && mayHandOver(v)
	if len(t.Held) > 0 {
		if d.Changes, err = changes.Set(v, t.ID); err != nil {
			return nil, err
		}
	}
	if t.Submission != nil {
		d.MayApprove = t.Status.Open() && v.MayOnTask(ctx, "approve", t.ID)
		d.MaySendBack = t.Status.Open() && v.MayOnTask(ctx, "send_back", t.ID)
		d.Outlines, err = v.Outlines(ctx, t.ID)
	}
	return d, err
}

// awaitsClient reports whether a task waits for an outside client to be given its token.
func awaitsClient(t *wire.Task) bool { return t.Status == wire.TaskQueued && t.NeedsPerson }

func mayHandOver(v *frame.Visit) bool { return v.May(v.Context(), "token.create", "") }

// Stopped reports whether the agent gave up, and did not ask.
func (d *decision) Stopped() bool { return stopped(d.Task) }

func stopped(t *wire.Task) bool {
	return slices.ContainsFunc(t.Questions, func(q wire.Question) bool { return q.Stopped })
}

// standing is a task's badge, which says more than its status where that would mislead.
func standing(t wire.Task) template.HTML {
	switch {
	case stopped(&t):
		return `<span class="badge bad">Stopped</span>`
	case t.Reviewer != "" && !t.NeedsPerson:
		return frame.Badge(string(wire.TaskWaitingSubtasks))
	case t.Status == wire.TaskBlocked:
		return `<span class="badge">After another task</span>`
	case awaitsClient(&t):
		return `<span class="badge warn">Needs its client</span>`
	default:
		return frame.Badge(string(t.Status))
	}
}

type options struct {
	Task   *wire.Task
	Access access
}

func showOptions(v *frame.Visit) (*options, error) {
	t, err := taskAt(v, v.PathValue("id"))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(t.Questions, func(q wire.Question) bool { return q.Connection == v.PathValue("connection") })
	if i < 0 {
		return nil, frame.Redirect("/tasks/" + t.ID)
	}
	offered, err := v.ScopeOptions(v.Context(), t.ID, t.Questions[i].Connection)
	if err != nil {
		return nil, err
	}
	return &options{t, access{t.Questions[i], t.ID, offered.Fetched, true, offered.Options}}, nil
}
