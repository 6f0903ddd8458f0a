package roster

import (
	"slices"
	"strings"
	"time"
)

// Roster is everything that a revision records. Its JSON form is stored, so
// fields are only ever added.
type Roster struct {
	Team Team `json:"team"`
	// Applied is each entry as a team file last gave it. Where Team differs,
	// someone has changed the entry by another route.
	Applied Team `json:"applied"`

	// The statuses of whatever is not active, by id.
	Agents      map[string]Status `json:"agents,omitempty"`
	Engagements map[string]Status `json:"engagements,omitempty"`
	Connections map[string]Status `json:"connections,omitempty"`

	Standing []StandingApproval           `json:"standing,omitempty"`
	Reviews  map[string]map[string]Review `json:"reviews,omitempty"` // by connection, then tool

	// Frozen is set from a restore until an admin has confirmed it.
	Frozen *Freeze `json:"frozen,omitzero"`
}

// Freeze describes the restore for which the agents are stopped.
type Freeze struct {
	Backup   time.Time `json:"backup"`   // when the backup was made
	Restored time.Time `json:"restored"` // and when it was restored
	Through  int64     `json:"through"`  // the ledger's last record in it
	Revision int64     `json:"revision"` // of the roster in it
}

// Status says whether an agent, engagement or connection is in use.
type Status string

// Anything on the roster is Active until a person stops it.
const (
	Active   Status = "active"
	Paused   Status = "paused"   // an engagement, for now
	Ended    Status = "ended"    // an engagement whose agent was let go
	Frozen   Status = "frozen"   // to the policy, an active engagement while [Roster.Frozen] is set
	Retired  Status = "retired"  // an agent, in every project
	Disabled Status = "disabled" // a connection, for every agent
	Missing  Status = "missing"  // not on the roster
)

// StandingApproval lets one engagement call one tool without asking again.
type StandingApproval struct {
	ID         string    `json:"id"`
	Agent      string    `json:"agent"`
	Project    string    `json:"project"`
	Connection string    `json:"connection"`
	Tool       string    `json:"tool"`
	By         string    `json:"by"`
	Time       time.Time `json:"time"`
}

// Review records which definition of a tool a person accepted.
type Review struct {
	Digest  string       `json:"digest"`
	Payload string       `json:"payload,omitzero"` // where the store has the definition's text
	Status  ReviewStatus `json:"status"`
	// Arguments are the ones that the definition declares, or nil if it leaves them open.
	Arguments []string `json:"arguments,omitzero"`
}

// Declares reports whether the server can be expected to read an argument.
func (r Review) Declares(a Argument) bool {
	first, _, _ := strings.Cut(string(a), ".")
	return r.Arguments == nil || slices.Contains(r.Arguments, first) || slices.Contains(r.Arguments, string(a))
}

// ReviewStatus says whether a tool is still what a person accepted.
type ReviewStatus string

// Only a person's review leads back to Accepted, even if the server undoes its change.
const (
	Accepted ReviewStatus = "accepted"
	Changed  ReviewStatus = "changed"
	Vanished ReviewStatus = "vanished"
	New      ReviewStatus = "new" // never reviewed
)
