package budget

import (
	"github.com/pocketbase/dbx"
	"github.com/pocketbase/pocketbase/tools/list"

	"remit/gateway/roster"
)

// Costs returns what the settled model calls among some decisions cost, by the decision's id.
func (b *Budget) Costs(decisions []string) (map[string]roster.USD, error) {
	var calls []struct {
		Decision string
		Cost     roster.USD
	}
	settled := dbx.HashExp{"decision": list.ToInterfaceSlice(decisions), "open": 0}
	err := b.store.Reader().Select("decision", "cost").From("model_calls").Where(settled).All(&calls)
	costs := map[string]roster.USD{}
	for _, c := range calls {
		costs[c.Decision] = c.Cost
	}
	return costs, err
}
