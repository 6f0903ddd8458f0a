package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// NoScope is the answer that leaves a connection locked, and has the task go on without it.
const NoScope = "none"

// Answer answers some of a task's questions. Giving a scope is an operation of
// its own, since it widens what the agent may do.
func (s Session) Answer(ctx context.Context, id string, given wire.Answers) (shown *wire.Task, _ error) {
	t, err := s.task(id)
	if err != nil {
		return nil, err
	}
	var plain wire.Answers
	var fault error
	scopes := map[string]string{}
	for _, a := range given.Answers {
		fault = cmp.Or(fault, checkText("an answer", a.Text, tasks.MaxText))
		i := slices.IndexFunc(t.Questions, func(q wire.Question) bool { return q.ID == a.Question })
		if i >= 0 && t.Questions[i].Connection != "" && !strings.EqualFold(strings.TrimSpace(a.Text), NoScope) {
			scopes[t.Questions[i].Connection] = a.Text
		} else {
			plain.Answers = append(plain.Answers, a)
		}
	}
	for connection, answer := range scopes {
		if shown, err = s.grantScope(ctx, t, connection, answer, fault); err != nil {
			return nil, err
		}
	}
	if len(plain.Answers) == 0 {
		return shown, nil
	}
	return move(ctx, s, id, "answer", plain, fault, func(t *tasks.Task) error { return t.Answer(s.speaker(), plain.Answers) })
}

// ScopeOptions asks a connected system what an engagement could be granted there.
func (s Session) ScopeOptions(ctx context.Context, id, connection string) (*wire.ScopeOptions, error) {
	t, err := s.task(id)
	if err != nil {
		return nil, err
	}
	facts := aboutScope("scope.options", t, connection)
	return perform(ctx, s, facts, func(*gateway.Permit) (*wire.ScopeOptions, error) { return s.Remote.ScopeOptions(ctx, connection) })
}

func aboutScope(operation string, t *tasks.Task, connection string) gateway.Facts {
	facts := concerning(t, about(operation, connection))
	facts.Malformed = checkAsked(t, connection)
	return facts
}

func checkAsked(t *tasks.Task, connection string) error {
	if !t.AsksForScope(connection) {
		return fmt.Errorf("%w: task %s does not ask for a scope in %.40q", ErrConflict, t.ID, connection)
	}
	return nil
}

// OffersScopes reports whether a scope in a connection is chosen among its own options, and not typed.
func (o *Ops) OffersScopes(connection string) bool {
	c, _ := o.Gateway.Roster().Connection(connection)
	return c != nil && c.ScopeOptions != nil
}

type scopeGrant struct {
	Connection string   `json:"connection"`
	Scope      []string `json:"scope"`
}

func (s Session) grantScope(ctx context.Context, t *tasks.Task, connection, answer string, fault error) (*wire.Task, error) {
	grant := scopeGrant{Connection: connection}
	for value := range strings.SplitSeq(answer, ",") {
		grant.Scope = append(grant.Scope, strings.TrimSpace(value))
	}
	facts := with(aboutScope("scope.answer", t, connection), grant)
	facts.Malformed = cmp.Or(facts.Malformed, fault)
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Task, error) {
		offered, err := s.Remote.ScopeOptions(ctx, connection)
		if err != nil {
			return nil, err
		}
		for _, value := range grant.Scope {
			if offered.Fetched && !slices.Contains(offered.Options, value) {
				return nil, invalid("%s does not offer %.100q; choose among its options, or answer %s", connection, value, NoScope)
			}
		}
		if _, err := s.Gateway.EditRoster(p.Author(), func(r *roster.Roster) (func(*store.Tx) error, error) {
			return func(tx *store.Tx) error {
				return s.Gateway.Tasks.Update(tx, t.ID, func(t *tasks.Task) error {
					if err := checkAsked(t, connection); err != nil { // someone has left it locked meanwhile
						return err
					}
					t.Unlocked(s.speaker(), connection, grant.Scope)
					return nil
				})
			}, unlock(r, t, grant)
		}); err != nil {
			return nil, err
		}
		if t, err = s.Gateway.Tasks.Get(t.ID); err != nil {
			return nil, err
		}
		return s.showTask(t)
	})
}

// unlock gives a scope only where there is none, so an answer never overrides what an admin has set since.
func unlock(r *roster.Roster, t *tasks.Task, grant scopeGrant) error {
	return editEngagement(r, roster.EngagementID(t.Agent, t.Project), func(e *roster.Engagement) error {
		if len(e.Connections[grant.Connection].Scope) > 0 {
			return fmt.Errorf("%w: %s has been given a scope in %s meanwhile", ErrConflict, e.ID(), grant.Connection)
		}
		return editTerms(e, wire.EngagementEdit{Scope: map[string][]string{grant.Connection: grant.Scope}})
	})
}
