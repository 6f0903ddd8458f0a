package api

import (
	"context"

	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

type engagementID struct {
	Agent   string `path:"agent" maxLength:"128"`
	Project string `path:"project" maxLength:"128"`
}

func (a *api) rosterRoutes() {
	on(a, "get-roster", "GET /rosters/{id}", "Get the roster: active, or by revision or date", ops.Session.Roster)
	route(a, "apply", "POST /apply", "Apply a team file", func(ctx context.Context, s ops.Session, in *struct {
		wire.Apply
		RawBody []byte `contentType:"application/yaml"`
	}) (*wire.Applied, error) {
		return s.Apply(ctx, in.Apply, in.RawBody)
	})

	list(a, "list-agents", "GET /agents", "List the pool of agents", ops.Session.Agents)
	on(a, "retire-agent", "POST /agents/{id}/retire", "Stop an agent in every project", ops.Session.Retire)
	on(a, "restore-agent", "POST /agents/{id}/restore", "Bring back a retired agent", ops.Session.Restore)

	route(a, "list-engagements", "GET /engagements", "List engagements", func(ctx context.Context, s ops.Session, in *inProject) ([]wire.Engagement, error) {
		return s.Engagements(ctx, in.Project)
	})
	route(a, "edit-engagement", "PATCH /engagements/{agent}/{project}", "Change an engagement's terms", func(ctx context.Context, s ops.Session, in *struct {
		Agent   string `path:"agent" maxLength:"128"`
		Project string `path:"project" maxLength:"128"`
		Body    wire.EngagementEdit
	}) (*wire.Engagement, error) {
		return s.EditEngagement(ctx, in.Agent, in.Project, in.Body)
	})
	for _, move := range ops.Moves {
		route(a, move.Verb+"-engagement", "POST /engagements/{agent}/{project}/"+move.Verb, move.Summary, func(ctx context.Context, s ops.Session, in *engagementID) (*wire.State, error) {
			return s.MoveEngagement(ctx, in.Agent, in.Project, move)
		})
	}

	list(a, "list-connections", "GET /connections", "List connections, with their health", ops.Session.Connections)
	on(a, "disable-connection", "POST /connections/{id}/disable", "Close a connection to every agent", ops.Session.Disable)
	on(a, "enable-connection", "POST /connections/{id}/enable", "Open a disabled connection again", ops.Session.Enable)
	on(a, "disconnect-connection", "POST /connections/{id}/disconnect", "Delete and revoke a connection's OAuth tokens", ops.Session.Disconnect)
	on(a, "review-connection", "POST /connections/{id}/review", "Fetch a connection's tools and show what changed", ops.Session.Review)
	postOn(a, "accept-connection", "POST /connections/{id}/accept", "Accept the definitions of a review", ops.Session.Accept)

	route(a, "list-standing", "GET /standing", "List standing approvals", func(ctx context.Context, s ops.Session, in *inProject) ([]roster.StandingApproval, error) {
		return s.Standing(ctx, in.Project)
	})
	on(a, "revoke-standing", "DELETE /standing/{id}", "Revoke a standing approval", ops.Session.RevokeStanding)
}

func (a *api) credentialRoutes() {
	list(a, "list-secrets", "GET /secrets", "List secrets, without their values", ops.Session.Secrets)
	postOn(a, "set-secret", "PUT /secrets/{id}", "Set or replace a secret", ops.Session.SetSecret)
	on(a, "delete-secret", "DELETE /secrets/{id}", "Delete a secret", ops.Session.DeleteSecret)

	list(a, "list-tokens", "GET /tokens", "List tokens, without their text", ops.Session.Tokens)
	post(a, "create-token", "POST /tokens", "Make a token", ops.Session.CreateToken)
	on(a, "revoke-token", "DELETE /tokens/{id}", "Revoke a token", ops.Session.RevokeToken)
	route(a, "create-password-link", "POST /people/{id}/password-link", "Make a one-time link with which a person sets a password", a.passwordLink)
}

func (a *api) passwordLink(ctx context.Context, s ops.Session, in *byID) (*wire.PasswordLink, error) {
	t, err := s.Invite(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return &wire.PasswordLink{ID: t.ID, Person: t.Person, URL: a.opts.PublicURL + wire.SignInLinkPath + t.Token, Expires: t.Expires}, nil
}

func (a *api) heldRoutes() {
	route(a, "list-held", "GET /held", "List held calls", func(ctx context.Context, s ops.Session, f *wire.HeldFilter) ([]wire.Held, error) {
		return s.HeldCalls(ctx, *f)
	})
	on(a, "get-held", "GET /held/{id}", "Get a held call with its arguments", ops.Session.HeldDetail)
	on(a, "get-held-images", "GET /held/{id}/images", "Get the images that a held call adds", ops.Session.HeldImages)
	postOn(a, "approve-held", "POST /held/{id}/approve", "Approve a held call, and run it", ops.Session.Approve)
	postOn(a, "deny-held", "POST /held/{id}/deny", "Deny a held call", ops.Session.Deny)
	postOn(a, "edit-held", "POST /held/{id}/edit", "Approve a held call with other wording, as a new call of your own", ops.Session.EditHeld)
	postOn(a, "acknowledge-held", "POST /held/{id}/acknowledge", "Say what became of a held call whose outcome is unknown", ops.Session.Acknowledge)
}

func (a *api) polarionRoutes() {
	list(a, "get-polarion-status", "GET /polarion", "Try each Polarion token, and list what is waiting to be written", ops.Session.PolarionStatus)
	post(a, "set-up-polarion", "POST /polarion/setup", "Add Remit's types, fields, link roles and bot users to Polarion", ops.Session.SetUpPolarion)
	post(a, "apply-from-polarion", "POST /polarion/apply", "Apply the definitions that were edited in Polarion", ops.Session.ApplyFromPolarion)
}

func (a *api) policyRoutes() {
	list(a, "get-policy-status", "GET /policy", "Say which bundle is in force", ops.Session.PolicyStatus)
	list(a, "get-history", "GET /policy/history", "List when each bundle and roster was in force", ops.Session.History)
	on(a, "get-bundle", "GET /policy/bundles/{id}", "Get a bundle: active, or by revision or date", ops.Session.Bundle)
	post(a, "rollback", "POST /policy/rollback", "Put an earlier bundle back in force", ops.Session.Rollback)
}
