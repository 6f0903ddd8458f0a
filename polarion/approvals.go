package polarion

import (
	"context"
	"path"
)

// Approval is one user's review of an item. It does not prove who gave the verdict.
type Approval struct {
	User    string `json:"-"`
	Verdict string `json:"status"`
}

// The verdicts of an approval.
const (
	Waiting     = "waiting"
	Approved    = "approved"
	Disapproved = "disapproved"
)

func approvalOf(r resource[Approval]) Approval {
	return Approval{path.Base(r.ID), r.Attributes.Verdict}
}

// RequestApprovals asks users, none of whom has been asked before, to review an item.
func (p Project) RequestApprovals(ctx context.Context, item string, users ...string) error {
	_, err := create(ctx, p.client, p.item(item, "approvals"), each(users, func(user string) resource[Approval] {
		return resource[Approval]{
			Type: "workitem_approvals", Attributes: Approval{Verdict: Waiting}, Relationships: map[string]relationship{"user": to("users", user)},
		}
	})...)
	return err
}

// SetVerdict answers a request for a review.
func (p Project) SetVerdict(ctx context.Context, item string, a Approval) error {
	return patch(ctx, p.client, p.item(item, "approvals", a.User), resource[Approval]{
		Type: "workitem_approvals", ID: p.full(item + "/" + a.User), Attributes: a,
	})
}
