package standin

import (
	"cmp"
	"slices"
)

const waiting = "waiting"

// An approval does not record who gave its verdict, or when.
type approval struct{ Item, User, Status string }

func (a *approval) identity() ref { return itemRef(a.Item).child("approvals", a.User) }

func (a *approval) view(c *call) view {
	return view{
		attributes{"status": a.Status},
		[]relation{toOne("user", userRef(a.User))},
		links{Self: c.url(itemRef(a.Item), "approvals", a.User)},
	}
}

func (it *item) approvalBy(user string) *approval {
	return find(it.Approvals, func(a *approval) bool { return a.User == user })
}

func (c *call) namedApproval() (*approval, error) {
	if a := c.item.approvalBy(c.param("user")); a != nil {
		return a, nil
	}
	return nil, notFound("Approval", c.param("user"))
}

func (c *call) getApproval() (response, error)   { return c.found(c.namedApproval()) }
func (c *call) listApprovals() (response, error) { return list(c, c.item.Approvals) }

type verdict struct {
	Status string `json:"status"`
}

func (c *call) createApprovals() (response, error) {
	c.editItem(c.item)
	return createEach(c, "workitem_approvals", func(in envelope, attrs verdict) (*approval, error) {
		reviewer, err := in.required("user", "users")
		a := &approval{Item: c.item.fullID(), User: reviewer}
		switch {
		case err != nil:
			return nil, err
		case c.item.approvalBy(reviewer) != nil:
			return nil, conflict(in.at, a.identity(), "The user '%s' is already an approver.", reviewer)
		case !c.mayReview(c.Users[reviewer]):
			return nil, badBody(in.relationship("user"), "The user '%s' is not allowed to approve this Work Item.", reviewer)
		}
		c.item.Approvals = append(c.item.Approvals, a)
		return a, c.decide(a, in, cmp.Or(attrs.Status, waiting))
	})
}

func (c *call) mayReview(u *user) bool {
	return c.opts.Quirks.AnyoneReviews || u != nil && (u.administers(c.project.ID) || u.holds(c.project.ID, "project_approver"))
}

func (c *call) decide(a *approval, in envelope, status string) error {
	switch {
	case !slices.Contains([]string{waiting, "approved", "disapproved"}, status):
		return badBody(in.attribute("status"), "Unknown approval status '%s'.", status)
	case c.opts.Quirks.OwnVerdictOnly && status != waiting && a.User != c.user.ID:
		return errForbidden
	}
	a.Status = status
	return nil
}

func (c *call) patchApproval() (response, error) {
	a, err := c.namedApproval()
	if err != nil {
		return response{}, err
	}
	c.editItem(c.item)
	return patchOne(c, a, func(in envelope, attrs verdict) error { return c.decide(a, in, attrs.Status) })
}

func (c *call) deleteApproval() (response, error) {
	gone, err := c.namedApproval()
	c.editItem(c.item)
	c.item.Approvals = without(c.item.Approvals, func(a *approval) bool { return a == gone })
	return noContent, err
}
