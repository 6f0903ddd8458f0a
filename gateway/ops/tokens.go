package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// How long a token is valid.
const (
	DefaultTokenLife = 90 * 24 * time.Hour
	MaxTokenLife     = 10 * 365 * 24 * time.Hour
)

// Tokens lists every token, without its text.
func (s Session) Tokens(ctx context.Context) (tokens []wire.Token, err error) {
	if err := s.allow(ctx, reading("token.list", "")); err != nil {
		return nil, err
	}
	for _, t := range s.Gateway.Store.Tokens() {
		tokens = append(tokens, s.describeToken(t))
	}
	return tokens, nil
}

// CreateToken makes a token, and returns its text this once.
func (s Session) CreateToken(ctx context.Context, n wire.NewToken) (*wire.Token, error) {
	n.Seconds = cmp.Or(n.Seconds, int64(DefaultTokenLife/time.Second))
	task, err := s.Gateway.TaskOf(gateway.Caller{Task: n.Task})
	if err != nil {
		return nil, err
	}
	t := s.newToken(store.NewID(), n.Person, time.Duration(n.Seconds)*time.Second)
	t.Agent, t.Project, t.Task, t.Runner = n.Agent, n.Project, n.Task, n.Runner
	facts := with(about("token.create", t.ID), n)
	facts.Agent, facts.Project, facts.Malformed = n.Agent, n.Project, cmp.Or(facts.Malformed, s.checkNewToken(n))
	if task != nil && (task.Agent != n.Agent || task.Project != n.Project) {
		facts.Malformed = cmp.Or(facts.Malformed, invalid("task %s is for %s", task.ID, roster.EngagementID(task.Agent, task.Project)))
	}
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Token, error) {
		created := s.describeToken(t)
		// A prune revokes the tokens that it finds, so none may be on its way in meanwhile.
		err := s.Gateway.WithRosterFixed(func() error {
			if err := s.checkNewToken(n); err != nil {
				return err
			}
			return p.Author().Commit("", func(tx *store.Tx) (err error) {
				if created.Token, err = tx.AddToken(t); err != nil || task == nil {
					return err
				}
				// Two workers on one task would undo each other, so the token's holder takes it from the runner.
				return s.Gateway.Tasks.Update(tx, task.ID, func(t *tasks.Task) error { t.HandOver(); return nil })
			})
		})
		if err != nil {
			return nil, err
		}
		return &created, nil
	})
}

func (s Session) checkNewToken(n wire.NewToken) error {
	snapshot := s.Gateway.Roster()
	engagement, _ := snapshot.Engagement(n.Agent, n.Project)
	forPerson := n.Holder == wire.Holder{Person: n.Person} && n.Person != ""
	forRunner := n.Holder == wire.Holder{Runner: n.Runner} && n.Runner != ""
	switch {
	case !forPerson && !forRunner && (n.Person != "" || n.Runner != "" || n.Agent == "" || n.Project == ""):
		return invalid("a token is for a person, or for an agent in a project, or for a runner")
	case n.Seconds < 0 || n.Seconds > int64(MaxTokenLife/time.Second):
		return invalid("a token is valid for between a second and %d days", MaxTokenLife/(24*time.Hour))
	case forPerson && snapshot.Person(n.Person) == nil:
		return notFound("person", n.Person)
	case forRunner && roster.CheckID(n.Runner) != nil:
		return invalid("the runner's name: %w", roster.CheckID(n.Runner))
	case n.Agent != "" && engagement == nil:
		return notFound("engagement", roster.EngagementID(n.Agent, n.Project))
	case n.Task != "" && roster.CheckID(n.Task) != nil:
		return invalid("the task's id: %w", roster.CheckID(n.Task))
	default:
		return nil
	}
}

// RevokeToken makes a token useless from the next request on.
func (s Session) RevokeToken(ctx context.Context, id string) (*wire.Token, error) {
	named := func(t store.Token) bool { return t.ID == id }
	tokens := s.Gateway.Store.Tokens()
	facts, i := about("token.revoke", id), slices.IndexFunc(tokens, named)
	if i < 0 {
		// What was given may be a token's text, which must not be recorded or repeated.
		facts.Target, facts.Malformed = "", fmt.Errorf("a token with that id, as the list of tokens shows them: %w", store.ErrNotFound)
	} else {
		facts = with(facts, s.describeToken(tokens[i]).Holder)
		facts.Agent, facts.Project = tokens[i].Agent, tokens[i].Project
	}
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Token, error) {
		t := tokens[i]
		t.Revoked = s.Gateway.Now()
		return new(s.describeToken(t)), p.Author().Commit("", func(tx *store.Tx) error { return tx.RevokeTokens(t.Revoked, named) })
	})
}

func (s Session) describeToken(t store.Token) wire.Token {
	status := "active"
	if err := t.Check(s.Gateway.Now()); errors.Is(err, store.ErrTokenRevoked) {
		status = "revoked"
	} else if err != nil {
		status = "expired"
	}
	return wire.Token{
		ID: t.ID, Holder: wire.Holder{Person: t.Person, Agent: t.Agent, Project: t.Project, Task: t.Task, Runner: t.Runner},
		Status: status, Issuer: t.Issuer, Created: t.Created, Expires: t.Expires,
	}
}
