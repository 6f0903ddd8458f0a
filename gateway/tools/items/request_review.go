package items

import (
	"context"
	"fmt"

	"remit/gateway/input"
	"remit/gateway/wire"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "request_review", plan: taking(planReview), required: []string{"id"},
		access: input.AskReview, kind: input.Item,
		description: "Asks people to review a work item, through Polarion's own approvals.",
		arguments: `"id": ` + anItem + `,
			"reviewers": {"type": "array", "maxItems": 20, "items": ` + aName + `, "description": "People's user ids in Polarion; your supervisor by default."}`,
	})
}

type reviewRequest struct {
	ID        string   `json:"id"`
	Reviewers []string `json:"reviewers"`
}

func planReview(ctx context.Context, c *call, args reviewRequest) (work, error) {
	it, err := c.item(ctx, input.AskReview, polarion.Approvals, args.ID)
	if err != nil {
		return nil, err
	}
	if c.users = args.Reviewers; len(c.users) == 0 {
		if c.users = c.supervisor(); len(c.users) == 0 {
			return nil, mistaken("name the reviewers: the team file gives your supervisor no polarion_user")
		}
	}
	unasked := func(it *polarion.Item, users []string) []string {
		return polarion.Lacking(each(it.Approvals, func(a polarion.Approval) string { return a.User }), users, itself)
	}
	reviewers := unasked(it.Item, c.users)
	if len(reviewers) == 0 {
		return c.nothingToDo("a review of %s has been asked of %s already.", it.ID, list(c.users)), nil
	}
	c.willChange(wire.Change{Target: it.ID, Field: "reviewers", New: list(reviewers)})
	return func(ctx context.Context) (string, error) {
		return "", c.apply(ctx, it, write{
			send: func() error { return c.project.RequestApprovals(ctx, it.ID, reviewers...) },
			kept: func(after *polarion.Item) error {
				if left := unasked(after, reviewers); len(left) > 0 {
					return notKept("%s is not among the reviewers of %s", list(left), it.ID)
				}
				return nil
			},
			done: fmt.Sprintf("Asked %s to review %s.", list(reviewers), it.ID),
		})
	}, nil
}

// supervisor returns the Polarion user of the agent's supervisor, if there is one.
func (c *call) supervisor() []string {
	if engagement, _ := c.roster.Engagement(c.caller.Agent, c.caller.Project); engagement != nil {
		if person := c.roster.Person(engagement.Supervisor); person != nil && person.PolarionUser != "" {
			return []string{person.PolarionUser}
		}
	}
	return nil
}
