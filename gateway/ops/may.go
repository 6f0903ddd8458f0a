package ops

import (
	"context"
	"slices"

	"remit/gateway"
	"remit/gateway/policy"
)

// These ask the policy what it would say, so that an interface offers only what
// would work. They record nothing, and permit nothing.

func (s Session) would(ctx context.Context, facts gateway.Facts) bool {
	return s.Gateway.Would(ctx, s.caller, facts.Facts).Effect == policy.Allow
}

// May reports whether the person may perform an operation in a project, or with "" across all of them.
func (s Session) May(ctx context.Context, operation, project string) bool {
	return s.would(ctx, reading(operation, project))
}

// MaySomewhere reports whether the person may perform an operation in any project.
func (s Session) MaySomewhere(ctx context.Context, operation string) bool {
	in := s.allowedIn(ctx, reading(operation, ""))
	return in("") || slices.ContainsFunc(projectsOf(s.Gateway.Roster()), in)
}

// MayOnEngagement is [Session.May] for an operation on an agent's work in a project.
func (s Session) MayOnEngagement(ctx context.Context, operation, agent, project string) bool {
	return s.would(ctx, aboutEngagement(operation, agent, project))
}

// MayOnTask is [Session.May] for a verb, such as "approve", on a task or a chat.
func (s Session) MayOnTask(ctx context.Context, verb, id string) bool {
	t, err := s.task(id)
	return err == nil && s.would(ctx, aboutTask(verb, t))
}

// MayOnHeld is [Session.May] for an operation on a held call.
func (s Session) MayOnHeld(ctx context.Context, operation, id string) bool {
	h, err := s.Gateway.Holds.Get(id)
	return err == nil && s.would(ctx, aboutHold(operation, h))
}

// Projects lists the projects whose team the person may see.
func (s Session) Projects(ctx context.Context) []string {
	return reach{includes: s.allowedIn(ctx, reading("team.read", ""))}.among(projectsOf(s.Gateway.Roster()))
}
