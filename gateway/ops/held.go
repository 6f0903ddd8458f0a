package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/policy"
	"remit/gateway/provenance"
	"remit/gateway/wire"
)

// HeldCalls lists the held calls that the person may see, those that need a person first.
func (s Session) HeldCalls(ctx context.Context, f wire.HeldFilter) ([]wire.Held, error) {
	reach, err := s.reach(ctx, "held.read", f.Project)
	if err != nil {
		return nil, err
	}
	if err := s.Gateway.ExpireHolds(); err != nil {
		return nil, err
	}
	projects, err := s.Gateway.Holds.Projects()
	if projects = reach.among(projects); err != nil || len(projects) == 0 {
		return nil, err
	}
	found, err := s.Gateway.Holds.List(holds.Filter{Status: holds.Status(f.Status), Agent: f.Agent, Task: f.Task, Projects: projects, Limit: f.Limit})
	list := make([]wire.Held, len(found))
	for i, h := range found {
		list[i] = describeHold(h)
	}
	return list, err
}

// Held returns one held call with its arguments and result.
func (s Session) Held(ctx context.Context, id string) (*wire.Held, error) {
	h, err := s.Gateway.Held(id)
	if err != nil {
		return nil, err
	}
	facts := aboutHold("held.read", h)
	facts.Read = true
	return s.onHold(ctx, facts, func(*gateway.Permit) (*holds.Hold, error) { return h, nil })
}

// HeldImages returns the images that a held call adds.
func (s Session) HeldImages(ctx context.Context, id string) (images []wire.Image, _ error) {
	held, err := s.Held(ctx, id)
	if err != nil {
		return nil, err
	}
	var handles []string
	for _, change := range held.Changes {
		handles = append(handles, change.Images...)
	}
	slices.Sort(handles)
	for _, handle := range slices.Compact(handles) {
		image, content, err := provenance.GetImage(s.Gateway.Store, held.Agent, held.Project, handle)
		if err != nil {
			return nil, err
		}
		images = append(images, wire.Image{ID: handle, MediaType: image.MediaType, Data: content})
	}
	return images, nil
}

// Approve agrees to a held call, which then runs unless it needs more approvers or has gone stale.
func (s Session) Approve(ctx context.Context, id string, a wire.Approve) (*wire.Held, error) {
	h, err := s.Gateway.Held(id)
	if err != nil {
		return nil, err
	}
	facts := with(aboutHold("held.approve", h), a)
	if facts.Decides = true; a.Always {
		// It is an approval as well, so a rule about approvals must not be passed by.
		if s.Gateway.Would(ctx, s.caller, facts.Facts).Effect == policy.Allow {
			facts.Operation = "held.always"
		} else {
			a.Always = false
		}
	}
	return s.onHold(ctx, facts, func(p *gateway.Permit) (*holds.Hold, error) {
		approval := gateway.Approval{ID: id, Digest: a.Digest}
		if a.Always {
			approval.Accepted = func(h *holds.Hold) error {
				if err := s.addStanding(p, h); err != nil {
					return fmt.Errorf("the call is approved, but the standing approval was not saved: %w", err)
				}
				return nil
			}
		}
		return s.Gateway.Approve(ctx, p, approval)
	})
}

// Deny ends a held call without running it.
func (s Session) Deny(ctx context.Context, id string, d wire.Deny) (*wire.Held, error) {
	d.Note = strings.TrimSpace(d.Note)
	if err := checkNote(d.Note); err != nil {
		return nil, err
	}
	h, err := s.Gateway.Held(id)
	if err != nil {
		return nil, err
	}
	facts := with(aboutHold("held.deny", h), d)
	facts.Decides = true
	return s.onHold(ctx, facts, func(p *gateway.Permit) (*holds.Hold, error) { return s.Gateway.Deny(p, id, d.Note) })
}

func checkNote(note string) error {
	const maxNote = 2000
	if strings.TrimSpace(note) == "" || len(note) > maxNote {
		return invalid("a denial needs a note, of at most %d bytes, that tells the agent what to do instead", maxNote)
	}
	return nil
}

func aboutHold(operation string, h *holds.Hold) gateway.Facts {
	facts := about(operation, h.ID)
	facts.Held, facts.Agent, facts.Project = h.Facts(), h.Caller.Agent, h.Caller.Project
	facts.Connection, facts.Tool, facts.Task = h.Connection, h.Tool, h.Caller.Task
	return facts
}

// onHold performs an operation that ends with a hold, and shows that hold in full.
func (s Session) onHold(ctx context.Context, facts gateway.Facts, work func(*gateway.Permit) (*holds.Hold, error)) (*wire.Held, error) {
	h, err := perform(ctx, s, facts, work)
	if err != nil {
		return nil, err
	}
	args, err := s.Gateway.Holds.Args(h)
	if err != nil {
		return nil, err
	}
	held := describeHold(h)
	held.Args = args.JSON()
	if held.Changes, err = s.Gateway.Changes(h.Changes); err != nil {
		return nil, err
	}
	if held.Result, err = s.Gateway.Holds.Result(h); err != nil {
		return nil, fmt.Errorf("held call %s is %s, but its result cannot be read: %w", h.ID, h.Status, err)
	}
	return &held, nil
}

func describeHold(h *holds.Hold) wire.Held {
	held := wire.Held{
		ID: h.ID, Status: string(h.Status), Agent: h.Caller.Agent, Project: h.Caller.Project, Task: h.Caller.Task,
		Tool: h.Name(), Targets: h.Targets, Reason: h.Reason, Findings: describeFindings(h.Findings), Digest: h.Seal(),
		Decision: fmt.Sprint(h.Decision), Created: h.Created, Expires: h.Expires,
		DecidedBy: strings.Join(h.DecidedBy(), ","), Note: h.Note,
	}
	for _, a := range h.Approvals {
		held.Approvals = append(held.Approvals, wire.Approval(a))
	}
	return held
}

func describeFindings(findings []policy.Finding) []wire.Finding {
	described := make([]wire.Finding, len(findings))
	for i, f := range findings {
		described[i] = wire.Finding{Rule: f.Rule, Reason: f.Reason, Approvers: (*wire.Approvers)(f.Approvers), Counted: f.Counted}
	}
	return described
}
