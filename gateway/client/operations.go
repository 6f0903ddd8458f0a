package client

import (
	"context"
	"fmt"
	"time"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

// Roster returns the roster that ref names: [wire.Active], a number or a time.
func (c *Client) Roster(ctx context.Context, ref string) (wire.Roster, error) {
	return call[wire.Roster](ctx, c, to("GET /rosters/%s", ref))
}

// Apply applies a team file.
func (c *Client) Apply(ctx context.Context, how wire.Apply, file []byte) (wire.Applied, error) {
	r := where(to("POST /apply"), how)
	r.body, r.contentType = file, "application/yaml"
	return call[wire.Applied](ctx, c, r)
}

// Agents lists the pool.
func (c *Client) Agents(ctx context.Context) ([]wire.Agent, error) {
	return call[[]wire.Agent](ctx, c, to("GET /agents"))
}

// MoveAgent changes an agent's status. The verb is retire or restore.
func (c *Client) MoveAgent(ctx context.Context, id, verb string) (wire.State, error) {
	return call[wire.State](ctx, c, to("POST /agents/%s/%s", id, verb))
}

type inProject struct {
	Project string `query:"project"`
}

// Engagements lists the engagements of one project, or of all if it is "".
func (c *Client) Engagements(ctx context.Context, project string) ([]wire.Engagement, error) {
	return call[[]wire.Engagement](ctx, c, where(to("GET /engagements"), inProject{project}))
}

// MoveEngagement changes an engagement's status. The verb is pause, resume, end or rehire.
func (c *Client) MoveEngagement(ctx context.Context, agent, project, verb string) (wire.State, error) {
	return call[wire.State](ctx, c, to("POST /engagements/%s/%s/%s", agent, project, verb))
}

// EditEngagement changes some of an engagement's terms.
func (c *Client) EditEngagement(ctx context.Context, agent, project string, edit wire.EngagementEdit) (wire.Engagement, error) {
	return call[wire.Engagement](ctx, c, with(to("PATCH /engagements/%s/%s", agent, project), edit))
}

// Connections lists the connections.
func (c *Client) Connections(ctx context.Context) ([]wire.Connection, error) {
	return call[[]wire.Connection](ctx, c, to("GET /connections"))
}

// MoveConnection changes a connection's status. The verb is disable, enable or disconnect.
func (c *Client) MoveConnection(ctx context.Context, id, verb string) (wire.State, error) {
	return call[wire.State](ctx, c, to("POST /connections/%s/%s", id, verb))
}

// Review fetches a connection's tools and says what has changed.
func (c *Client) Review(ctx context.Context, id string) (wire.Review, error) {
	return call[wire.Review](ctx, c, to("POST /connections/%s/review", id))
}

// Accept accepts the definitions of the review with that digest.
func (c *Client) Accept(ctx context.Context, id, digest string) (wire.Review, error) {
	return call[wire.Review](ctx, c, with(to("POST /connections/%s/accept", id), wire.Acceptance{Digest: digest}))
}

// Standing lists the standing approvals of one project, or of all if it is "".
func (c *Client) Standing(ctx context.Context, project string) ([]roster.StandingApproval, error) {
	return call[[]roster.StandingApproval](ctx, c, where(to("GET /standing"), inProject{project}))
}

// RevokeStanding revokes a standing approval.
func (c *Client) RevokeStanding(ctx context.Context, id string) (roster.StandingApproval, error) {
	return call[roster.StandingApproval](ctx, c, to("DELETE /standing/%s", id))
}

// Secrets lists the secrets.
func (c *Client) Secrets(ctx context.Context) ([]wire.Secret, error) {
	return call[[]wire.Secret](ctx, c, to("GET /secrets"))
}

// SetSecret sets or replaces a secret.
func (c *Client) SetSecret(ctx context.Context, name, value string) (wire.Secret, error) {
	return c.SetSecretUntil(ctx, name, value, time.Time{})
}

// SetSecretUntil is [Client.SetSecret] for a secret that expires.
func (c *Client) SetSecretUntil(ctx context.Context, name, value string, expires time.Time) (wire.Secret, error) {
	return call[wire.Secret](ctx, c, with(to("PUT /secrets/%s", name), wire.SecretValue{Value: value, Expires: expires}))
}

// DeleteSecret deletes a secret.
func (c *Client) DeleteSecret(ctx context.Context, name string) (wire.State, error) {
	return call[wire.State](ctx, c, to("DELETE /secrets/%s", name))
}

// Tokens lists the tokens.
func (c *Client) Tokens(ctx context.Context) ([]wire.Token, error) {
	return call[[]wire.Token](ctx, c, to("GET /tokens"))
}

// CreateToken makes a token.
func (c *Client) CreateToken(ctx context.Context, n wire.NewToken) (wire.Token, error) {
	return call[wire.Token](ctx, c, with(to("POST /tokens"), n))
}

// PasswordLink makes a one-time link with which a person sets a password.
func (c *Client) PasswordLink(ctx context.Context, person string) (wire.PasswordLink, error) {
	return call[wire.PasswordLink](ctx, c, to("POST /people/%s/password-link", person))
}

// RevokeToken revokes a token.
func (c *Client) RevokeToken(ctx context.Context, id string) (wire.Token, error) {
	return call[wire.Token](ctx, c, to("DELETE /tokens/%s", id))
}

// HeldCalls lists held calls.
func (c *Client) HeldCalls(ctx context.Context, f wire.HeldFilter) ([]wire.Held, error) {
	return call[[]wire.Held](ctx, c, where(to("GET /held"), f))
}

// Held returns one held call.
func (c *Client) Held(ctx context.Context, id string) (wire.Held, error) {
	return call[wire.Held](ctx, c, to("GET /held/%s", id))
}

// HeldImages returns the images that a held call adds.
func (c *Client) HeldImages(ctx context.Context, id string) ([]wire.Image, error) {
	return call[[]wire.Image](ctx, c, to("GET /held/%s/images", id))
}

// Approve approves a held call, and returns once it has run, if it can.
func (c *Client) Approve(ctx context.Context, id string, a wire.Approve) (wire.Held, error) {
	return call[wire.Held](ctx, c, with(to("POST /held/%s/approve", id), a))
}

// Deny denies a held call.
func (c *Client) Deny(ctx context.Context, id, note string) (wire.Held, error) {
	return call[wire.Held](ctx, c, with(to("POST /held/%s/deny", id), wire.Deny{Note: note}))
}

// Entries lists decisions, newest first.
func (c *Client) Entries(ctx context.Context, f wire.LedgerFilter, limit int) ([]wire.Entry, error) {
	r := where(to("GET /ledger"), f)
	r.query.Set("limit", fmt.Sprint(limit))
	return call[[]wire.Entry](ctx, c, r)
}

// Entry returns one decision with its input.
func (c *Client) Entry(ctx context.Context, id string) (wire.Entry, error) {
	return call[wire.Entry](ctx, c, to("GET /ledger/%s", id))
}

// Verify verifies the ledger.
func (c *Client) Verify(ctx context.Context, v wire.Verify) (wire.Verification, error) {
	return call[wire.Verification](ctx, c, with(to("POST /ledger/verify"), v))
}

// Checkpoint has the end of the ledger signed.
func (c *Client) Checkpoint(ctx context.Context) (wire.Checkpoint, error) {
	return call[wire.Checkpoint](ctx, c, to("POST /ledger/checkpoint"))
}

// AuditReport returns a signed report on a period.
func (c *Client) AuditReport(ctx context.Context, p wire.Period) (wire.AuditReport, error) {
	return call[wire.AuditReport](ctx, c, where(to("POST /audit/report"), p))
}

// ItemChanges lists the agents' changes to an item or a document, oldest first.
func (c *Client) ItemChanges(ctx context.Context, ref wire.ItemRef) ([]wire.ItemChange, error) {
	return call[[]wire.ItemChange](ctx, c, where(to("GET /audit/item"), ref))
}

// ApplyFromPolarion applies the definitions that were edited in Polarion.
func (c *Client) ApplyFromPolarion(ctx context.Context, how wire.FromPolarion) (wire.TakenIn, error) {
	return call[wire.TakenIn](ctx, c, with(to("POST /polarion/apply"), how))
}

// SetUpPolarion adds whatever Polarion lacks for the team. If it fails midway, the error says what was done.
func (c *Client) SetUpPolarion(ctx context.Context, s wire.Setup) (wire.SetupReport, error) {
	return call[wire.SetupReport](ctx, c, with(to("POST /polarion/setup"), s))
}

// PolarionStatus says whether each Polarion token signs in, and what is waiting to be written.
func (c *Client) PolarionStatus(ctx context.Context) (wire.PolarionStatus, error) {
	return call[wire.PolarionStatus](ctx, c, to("GET /polarion"))
}

// PolicyStatus says which bundle is in force.
func (c *Client) PolicyStatus(ctx context.Context) (wire.PolicyStatus, error) {
	return call[wire.PolicyStatus](ctx, c, to("GET /policy"))
}

// History lists when each bundle and roster was in force.
func (c *Client) History(ctx context.Context) ([]wire.Revision, error) {
	return call[[]wire.Revision](ctx, c, to("GET /policy/history"))
}

// Bundle returns the bundle that ref names: [wire.Active], a time, or the start of a revision.
func (c *Client) Bundle(ctx context.Context, ref string) (wire.Bundle, error) {
	return call[wire.Bundle](ctx, c, to("GET /policy/bundles/%s", ref))
}

// Rollback puts an earlier bundle back in force.
func (c *Client) Rollback(ctx context.Context, r wire.Rollback) (wire.Revision, error) {
	return call[wire.Revision](ctx, c, with(to("POST /policy/rollback"), r))
}
