package items

import (
	"context"
	"slices"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/polarion"
)

// What a read finds is not known when the call is judged. So the policy is asked
// again about each find, and whatever it would not let the agent read at once is
// left out. These questions permit nothing, and are not recorded.

func (c *call) would(ctx context.Context, targets ...*input.Target) policy.Decision {
	facts := c.facts
	if facts.Polarion = c.forPolicy(targets...); c.permit != nil {
		facts.Past = c.permit.Past() // or the call would count against itself
	}
	return c.g.Would(ctx, c.caller, facts)
}

// refusal returns why the policy would refuse to let the agent do something, or "".
func (c *call) refusal(ctx context.Context, target input.Target) string {
	if d := c.would(ctx, &target); d.Effect != policy.Allow && d.Effect != policy.Hold {
		return policy.Reasons(d.Findings)
	}
	return ""
}

// hidden returns, by id, why the agent may not read some of these.
func (c *call) hidden(ctx context.Context, finds []input.Target) map[string]string {
	const perQuestion = 100 // keeps each evaluation far from its time limit
	reasons := map[string]string{}
	for group := range slices.Chunk(finds, perQuestion) {
		c.sift(ctx, group, reasons)
	}
	return reasons
}

// sift halves a group until it has found what the policy objects to. Most groups pass whole.
func (c *call) sift(ctx context.Context, group []input.Target, reasons map[string]string) {
	switch reason := c.objection(ctx, group); {
	case reason == "":
	case len(group) == 1:
		reasons[group[0].ID] = reason
	default:
		c.sift(ctx, group[:len(group)/2], reasons)
		c.sift(ctx, group[len(group)/2:], reasons)
	}
}

func (c *call) objection(ctx context.Context, group []input.Target) string {
	d := c.would(ctx, each(group, func(t input.Target) *input.Target { return &t })...)
	switch d.Effect {
	case policy.Allow:
		return ""
	case policy.Hold:
		if c.permit == nil {
			return policy.Reasons(d.Findings)
		}
		own := c.would(ctx, c.targets...).Findings // a person has already agreed to whatever held the call itself
		return policy.Reasons(slices.DeleteFunc(d.Findings, func(f policy.Finding) bool {
			return slices.ContainsFunc(own, func(agreed policy.Finding) bool { return agreed.Rule == f.Rule })
		}))
	default:
		return policy.Reasons(d.Findings)
	}
}

// hiddenItems is [call.hidden] for items. It notes them for the ledger.
func (c *call) hiddenItems(ctx context.Context, items []*polarion.Item) map[string]string {
	reasons := c.hidden(ctx, each(items, func(it *polarion.Item) input.Target { return c.about(input.Read, it) }))
	for _, it := range items {
		if c.lastTypes.Add(c.object(it.ID), it.Type); reasons[it.ID] != "" && !slices.Contains(c.withheld, it.ID) {
			c.withheld = append(c.withheld, it.ID)
		}
	}
	return reasons
}

func each[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, one := range list {
		converted[i] = convert(one)
	}
	return converted
}
