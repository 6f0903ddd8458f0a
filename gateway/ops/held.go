package ops

import (
	"cmp"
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
	h, err := s.readHold(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.showHold(ctx, h)
}

// HeldBrief is [Session.Held] as a list has it, which costs the same however large the call.
func (s Session) HeldBrief(ctx context.Context, id string) (*wire.Held, error) {
	h, err := s.readHold(ctx, id)
	if err != nil {
		return nil, err
	}
	return new(describeHold(h)), nil
}

// HeldDetail is [Session.Held] with the place that it changes, and who has edited or acknowledged it.
func (s Session) HeldDetail(ctx context.Context, id string) (*wire.HeldDetail, error) {
	h, err := s.readHold(ctx, id)
	if err != nil {
		return nil, err
	}
	held, err := s.showHold(ctx, h)
	if err != nil {
		return nil, err
	}
	detail := &wire.HeldDetail{
		Held: *held, WordedBy: h.Caller.Editor.Person, Replaces: h.Replaces, ReplacedBy: h.ReplacedBy,
		Acknowledged: (*wire.Acknowledgement)(h.Acknowledged),
	}
	detail.Excerpt, err = s.Gateway.Excerpt(h.Excerpt)
	return detail, err
}

func (s Session) readHold(ctx context.Context, id string) (*holds.Hold, error) {
	h, err := s.Gateway.Held(id)
	if err != nil {
		return nil, err
	}
	facts := aboutHold("held.read", h)
	facts.Read = true
	return h, s.allow(ctx, facts)
}

// HeldImage returns one of the images that a held call adds.
func (s Session) HeldImage(ctx context.Context, id, handle string) (*wire.Image, error) {
	h, err := s.readHold(ctx, id)
	if err != nil {
		return nil, err
	}
	changes, err := s.Gateway.Changes(h.Changes)
	if !slices.ContainsFunc(changes, func(c wire.Change) bool { return slices.Contains(c.Images, handle) }) {
		return nil, cmp.Or(err, notFound("image", handle))
	}
	image, content, err := provenance.GetImage(s.Gateway.Store, h.Caller.Agent, h.Caller.Project, handle)
	return &wire.Image{ID: handle, MediaType: image.MediaType, Data: content}, err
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
		image, err := s.HeldImage(ctx, id, handle)
		if err != nil {
			return nil, err
		}
		images = append(images, *image)
	}
	return images, nil
}

func aboutHold(operation string, h *holds.Hold) gateway.Facts {
	facts := about(operation, h.ID)
	facts.Held, facts.Agent, facts.Project = h.Facts(), h.Caller.Agent, h.Caller.Project
	facts.Connection, facts.Tool, facts.Task = h.Connection, h.Tool, h.Caller.Task
	return facts
}

func (s Session) showHold(ctx context.Context, h *holds.Hold) (*wire.Held, error) {
	done, err := s.TakeTurn(ctx, weightOf(h))
	if err != nil {
		return nil, err
	}
	defer done()
	held := describeHold(h)
	args, err := s.Gateway.Holds.Args(h)
	if err == nil {
		held.Args = args.JSON()
	} else if !held.Pruned {
		return nil, err
	}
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
		DecidedBy: strings.Join(h.DecidedBy(), ","), Note: h.Note, Pruned: h.Pruned(),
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
