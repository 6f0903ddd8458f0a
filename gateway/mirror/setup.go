package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/alm"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
)

// UnfitError reports something in the team file or in Polarion that a person
// must put right first. Nothing has been written.
type UnfitError struct{ error }

func (e UnfitError) Unwrap() error { return e.error }

func unfit(format string, args ...any) error { return UnfitError{fmt.Errorf(format, args...)} }

// Setup adds whatever Polarion lacks of Remit's types, fields, link roles and
// bot users. It looks at everything before it writes anything, and never removes
// or alters what is there. If it fails midway, its error says what was done.
func (m *Mirror) Setup(ctx context.Context, request wire.Setup) (*wire.SetupReport, error) {
	m.configuring.Lock()
	defer m.configuring.Unlock()
	s := m.g.Roster()
	service, err := m.accounts.Service(s)
	if err != nil {
		return nil, UnfitError{err}
	}
	if request.Projects = distinct(request.Projects); len(request.Projects) == 0 {
		request.Projects = workProjects(s)
	}
	survey, err := makeSurvey(ctx, service, s, request)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	if !request.DryRun && len(survey.steps) > 0 {
		if err := survey.carryOut(ctx); err != nil {
			return nil, err
		}
	}
	if !request.DryRun {
		if err := m.begin(ctx, service, typesByProject(s, request.Projects)); err != nil {
			return nil, err
		}
	}
	tokens := signIn(ctx, m.botTrials(s, request.Projects))
	return &wire.SetupReport{
		ID: s.Roster.Team.Polarion.URL, DryRun: request.DryRun, Projects: allProjects(s, request.Projects), Changes: describe(survey.steps),
		Tokens: slices.DeleteFunc(tokens, func(in wire.SignIn) bool { return in.Problem == "" }),
		ByHand: slices.Concat(survey.byHand, alwaysByHand),
	}, nil
}

// begin starts the mirroring in projects that have been set up. The team's items
// are there when it returns, unless that fails; upkeep then tries again, and says why.
func (m *Mirror) begin(ctx context.Context, service *polarion.Client, types map[string][]polarion.Option) error {
	m.entries.Lock()
	defer m.entries.Unlock()
	err := m.g.Store.Write(func(tx *store.Tx) error {
		for project, options := range types {
			if err := takeUpAgain(tx, project); err != nil {
				return err
			}
			for _, t := range options {
				if _, err := tx.SQL.Exec("INSERT OR IGNORE INTO mirror_types (project, type) VALUES (?, ?)", project, t.ID); err != nil {
					return err
				}
			}
		}
		return ask(tx)
	})
	if err != nil {
		return err
	}
	for project := range types {
		_ = m.writeEntries(ctx, service.Project(project), true)
	}
	return nil
}

var alwaysByHand = []string{
	"Give each bot user a licence. A REST call takes a seat.",
	"Let the bot users' roles use the REST API in their projects, and the service account read, write and comment there. " +
		"If it may also set a comment's author, decisions appear under the decider's name.",
	"Add workflows and form layouts for the types " + strings.Join(alm.Types, ", ") +
		", and put the fields " + alm.FieldGenerated + " and " + alm.FieldScreens + " on the forms of your own types.",
	"Set up the test step columns of each project. If it has no test case with steps yet, name them as step_columns in the gateway's Polarion settings.",
}

func describe(steps []step) (lines []string) {
	for _, s := range steps {
		lines = append(lines, s.what)
	}
	return lines
}

// carryOut takes the steps, and then surveys again to see that none is left.
func (v *survey) carryOut(ctx context.Context) error {
	all := describe(v.steps)
	for i, s := range v.steps {
		switch err := s.do(ctx); {
		case errors.Is(err, polarion.ErrUncertain):
			return stopped(fmt.Errorf("%s: %w: %w", s.what, gateway.ErrMayHaveRun, err), all[:i], all[i:i+1], all[i+1:])
		case errors.Is(err, polarion.ErrNotKept):
			return stopped(fmt.Errorf("%s: %w", s.what, err), all[:i], all[i:i+1], all[i+1:])
		case err != nil:
			return stopped(fmt.Errorf("%s: %w", s.what, err), all[:i], nil, all[i:])
		}
	}
	again, err := makeSurvey(ctx, v.service, v.roster, v.request)
	if err != nil {
		return stopped(fmt.Errorf("reading it all back: %w", err), all, nil, nil)
	}
	if left := describe(again.steps); len(left) > 0 {
		done := slices.DeleteFunc(all, func(what string) bool { return slices.Contains(left, what) })
		return stopped(fmt.Errorf("reading it all back: %w", polarion.ErrNotKept), done, nil, left)
	}
	return nil
}

func stopped(cause error, done, perhaps, left []string) error {
	list := func(heading string, steps []string) string {
		if len(steps) == 0 {
			return ""
		}
		return "\n" + heading + ":\n  " + strings.Join(steps, "\n  ")
	}
	return fmt.Errorf("the setup stopped, and is safe to run again: %w%s%s%s",
		cause, cmp.Or(list("Done", done), "\nDone: nothing"), list("Perhaps done", perhaps), list("Still to do", left))
}
