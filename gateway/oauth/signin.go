package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"remit/gateway/roster"
	"remit/gateway/store"
)

// signInLife is how long a person has for each step.
const signInLife = 10 * time.Minute

// CallbackPath follows the address of a connection's page. With a redirect URI for each
// connection, one server cannot be handed the code that another issued, even if that sends no iss.
const CallbackPath = "/oauth/callback"

func (k *Keeper) redirectURL(connection string) string { return k.page(connection) + CallbackPath }

// A Visitor is a person in one browser, on the page of one connection.
type Visitor struct{ Person, Session, Connection string }

// A SignIn is a person's way to an authorisation: [Keeper.Propose] finds out where
// it would lead, [Keeper.Depart] sends them there, and [Keeper.Finish] meets them
// on their return. Between the steps it waits in memory, under a ticket that works once.
type SignIn struct {
	Ticket      string
	Issuer      string
	Scopes      []string
	RedirectURL string

	visitor  Visitor
	expires  time.Time
	terms    string
	resource string

	// These are set on departure.
	client    client
	verifier  string
	needsName bool // whether the issuer always names itself in its answer
}

// wait keeps s in place of any other sign-in of its visitor, and returns a copy with its ticket.
func (k *Keeper) wait(s SignIn) *SignIn {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := k.opts.Now()
	maps.DeleteFunc(k.signIns, func(_ string, other *SignIn) bool { return other.visitor == s.visitor || now.After(other.expires) })
	s.Ticket, s.expires = rand.Text(), now.Add(signInLife)
	k.signIns[s.Ticket] = new(s)
	return &s
}

var errNoSignIn = fmt.Errorf("the sign-in was %w: it did not start in this browser, was used already, or took over ten minutes; start again", store.ErrNotFound)

// Resume ends a sign-in's wait. Someone else who has its ticket can neither use nor spoil it.
func (k *Keeper) Resume(v Visitor, ticket string) (*SignIn, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	s := k.signIns[ticket]
	if s == nil || s.visitor != v || k.opts.Now().After(s.expires) {
		return nil, errNoSignIn
	}
	delete(k.signIns, ticket)
	return s, nil
}

// Propose asks the MCP server where to sign in, and for what. It contacts nobody else.
func (k *Keeper) Propose(ctx context.Context, c *roster.Connection, v Visitor) (*SignIn, error) {
	if err := attended(c); err != nil {
		return nil, err
	} else if roster.CheckSecureURL(k.opts.PublicURL) != nil {
		return nil, UnfitError{errors.New("the sign-in would come back unencrypted; give the gateway an https:// public URL")}
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	found, err := k.findResource(ctx, c, k.Status(c).Issuer) // the team file's, or else that of the last authorisation
	if err != nil {
		return nil, ServerError{err}
	}
	if len(c.OAuth.Scopes) > 0 {
		found.scopes = c.OAuth.Scopes
	}
	return k.wait(SignIn{
		Issuer: found.issuer, Scopes: found.scopes, RedirectURL: k.redirectURL(c.ID), visitor: v, terms: termsOf(c), resource: found.id,
	}), nil
}

// connectionOf checks that s is at the step that is asked for, and that its connection is still the same.
func (k *Keeper) connectionOf(s *SignIn, departed bool) (*roster.Connection, error) {
	if departed != (s.verifier != "") {
		return nil, errNoSignIn
	}
	c, err := k.current(s.visitor.Connection, s.terms)
	if err != nil {
		return nil, UnfitError{fmt.Errorf("%w; start again", err)}
	}
	return c, nil
}

// Depart returns the address at which the person signs in.
func (k *Keeper) Depart(ctx context.Context, s *SignIn) (string, error) {
	c, err := k.connectionOf(s, false)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	server, err := k.findServer(ctx, c, s.Issuer)
	if err != nil {
		return "", ServerError{err}
	}
	const offline = "offline_access" // without which an OpenID provider gives no refresh token
	if len(s.Scopes) > 0 && slices.Contains(server.ScopesSupported, offline) && !slices.Contains(s.Scopes, offline) {
		s.Scopes = append(slices.Clip(s.Scopes), offline)
	}
	if s.client = newClient(c, server, s.resource); s.client.ID == "" {
		if s.client, err = k.register(ctx, c, server.RegistrationEndpoint, s.client, s.Scopes); err != nil {
			return "", ServerError{err}
		}
	}
	s.verifier, s.needsName = oauth2.GenerateVerifier(), server.AuthorizationResponseIssParameterSupported
	request := oauth2.Config{ClientID: s.client.ID, RedirectURL: s.RedirectURL, Scopes: s.Scopes, Endpoint: oauth2.Endpoint{AuthURL: server.AuthorizationEndpoint}}
	return request.AuthCodeURL(k.wait(*s).Ticket, oauth2.S256ChallengeOption(s.verifier), oauth2.SetAuthURLParam("resource", s.resource)), nil
}

// Finish redeems the code in the authorisation server's answer, and stores the tokens.
func (k *Keeper) Finish(ctx context.Context, s *SignIn, answer url.Values, commit Commit) error {
	c, err := k.connectionOf(s, true)
	if err != nil {
		return err
	} else if err := s.check(answer); err != nil {
		return UnfitError{err}
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	g, err := k.redeem(ctx, c, grant{Client: s.client, By: s.visitor.Person, At: k.opts.Now(), Scopes: s.Scopes}, url.Values{
		"grant_type": {roster.GrantAuthorizationCode}, "code": {answer.Get("code")}, "code_verifier": {s.verifier}, "redirect_uri": {s.RedirectURL},
	})
	if err != nil {
		return ServerError{err}
	}
	row := store.Authorisation{Connection: c.ID, ID: store.NewID(), Terms: s.terms}
	if row.Content, err = json.Marshal(g); err != nil {
		return ServerError{errors.New("the authorisation server's tokens are not text")}
	}
	return commit(fmt.Sprintf("authorised by %s, with the scopes %q", g.Client.Issuer, strings.Join(g.Scopes, " ")), func(tx *store.Tx) error {
		if _, err := k.connectionOf(s, true); err != nil {
			return err
		}
		return tx.SetAuthorisation(row)
	})
}

// check follows RFC 9207: nothing in an answer counts, not even an error, if it may be another server's.
func (s *SignIn) check(answer url.Values) error {
	switch {
	case (s.needsName || answer.Has("iss")) && answer.Get("iss") != s.client.Issuer:
		return fmt.Errorf("the answer does not name %s as its issuer, so it was not used", s.client.Issuer)
	case answer.Has("error"):
		return fmt.Errorf("the authorisation server gave no access: %.200q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	case answer.Get("code") == "":
		return errors.New("the authorisation server's answer has no code")
	}
	return nil
}
