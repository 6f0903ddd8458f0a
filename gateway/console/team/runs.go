package team

import (
	"strconv"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

// A trace is some of an agent's calls, newest first.
type trace struct {
	Steps []ops.Step
	pager
}

func traceOf(v *frame.Visit, read func(before int64, limit int) ([]ops.Step, error)) (t trace, err error) {
	const shown = 25
	before, _ := strconv.ParseUint(v.URL.Query().Get("before"), 10, 63) // anything else is the start
	if before > 0 {
		t.Newer = frame.Address(v.URL.RequestURI(), "before", "")
	}
	if t.Steps, err = read(int64(before), shown+1); len(t.Steps) > shown {
		t.Steps, t.Older = t.Steps[:shown], frame.Address(v.URL.RequestURI(), "before", t.Steps[shown-1].ID)
	}
	return t, err
}

type runPage struct {
	*wire.Run
	Of                *wire.Task
	Trace             trace
	MayReadTranscript bool
}

func showRun(v *frame.Visit) (p runPage, err error) {
	p.Trace, err = traceOf(v, func(before int64, limit int) (steps []ops.Step, err error) {
		p.Run, steps, err = v.RunTrace(v.Context(), v.PathValue("id"), before, limit)
		return steps, err
	})
	if err != nil {
		return p, err
	}
	if p.Of, err = taskAt(v, p.Task); err != nil {
		return p, err
	}
	v.Watch(ops.Interest{Project: p.Project, Task: p.Task, Calls: true})
	p.MayReadTranscript = mayReadTranscript(v, p.Of)
	return p, nil
}

type transcript struct {
	Of            *wire.Task // nil for someone who may read only the transcript, as of another's chat
	Agent         string
	Events        []wire.RunEvent
	Before, Later string
}

// showTranscript watches nothing, since each reading is recorded.
func showTranscript(v *frame.Visit) (*transcript, error) {
	id, w := v.PathValue("id"), windowOf(v, "after", 100)
	read, err := v.Excerpt(v.Context(), id, int64(w.skip), int64(w.size+1))
	if err != nil {
		return nil, err
	}
	events, p := cut(w, read.Events)
	t := &transcript{Agent: "the agent", Events: events, Before: p.Newer, Later: p.Older}
	if !v.MayOnTask(v.Context(), "read", id) {
		return t, nil
	}
	if t.Of, err = taskAt(v, id); err == nil {
		t.Agent = t.Of.Agent
	}
	return t, err
}
