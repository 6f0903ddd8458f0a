package ops

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/policy/diff"
	"remit/gateway/roster"
)

// Offer is an engagement's terms, on their way to the roster.
type Offer struct {
	roster.Engagement
	Hire   bool  `json:"hire"`            // whether the engagement is to be new; otherwise it is replaced
	Roster int64 `json:"roster,omitzero"` // the revision against which the terms were reviewed
}

// OfferReview is what an offer would do.
type OfferReview struct {
	Roster    int64
	Changes   []roster.Change
	Widenings []diff.Group // of what the agent may do
	Oversight []diff.Group // of what people may do
	Grants    []diff.Grant
	CutShort  bool // whether there were too many calls to try them all
	ToDo      []Chore
}

// facts names the operation by how far the offer goes. Editing an engagement
// covers no new system, resource, prompt, website or teammate, whichever door it comes through.
func (o Offer) facts(snapshot *roster.Snapshot) gateway.Facts {
	operation := "roster.apply"
	if was, _ := snapshot.Engagement(o.Agent, o.Project); !o.Hire && was != nil && slices.Equal(was.Websites, o.Websites) &&
		slices.Equal(was.DelegatesTo, o.DelegatesTo) && maps.EqualFunc(was.Connections, o.Connections, sameButForScope) {
		operation = "engagement.edit"
	}
	return with(aboutEngagement(operation, o.Agent, o.Project), o)
}

func sameButForScope(a, b roster.Grant) bool {
	return slices.Equal(a.Resources, b.Resources) && slices.Equal(a.Prompts, b.Prompts)
}

// Candidates returns the roster from which an offer's terms are chosen, if the person may make one like it.
func (s Session) Candidates(ctx context.Context, agent, project string, hire bool) (*roster.Snapshot, error) {
	facts := aboutEngagement("engagement.edit", agent, project)
	if hire {
		facts.Operation = "roster.apply"
	}
	facts.Read = true
	if err := s.allow(ctx, facts); err != nil {
		return nil, err
	}
	return s.Gateway.Roster(), s.allow(ctx, reading("roster.read", ""))
}

// Fits reports an offer that would hire over an engagement, or edit one that there is not.
func (o Offer) Fits(snapshot *roster.Snapshot) error {
	switch _, status := snapshot.Engagement(o.Agent, o.Project); {
	case !o.Hire && status == roster.Missing:
		return notFound("engagement", o.ID())
	case o.Hire && status == roster.Ended:
		return fmt.Errorf("%w: the agent %s was let go from %s, and its terms are kept; rehire it on its page", ErrConflict, o.Agent, o.Project)
	case o.Hire && status != roster.Missing:
		return fmt.Errorf("%w: the agent %s already works in %s; edit its terms on its page", ErrConflict, o.Agent, o.Project)
	}
	return nil
}

// after returns the roster with the offer in it, checked as a team file would be.
func (o Offer) after(snapshot *roster.Snapshot) (*roster.Snapshot, []roster.Change, error) {
	if err := o.Fits(snapshot); err != nil {
		return nil, nil, err
	} else if o.Hire && o.Budget <= 0 {
		return nil, nil, invalid("engagement %s: budget_usd: give a budget above zero", o.ID())
	}
	file := roster.FileOf("", roster.Team{Engagements: []roster.Engagement{o.Engagement}})
	next, changes, err := snapshot.Roster.Apply(file, roster.ApplyOptions{Force: true})
	if err != nil {
		return nil, nil, InvalidError{err}
	}
	next.Applied = snapshot.Roster.Clone().Applied // it came from no file, so none undoes it unasked
	return roster.NewSnapshot(snapshot.Revision+1, next), changes, nil
}

// ReviewOffer says what an offer would change and widen, and changes nothing.
func (s Session) ReviewOffer(ctx context.Context, o Offer) (*OfferReview, error) {
	current := s.Gateway.Roster()
	facts := o.facts(current)
	facts.Read = true
	return perform(ctx, s, facts, func(*gateway.Permit) (*OfferReview, error) {
		next, changes, err := o.after(current)
		if err != nil {
			return nil, err
		}
		report, err := diff.Rosters(ctx, s.Gateway.Bundle(), current, next)
		if err != nil {
			return nil, err
		}
		review := &OfferReview{Roster: current.Revision, Changes: changes, Grants: report.Grants, CutShort: len(report.Coverage.CutShort) > 0}
		review.add(report.Widenings)
		review.ToDo, err = s.chores(next, o.Agent, o.Project)
		return review, err
	})
}

func (r *OfferReview) add(widenings []diff.Group) {
	for _, g := range widenings {
		var call struct {
			Kind input.Kind `json:"kind"`
		}
		if json.Unmarshal(g.Example.Input, &call) == nil && call.Kind == input.KindPerson {
			r.Oversight = append(r.Oversight, g)
		} else {
			r.Widenings = append(r.Widenings, g)
		}
	}
}

// MakeOffer hires an agent, or changes its terms, unless the roster has changed since the review.
func (s Session) MakeOffer(ctx context.Context, o Offer) error {
	judged := s.Gateway.Roster()
	_, err := perform(ctx, s, o.facts(judged), func(p *gateway.Permit) (*roster.Snapshot, error) {
		return s.edit(p, func(r *roster.Roster) error {
			current := s.Gateway.Roster()
			next, _, err := o.after(current)
			if err != nil {
				return err
			} else if current != judged || current.Revision != o.Roster {
				return fmt.Errorf("%w: the roster has changed since these terms were reviewed, so nothing was done; review them again", ErrConflict)
			}
			*r = *next.Roster
			return nil
		})
	})
	return err
}
