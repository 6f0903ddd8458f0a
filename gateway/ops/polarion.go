package ops

import (
	"context"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// SetUpPolarion adds whatever Polarion lacks of Remit's types, fields, link roles and bot users.
func (s Session) SetUpPolarion(ctx context.Context, request wire.Setup) (*wire.SetupReport, error) {
	facts := with(about("polarion.setup", strings.Join(request.Projects, ",")), request)
	if slices.Contains(request.Projects, "") {
		facts.Malformed = invalid("a project's id cannot be empty")
	}
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.SetupReport, error) {
		report, err := s.Mirror.Setup(ctx, request)
		if err != nil || request.DryRun || len(report.Changes) == 0 {
			return report, err
		}
		return report, p.Author().Commit(strings.Join(report.Changes, "; "), func(*store.Tx) error { return nil })
	})
}

// PolarionStatus says whether each token signs in, and what is waiting to be written.
func (s Session) PolarionStatus(ctx context.Context) (*wire.PolarionStatus, error) {
	facts := reading("team.read", "")
	if err := s.allow(ctx, facts); err != nil {
		return nil, err
	}
	status, err := s.Mirror.Status(ctx)
	if err != nil {
		return nil, err
	}
	allowedIn := s.allowedIn(ctx, facts)
	status.SignIns = slices.DeleteFunc(status.SignIns, func(in wire.SignIn) bool { return !allowedIn(in.Project) })
	status.Waiting = slices.DeleteFunc(status.Waiting, func(j wire.WaitingJob) bool { return !allowedIn(j.Project) })
	return status, nil
}
