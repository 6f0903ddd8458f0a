package rules

import (
	"cmp"
	"fmt"

	"remit/gateway"
	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/reload"
	"remit/gateway/wire"
)

func mayRollBack(v *frame.Visit) bool { return v.May(v.Context(), gateway.OperationRollback, "") }

type rollbackPage struct {
	Target      *ops.PolicyEdition
	Chosen      string
	To          string // how the rollback names it
	Bundles     []choice
	Comparison  *comparison
	MayRollBack bool
}

func confirmRollback(v *frame.Visit) (*rollbackPage, error) {
	q, err := frame.Query[struct{ To string }](v)
	if err != nil {
		return nil, err
	}
	bundles, previous, err := bundleChoices(v, q.To)
	if err != nil {
		return nil, err
	}
	p := &rollbackPage{Chosen: cmp.Or(q.To, previous, reload.Stock), Bundles: bundles, MayRollBack: mayRollBack(v)}
	if q.To == "" { // so that the address goes on naming one bundle
		return nil, frame.Redirect(frame.Address("/policy/rollback", "to", p.Chosen))
	}
	if p.Target, err = v.PolicyEdition(v.Context(), p.Chosen); err != nil {
		return nil, err
	}
	if p.To = p.Target.ID; p.Target.From.IsZero() { // it was never activated, so only its name finds it
		p.To = reload.Stock
	}
	p.Comparison, err = comparisonOf(v, wire.Active, p.To, ops.OnlyRules)
	return p, err
}

type rollbackForm struct {
	To   string `form:"to,required"`
	From string `form:"from,required"` // what was in force when the person read what would change
}

func rollBack(v *frame.Visit, f rollbackForm) (frame.Done, error) {
	now, err := v.Rollback(v.Context(), wire.Rollback(f))
	if err != nil {
		return frame.Done{}, err
	}
	return frame.Done{To: "/policy", Notice: fmt.Sprintf("Bundle %.12s is in force, until the source changes.", now.ID)}, nil
}
