// Package intake hears what people say in Polarion: the tasks that they assign
// to a bot user, their comments on a task's item, and the closing of it.
//
// Polarion has no event feed, so it is polled. Each word is put to the policy as
// its person's own operation, and is acted on or declined once. Nothing that an
// agent or the mirror wrote is a word, whoever Polarion names as its author.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/gateway"
	"remit/gateway/alm"
	"remit/gateway/mirror"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/polarion"
)

// Issuer tells the policy and the ledger that Polarion vouches for a person. No id can be spelt so.
const Issuer = "(polarion)"

// DefaultInterval is the time between polls, unless the team file names another.
const DefaultInterval = 15 * time.Second

// Intake polls the Polarion of one gateway.
type Intake struct {
	ops      *ops.Ops
	accounts *alm.Accounts
	polling  sync.Mutex
}

// New returns an intake that is not polling yet.
func New(o *ops.Ops, accounts *alm.Accounts) *Intake { return &Intake{ops: o, accounts: accounts} }

// Keep polls until ctx ends. An interval other than zero takes the place of the team file's.
func (in *Intake) Keep(ctx context.Context, interval time.Duration) {
	// The team file is looked at on every tick, so that a shorter interval need not wait out a long one.
	ticker := time.NewTicker(cmp.Or(interval, time.Second))
	defer ticker.Stop()
	var failing bool
	for waited := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		config := cmp.Or(in.ops.Gateway.Roster().Roster.Team.Polarion, new(roster.Polarion))
		if waited += time.Second; interval == 0 && waited < cmp.Or(time.Duration(config.PollSeconds)*time.Second, DefaultInterval) {
			continue
		}
		err := in.Poll(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			in.ops.Gateway.Log.Warn("looking for tasks and comments in Polarion; it will be tried again", "error", err)
		}
		waited, failing = 0, err != nil
	}
}

// Poll looks once at each project that has an engagement and is set up.
func (in *Intake) Poll(ctx context.Context) error {
	in.polling.Lock()
	defer in.polling.Unlock()
	s := in.ops.Gateway.Roster()
	var seen []string
	var failures []error
	for _, e := range s.Roster.Team.Engagements {
		if s.Roster.Team.Polarion != nil && !slices.Contains(seen, e.Project) {
			seen = append(seen, e.Project)
			if err := in.pollProject(ctx, s, e.Project); err != nil {
				failures = append(failures, fmt.Errorf("project %s: %w", e.Project, err))
			}
		}
	}
	return errors.Join(failures...)
}

// A poll is one look at one project.
type poll struct {
	*ops.Ops
	roster  *roster.Snapshot
	project polarion.Project
	service string // the service account's user

	terminal []string // the statuses of a closed task; nil until one is needed
}

func (in *Intake) pollProject(ctx context.Context, s *roster.Snapshot, project string) error {
	if ready, err := in.ops.Mirror.Ready(project, alm.TypeTask); err != nil || !ready {
		return err
	}
	service, err := in.accounts.Service(s)
	if err != nil {
		return err
	}
	p := &poll{Ops: in.ops, roster: s, project: service.Project(project), service: service.Token().User}
	return errors.Join(p.takeTasks(ctx), p.hearTasks(ctx))
}

// A declined is a word that no later attempt would get through.
type declined struct{ error }

func decline(format string, args ...any) error { return declined{fmt.Errorf(format, args...)} }

// once acts on a word unless it was declined before. If it is declined now, a comment says what follows and why.
func (p *poll) once(w mirror.Word, follows string, act func() error) error {
	if before, err := p.Mirror.Declined(w); err != nil || before {
		return err
	}
	err := act()
	switch {
	case errors.Is(err, tasks.ErrRepeated):
		return nil
	case is[declined](err), is[*gateway.RefusedError](err), is[ops.InvalidError](err), errors.Is(err, store.ErrNotFound), errors.Is(err, tasks.ErrState):
		return p.Mirror.Decline(w, follows+"\nWhy: "+err.Error())
	default:
		return err
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func (p *poll) as(person string) ops.Session {
	return p.As(gateway.Caller{Person: person, Issuer: Issuer})
}

// asUser returns the session of the person who has that Polarion user.
func (p *poll) asUser(user string) (ops.Session, error) {
	for _, person := range p.roster.Roster.Team.People {
		if user != "" && strings.EqualFold(person.PolarionUser, user) {
			return p.as(person.ID), nil
		}
	}
	return ops.Session{}, decline("Remit does not know the user %.80q; an admin can name it as a person's polarion_user in the team file", user)
}

// agentsOf returns the agents that have that bot user.
func (p *poll) agentsOf(user string) (agents []string) {
	for _, a := range p.roster.Roster.Team.Agents {
		if a.Polarion != nil && strings.EqualFold(a.Polarion.User, user) {
			agents = append(agents, a.ID)
		}
	}
	return agents
}

// isOurs reports whether a user is the service account or a bot user.
func (p *poll) isOurs(user string) bool {
	return user != "" && strings.EqualFold(user, p.service) || len(p.agentsOf(user)) > 0
}

// closed goes by a resolution too, since not every project marks its last statuses as terminal.
func (p *poll) closed(ctx context.Context, item *polarion.Item) (bool, error) {
	if p.terminal == nil {
		statuses, err := p.project.OptionsOfType(ctx, alm.TypeTask, "status")
		if err != nil {
			return false, err
		}
		p.terminal = []string{}
		for _, status := range statuses {
			if status.Terminal {
				p.terminal = append(p.terminal, status.ID)
			}
		}
	}
	return slices.Contains(p.terminal, item.Status) || item.Values["resolution"].String() != "", nil
}
