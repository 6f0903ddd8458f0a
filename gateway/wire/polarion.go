package wire

import "time"

// Setup asks for Polarion to be made ready for the team.
type Setup struct {
	Projects []string `json:"projects,omitempty" maxItems:"1000" doc:"The projects that agents work in. The default is every project that has an engagement."`
	DryRun   bool     `json:"dry_run,omitzero"`

	DropLinkRules bool `json:"drop_link_rules,omitzero" doc:"Before release 2606, add link roles even though that may erase the projects' link rules."`
}

// SetupReport is what a setup changed, or would change.
type SetupReport struct {
	ID       string   `json:"id" doc:"The server's URL."`
	DryRun   bool     `json:"dry_run"`
	Projects []string `json:"projects" doc:"The projects that it covers, with the pool and that for transcripts."`
	Changes  []string `json:"changes" doc:"Empty if everything was in place."`
	Tokens   []SignIn `json:"tokens" doc:"The bot users' tokens that do not work yet."`
	ByHand   []string `json:"by_hand" doc:"What the REST API can neither set up nor check."`
}

// PolarionStatus says how the gateway stands with Polarion.
type PolarionStatus struct {
	ID      string       `json:"id" doc:"The server's URL."`
	Release int          `json:"release,omitzero" doc:"Such as 2512; left out if the server did not say."`
	SignIns []SignIn     `json:"sign_ins"`
	Waiting []WaitingJob `json:"waiting" doc:"What is yet to be written to Polarion, oldest first."`
	Unread  int64        `json:"unread" doc:"How many of the gateway's events have yet to be looked at for more."`

	GivenUp  []WaitingJob `json:"given_up,omitempty" doc:"The latest 100 writes that Polarion refused for a day. A setup tries them again."`
	NotSetUp []string     `json:"not_set_up,omitempty" doc:"The projects in which nothing is kept as an item until a setup has run."`
}

// SignIn says whether one token opens one project.
type SignIn struct {
	Agent   string    `json:"agent,omitzero" doc:"Left out for the service account."`
	User    string    `json:"user,omitzero"`
	Secret  string    `json:"secret" doc:"The name under which the token is kept."`
	Expires time.Time `json:"expires,omitzero" doc:"If the token says."`
	Project string    `json:"project,omitzero" doc:"Left out if the account has none in which to try it."`
	Problem string    `json:"problem,omitzero"`
	Replace bool      `json:"replace,omitzero" doc:"Whether the fault is the token's: it is missing, another user's or not accepted."`
}

// ExpiryWarning is how long before a token expires that people are warned.
const ExpiryWarning = 14 * 24 * time.Hour

// Account is a Polarion user as whom the gateway signs in.
type Account struct {
	Agent        string // empty for the service account
	User, Secret string
	Expires      time.Time // if the token says
	Unusable     string    // why there is no token to try, if so
	TokenPage    string    // where in Polarion its tokens are made

	// What Polarion said, if it was asked.
	Exists      *bool
	NotLookedUp string // why it did not say whether the user exists
	SignIns     []SignIn
}

// WaitingJob is something that the gateway has yet to write to Polarion.
type WaitingJob struct {
	What    string    `json:"what"`
	Project string    `json:"project"`
	Since   time.Time `json:"since"`
	Problem string    `json:"problem,omitzero" doc:"Why the last attempt failed, if one has."`
	NextTry time.Time `json:"next_try,omitzero"`
}

// FromPolarion asks for the edits that were made in Polarion to be applied.
type FromPolarion struct {
	DryRun bool   `json:"dry_run,omitzero"`
	Force  bool   `json:"force,omitzero" doc:"Overwrite what was changed by another route."`
	Expect string `json:"expect,omitzero" maxLength:"64" doc:"Apply nothing unless the edits have this digest, from a dry run."`
}

// TakenIn is what the edits in Polarion changed, or would change.
type TakenIn struct {
	Applied

	Items  []string `json:"items" doc:"Those that were edited, or are new to the gateway."`
	Digest string   `json:"digest" doc:"Of the edits."`
}
