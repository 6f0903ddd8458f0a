package changes

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/console/frame"
	"remit/gateway/holds"
	"remit/gateway/wire"
)

// A decision is the form of either box.
type decision struct {
	Digest  string            `form:"digest"`  // of the one call
	Shown   map[string]string `form:"shown"`   // the digest of each call of a set, by its id
	Approve []string          `form:"approve"` // the ids that are ticked
	Wording map[string]string `form:"wording"` // by a call's id and the text's JSON Pointer, edited or not
	Note    string            `form:"note,prose"`
}

// edits returns the texts of a call that the person has changed.
func (d decision) edits(v *frame.Visit, id string) (wire.Wording, error) {
	held, err := v.Held(v.Context(), id)
	if err != nil {
		return nil, err
	}
	leaves, _ := leavesOf(held.Args)
	edits := wire.Wording{}
	for _, l := range wordingIn(leaves) {
		if text, sent := d.Wording[id+string(l.At)]; sent && text != l.Value {
			edits[string(l.At)] = text
		}
	}
	return edits, nil
}

func approve(v *frame.Visit, d decision) (frame.Done, error) {
	id := v.PathValue("id")
	edits, err := d.edits(v, id)
	if err != nil {
		return frame.Done{}, err
	} else if len(edits) == 0 {
		return told(v.Approve(v.Context(), id, wire.Approve{Digest: d.Digest}))
	}
	edit, err := v.EditHeld(v.Context(), id, wire.HeldEdit{Digest: d.Digest, Wording: edits})
	done, err := told(edit, err)
	if done.Notice = "Your wording took the place of the agent's. " + done.Notice; err == nil && v.Origin() == "/held/"+id {
		done.To = "/held/" + edit.ID
	}
	return done, err
}

func always(v *frame.Visit, d decision) (frame.Done, error) {
	id := v.PathValue("id")
	for _, shown := range slices.AppendSeq([]string{id}, maps.Keys(d.Shown)) { // an edit of another call in its set would be lost
		if edits, err := d.edits(v, shown); err != nil {
			return frame.Done{}, err
		} else if len(edits) > 0 {
			return frame.Done{}, frame.Fail(http.StatusUnprocessableEntity, "Always allow runs the call as the agent worded it, and keeps no edit. Undo your edit, or choose Approve and run.")
		}
	}
	held, err := v.Approve(v.Context(), id, wire.Approve{Digest: d.Digest, Always: true})
	done, err := told(held, err)
	if err == nil && holds.Status(held.Status) != holds.Stale {
		done.Notice += fmt.Sprintf(" From now on %s has a standing approval for %s in %s.", held.Agent, held.Tool, held.Project)
	}
	done.Midway = len(d.Shown) > 1 // a fresh form would tick again what the person had unticked
	return done, err
}

func deny(v *frame.Visit, d decision) (frame.Done, error) {
	held, err := v.Deny(v.Context(), v.PathValue("id"), wire.Deny{Note: d.Note})
	return told(held, frame.At("note", err))
}

func acknowledge(v *frame.Visit, d decision) (frame.Done, error) {
	_, err := v.Acknowledge(v.Context(), v.PathValue("id"), wire.Acknowledge{Note: d.Note})
	return frame.Done{Notice: "Acknowledged. Your note is on the record."}, frame.At("note", err)
}

func denyAll(v *frame.Visit, d decision) (frame.Done, error) {
	d.Approve = nil
	return review(v, d)
}

// review decides only the calls that were shown, so one that came since stays pending.
func review(v *frame.Visit, d decision) (frame.Done, error) {
	r := wire.ChangeSetReview{Wording: map[string]wire.Wording{}}
	for _, id := range slices.Sorted(maps.Keys(d.Shown)) {
		if !slices.Contains(d.Approve, id) {
			if strings.TrimSpace(d.Note) == "" {
				return frame.Done{}, frame.Invalid("note", "a change that is not approved is denied, and needs a note that tells the agent what to do instead")
			}
			r.Decisions = append(r.Decisions, wire.HeldDecision{ID: id, Note: d.Note})
			continue
		}
		edits, err := d.edits(v, id)
		if err != nil {
			return frame.Done{}, err
		} else if len(edits) > 0 {
			r.Wording[id] = edits
		}
		r.Decisions = append(r.Decisions, wire.HeldDecision{ID: id, Digest: d.Shown[id]})
	}
	set, err := v.ReviewChanges(v.Context(), v.PathValue("id"), r)
	if err != nil {
		return frame.Done{}, overtaken(err)
	}
	return tally(set.Held, len(r.Wording)), nil
}

func told(held *wire.Held, err error) (frame.Done, error) {
	if err != nil {
		return frame.Done{}, overtaken(err)
	}
	status := holds.Status(held.Status)
	done := frame.Done{Notice: outcomeOf(held.Status, strings.Split(held.DecidedBy, ",")), Warning: status != holds.Done && status != holds.Denied}
	if done.Warning && held.Note != "" {
		done.Notice += " The cause: " + held.Note
	}
	return done, nil
}

var tallied = []struct {
	status holds.Status
	words  string
}{
	{holds.Done, "approved and run"}, {holds.Denied, "denied"}, {holds.Pending, "still waiting for an approval"},
	{holds.Stale, "gone stale and not run"}, {holds.Failed, "failed"}, {holds.Unknown, "sent with an unknown outcome"},
}

func tally(decided []wire.Held, edited int) frame.Done {
	counts := map[holds.Status]int{}
	for _, held := range decided {
		counts[holds.Status(held.Status)]++
	}
	var parts []string
	for _, t := range tallied {
		if counts[t.status] > 0 {
			parts = append(parts, fmt.Sprint(counts[t.status], " ", t.words))
		}
	}
	done := frame.Done{Notice: strings.Join(parts, ", ") + ".", Warning: counts[holds.Done]+counts[holds.Denied] < len(decided)}
	if edited > 0 {
		done.Notice += fmt.Sprintf(" You reworded %d.", edited)
	}
	return done
}

// overtaken tells someone whose decision came second what the first one was.
func overtaken(err error) error {
	late, ok := errors.AsType[*gateway.NotPendingError](err)
	if !ok {
		return err
	}
	h := late.Hold
	outcome := outcomeOf(string(h.Status), h.DecidedBy())
	if h.ReplacedBy != "" {
		outcome = h.Editor + " approved it with other wording."
	}
	said := fmt.Sprintf("the call of %s was no longer open, so your decision was not applied. %s", h.Name(), outcome)
	return frame.Fail(http.StatusConflict, "%s", strings.Replace(err.Error(), late.Error(), said, 1))
}
