package rules

import (
	"net/http"
	"strconv"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/policy/check"
)

type decisionPage struct {
	*ops.RecordedDecision

	Replayed later[*ops.Replayed]
}

func decision(v *frame.Visit) (*decisionPage, error) {
	id, err := strconv.ParseInt(v.PathValue("id"), 10, 64)
	if err != nil {
		return nil, frame.Fail(http.StatusNotFound, "A decision's id is a number.")
	}
	d, err := v.RecordedDecision(v.Context(), id)
	if err != nil {
		return nil, err
	}
	v.Project = d.Project
	return &decisionPage{d, soon(v, "Judging the stored input again", func(wait bool) (*ops.Replayed, error) {
		return d.Replay(v.Context(), wait)
	})}, nil
}

// Recorded is the explanation that the ledger alone can give.
func (p *decisionPage) Recorded() check.Explanation {
	return check.Explanation{Revision: p.Bundle, Findings: p.Grounds()}
}

// InputFits reports whether the input is stored, and short enough to show.
func (p *decisionPage) InputFits() bool {
	return p.Input.Kind() == '{' && len(p.Input) <= maxShownBytes
}
