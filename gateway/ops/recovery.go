package ops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// Recovery says whether the gateway is frozen after a restore and, if so, what confirming it would put in force.
func (s Session) Recovery(ctx context.Context) (*wire.Recovery, error) {
	if err := s.allow(ctx, reading("restore.read", "")); err != nil {
		return nil, err
	}
	return s.recovery(s.Gateway.Roster())
}

func (s Session) recovery(snapshot *roster.Snapshot) (*wire.Recovery, error) {
	live := snapshot.Roster
	r := &wire.Recovery{ID: fmt.Sprint(snapshot.Revision), Status: string(roster.Active)}
	if live.Frozen == nil {
		return r, nil
	}
	r.Status, r.Restore, r.People, r.Standing = string(roster.Frozen), live.Frozen, live.Team.People, live.Standing
	for _, e := range live.Team.Engagements {
		_, status := snapshot.Engagement(e.Agent, e.Project)
		if _, agent := snapshot.Agent(e.Agent); agent != roster.Active {
			status = agent
		}
		spent := roster.USD(s.Budget.Spend(e.Agent, e.Project).Spent)
		r.Engagements = append(r.Engagements, wire.RestoredEngagement{ID: e.ID(), Status: status, Spent: spent, Budget: e.Budget})
	}
	for _, c := range live.Team.Connections {
		if _, status := snapshot.Connection(c.ID); status == roster.Active {
			r.Connections = append(r.Connections, c.ID)
		}
	}
	for _, t := range s.Gateway.Tasks.Where(func(t *tasks.Task) bool { return t.Mode == wire.ModeWork }) {
		r.Tasks = append(r.Tasks, wire.Task{ID: t.ID, Status: t.Status, Mode: t.Mode, Agent: t.Agent, Project: t.Project, Title: t.Title, Created: t.Created, Updated: t.Updated})
	}
	unknown, err := s.Gateway.Holds.List(holds.Filter{Status: holds.Unknown})
	if err != nil {
		return nil, err
	}
	for _, h := range unknown {
		if h.Acknowledged == nil {
			r.Unknown = append(r.Unknown, h.ID)
		}
	}
	r.Changes, err = s.changesSince(live.Frozen.Revision+1, live) // the next revision is the freeze itself
	return r, err
}

func (s Session) changesSince(id int64, live *roster.Roster) ([]roster.Change, error) {
	revision, err := store.Rosters.Get(s.Gateway.Store, id)
	if err != nil {
		return nil, err
	}
	then, err := s.Gateway.RosterOf(revision)
	if err != nil {
		return nil, err
	}
	return roster.DiffRosters(then.Roster, live), nil
}

// ConfirmRestore corrects what engagements have spent, and lets the agents go on.
func (s Session) ConfirmRestore(ctx context.Context, c wire.Confirmation) (*wire.Recovery, error) {
	return perform(ctx, s, with(about("restore.confirm", fmt.Sprint("roster revision ", c.Roster)), c), func(p *gateway.Permit) (*wire.Recovery, error) {
		thawed, err := s.edit(p, func(r *roster.Roster) error {
			if revision := s.Gateway.Roster().Revision; r.Frozen == nil {
				return fmt.Errorf("%w: the gateway is not frozen, so there is no restore to confirm", ErrConflict)
			} else if c.Roster != revision {
				return fmt.Errorf("%w: the roster is at revision %d, not %d; look at it again", ErrConflict, revision, c.Roster)
			}
			r.Frozen = nil
			return s.correctSpend(c.Spend)
		})
		if err != nil {
			return nil, err
		}
		return s.recovery(thawed)
	})
}

// correctSpend gives each correction a notice of its own, which outlasts the decision's input.
func (s Session) correctSpend(totals map[string]roster.USD) error {
	ids := slices.Sorted(maps.Keys(totals))
	for _, id := range ids {
		agent, project, _ := strings.Cut(id, "/")
		if e, _ := s.Gateway.Roster().Engagement(agent, project); e == nil {
			return invalid("%.80q is not an engagement; name one as agent/project", id)
		}
	}
	for _, id := range ids {
		agent, project, _ := strings.Cut(id, "/")
		was := roster.USD(s.Budget.Spend(agent, project).Spent)
		if was == totals[id] {
			continue
		}
		author := s.Gateway.Notice(ledger.Notice{Actor: s.caller.Actor(), Name: "spend.correct", Project: project, Targets: []string{id}})
		err := author.Commit(fmt.Sprintf("from $%s to $%s, after a restore", was, totals[id]), func(tx *store.Tx) error {
			return s.Budget.Correct(tx, agent, project, totals[id])
		})
		if err != nil {
			return err
		}
	}
	return nil
}
