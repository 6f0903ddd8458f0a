package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/mirror"
	"remit/gateway/roster"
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
	return s.polarionStatus(ctx, func() (*wire.PolarionStatus, error) { return s.Mirror.Status(ctx) })
}

// PolarionBacklog is [Session.PolarionStatus] without the tokens, and so without asking Polarion.
func (s Session) PolarionBacklog(ctx context.Context) (*wire.PolarionStatus, error) {
	return s.polarionStatus(ctx, func() (*wire.PolarionStatus, error) { return s.Mirror.Backlog(s.Gateway.Roster()) })
}

// PolarionAccounts lists the service account and the bot users. If told to ask, it tries each in Polarion.
func (s Session) PolarionAccounts(ctx context.Context, ask bool) ([]wire.Account, error) {
	if err := s.allow(ctx, reading("secret.list", "")); err != nil {
		return nil, err
	}
	accounts, allowedIn := s.Mirror.Accounts(ctx, ask), s.allowedIn(ctx, reading("team.read", ""))
	for i, a := range accounts {
		accounts[i].SignIns = slices.DeleteFunc(a.SignIns, func(in wire.SignIn) bool { return !allowedIn(in.Project) })
	}
	return accounts, nil
}

func (s Session) polarionStatus(ctx context.Context, find func() (*wire.PolarionStatus, error)) (*wire.PolarionStatus, error) {
	facts := reading("team.read", "")
	if err := s.allow(ctx, facts); err != nil {
		return nil, err
	}
	status, err := find()
	if err != nil {
		return nil, err
	}
	allowedIn := s.allowedIn(ctx, facts)
	status.SignIns = slices.DeleteFunc(status.SignIns, func(in wire.SignIn) bool { return !allowedIn(in.Project) })
	hidden := func(j wire.WaitingJob) bool { return !allowedIn(j.Project) }
	status.Waiting, status.GivenUp = slices.DeleteFunc(status.Waiting, hidden), slices.DeleteFunc(status.GivenUp, hidden)
	status.NotSetUp = slices.DeleteFunc(status.NotSetUp, func(project string) bool { return !allowedIn(project) })
	return status, nil
}

// OverlapError names the edits in Polarion whose entries have changed in the gateway too.
type OverlapError struct{ Edits []string }

func (e OverlapError) Error() string {
	return "the gateway's entry has changed too since the edit of " + strings.Join(e.Edits, ", ")
}

// ApplyFromPolarion applies the definitions that were edited in Polarion, or that the gateway lacks, all or none.
func (s Session) ApplyFromPolarion(ctx context.Context, how wire.FromPolarion) (*wire.TakenIn, error) {
	asFile := wire.Apply{Name: "Polarion", DryRun: how.DryRun, Force: how.Force}
	facts := with(about("roster.apply", asFile.Name), asFile)
	facts.Read = how.DryRun
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.TakenIn, error) {
		taken := new(wire.TakenIn)
		return taken, s.Mirror.TakeIn(ctx, how, func(edits *mirror.Edits) error {
			taken.Items, taken.Digest = edits.Items, edits.Digest()
			if how.Expect != "" && how.Expect != taken.Digest {
				return fmt.Errorf("%w: the items have been edited since that dry run; run it again", ErrConflict)
			}
			if len(edits.Overlaps) > 0 && !how.Force {
				return fmt.Errorf("%w: %w; use --force to overwrite it, or drop the edit by emptying the item's definition", ErrConflict, OverlapError{edits.Overlaps})
			}
			applied, err := s.applyEdits(ctx, p, edits, asFile)
			if err == nil {
				taken.Applied, taken.Warnings = *applied, slices.Concat(edits.Warnings, applied.Warnings)
			}
			return err
		})
	})
}

func (s Session) applyEdits(ctx context.Context, p *gateway.Permit, edits *mirror.Edits, how wire.Apply) (*wire.Applied, error) {
	file := roster.FileOf(how.Name, edits.Team)
	if how.DryRun {
		return s.dryRun(ctx, file, how)
	}
	applied := new(wire.Applied)
	snapshot, err := s.edit(p, func(r *roster.Roster) error {
		next, err := s.plan(r, file, how, applied)
		if err == nil {
			*r = *next
			edits.Stop(r)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	applied.ID = fmt.Sprint(snapshot.Revision)
	return applied, nil
}
