package team

import (
	"cmp"
	"errors"
	"html/template"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/console/changes"
	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

// However much waits, a board has only so many boxes, and lists the rest a page at a time.
const (
	boxesForYou      = 5
	boxesForTeammate = 2
	rowsInQueue      = 15
)

// needs is what waits, by whose turn it is.
type needs struct{ Yours, Teammates, Others queue }

type queue struct {
	Count int
	Boxes []box // those that have waited longest
	Rows  []row // newest first, so that what has just come is in sight
	pager
}

// A row is something that waits, in a line.
type row struct {
	ops.Wait
	Title, Link, Status string
}

// A box is something that waits, with the means to decide it.
type box struct {
	ops.Wait
	Decision *decision
	Proposal *proposal
	Call     template.HTML
}

func needsOf(v *frame.Visit, waiting []ops.Wait) (n needs, err error) {
	var yours, teammates, others []ops.Wait
	decides := deciding(v)
	for _, w := range waiting {
		switch {
		case !decides(w):
			others = append(others, w)
		case w.Task != nil && !w.Task.NeedsPerson:
			teammates = append(teammates, w)
		default:
			yours = append(yours, w)
		}
	}
	var errs [3]error
	n.Yours, errs[0] = queueOf(v, "yours", yours, boxesForYou)
	n.Teammates, errs[1] = queueOf(v, "teammates", teammates, boxesForTeammate)
	n.Others, errs[2] = queueOf(v, "others", others, 0)
	return n, cmp.Or(errs[:]...)
}

// deciding tells what is the person's to decide. It asks the policy once for each engagement. A rule may
// also ask for approvers with a role, which takes a question for each held call, so only the oldest get one.
func deciding(v *frame.Visit) func(ops.Wait) bool {
	supervises, handsOver, questionsLeft := map[engagement]bool{}, mayHandOver(v), 20
	return func(w ops.Wait) bool {
		if handsOver && w.Task != nil && awaitsClient(w.Task) {
			return true
		}
		e, held := engagement{w.Agent, w.Project}, ""
		if _, asked := supervises[e]; !asked {
			supervises[e] = v.MayOnEngagement(v.Context(), "task.approve", e.agent, e.project)
		}
		if w.Held {
			held = w.ID
		} else if w.Task != nil && len(w.Task.Held) > 0 {
			held = w.Task.Held[0]
		}
		if supervises[e] || held == "" || questionsLeft == 0 {
			return supervises[e]
		}
		questionsLeft--
		return v.MayOnHeld(v.Context(), "held.approve", held)
	}
}

func queueOf(v *frame.Visit, name string, waiting []ops.Wait, boxes int) (q queue, err error) {
	q.Count, boxes = len(waiting), min(boxes, len(waiting))
	if q.Boxes, err = each(v, waiting[:boxes], boxOf); err != nil {
		return q, err
	}
	rest := waiting[boxes:]
	slices.Reverse(rest)
	rest, q.pager = within(windowOf(v, name, rowsInQueue), rest)
	q.Rows, err = each(v, rest, rowOf)
	return q, err
}

// each leaves out what a site's rule keeps from the person, which is no reason to refuse them the board.
func each[T any](v *frame.Visit, waiting []ops.Wait, show func(*frame.Visit, ops.Wait) (T, error)) (shown []T, _ error) {
	for _, w := range waiting {
		if one, err := show(v, w); err == nil {
			shown = append(shown, one)
		} else if _, refused := errors.AsType[*gateway.RefusedError](err); !refused {
			return nil, err
		}
	}
	return shown, nil
}

func boxOf(v *frame.Visit, w ops.Wait) (b box, err error) {
	switch b.Wait = w; {
	case w.Task != nil:
		b.Decision, err = decisionOn(v, w.Task)
	case w.Memory != nil:
		b.Proposal = new(proposalOf(v, *w.Memory))
	default:
		b.Call, err = changes.Held(v, w.ID)
	}
	return b, err
}

func rowOf(v *frame.Visit, w ops.Wait) (row, error) {
	switch {
	case w.Task != nil:
		return row{w, w.Task.Title, "/tasks/" + w.ID, ""}, nil
	case w.Memory != nil:
		return row{w, "Remember: " + w.Memory.Text, frame.Address("/memories", "project", w.Project, "status", wire.MemoryProposed) + "#memory-" + w.ID, wire.MemoryProposed}, nil
	}
	h, err := v.HeldBrief(v.Context(), w.ID)
	if err != nil {
		return row{}, err
	}
	status := h.Status
	if status == "pending" {
		status = "held"
	}
	return row{w, strings.TrimSpace(h.Tool + " " + plain.Shorten(strings.Join(h.Targets, ", "), 120)), "/held/" + w.ID, status}, nil
}
