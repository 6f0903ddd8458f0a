package ops

import (
	"context"
	"net/url"

	"remit/gateway"
	"remit/gateway/oauth"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// An authorising is what rules and auditors read of one step of an OAuth sign-in.
type authorising struct {
	Step   string   `json:"step"`
	Issuer string   `json:"issuer,omitempty"`
	Scopes []string `json:"scopes,omitempty"`
}

const authorise = "connection.authorise"

// Authorise starts a sign-in for a connection, in the console session with that
// id. It returns where that would lead, for the person to agree to.
func (s Session) Authorise(ctx context.Context, id, session string) (*oauth.SignIn, error) {
	return perform(ctx, s, with(about(authorise, id), authorising{Step: "discover"}), func(*gateway.Permit) (*oauth.SignIn, error) {
		c, err := s.connection(id)
		if err != nil {
			return nil, err
		}
		return s.Remote.OAuth.Propose(ctx, c, s.visitor(id, session))
	})
}

// GoToIssuer returns the address at which the person signs in.
func (s Session) GoToIssuer(ctx context.Context, id, session, ticket string) (string, error) {
	signIn, facts := s.resume("sign_in", id, session, ticket)
	return perform(ctx, s, facts, func(*gateway.Permit) (string, error) { return s.Remote.OAuth.Depart(ctx, signIn) })
}

// FinishAuthorising takes the authorisation server's answer, of which nothing reaches the policy or the ledger.
func (s Session) FinishAuthorising(ctx context.Context, id, session string, answer url.Values) error {
	signIn, facts := s.resume("finish", id, session, answer.Get("state"))
	_, err := perform(ctx, s, facts, func(p *gateway.Permit) (struct{}, error) {
		return struct{}{}, s.Remote.OAuth.Finish(ctx, signIn, answer, p.Author().Commit)
	})
	return err
}

func (s Session) resume(step, id, session, ticket string) (*oauth.SignIn, gateway.Facts) {
	signIn, err := s.Remote.OAuth.Resume(s.visitor(id, session), ticket)
	if err != nil {
		facts := with(about(authorise, id), authorising{Step: step})
		facts.Malformed = err
		return nil, facts
	}
	return signIn, with(about(authorise, id), authorising{step, signIn.Issuer, signIn.Scopes})
}

func (s Session) visitor(connection, session string) oauth.Visitor {
	return oauth.Visitor{Person: s.caller.Person, Session: session, Connection: connection}
}

// Disconnect ends a connection's authorisation.
func (s Session) Disconnect(ctx context.Context, id string) (*wire.State, error) {
	return perform(ctx, s, about("connection.disconnect", id), func(p *gateway.Permit) (*wire.State, error) {
		c, err := s.connection(id)
		if err != nil {
			return nil, err
		}
		return &wire.State{ID: id, Status: roster.Status(wire.Unauthorised)}, s.Remote.OAuth.Disconnect(ctx, c, p.Author().Commit)
	})
}
