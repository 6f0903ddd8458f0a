// Package holds keeps the calls that wait for a person.
//
//	pending → denied | withdrawn | expired | stale | running → done | failed | unknown
//
// Every move is a compare-and-swap inside a transaction, so of any number of
// racing decisions one wins, and nothing leads back to pending: an approved call
// runs at most once. The package asks no policy and runs nothing.
package holds

import (
	"fmt"
	"slices"
	"time"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/store"
)

// Status is where a held call stands.
type Status string

// The statuses of a held call.
const (
	Pending   Status = "pending"
	Denied    Status = "denied"
	Withdrawn Status = "withdrawn"
	Expired   Status = "expired"
	Stale     Status = "stale" // it can no longer run as it was shown
	Running   Status = "running"
	Done      Status = "done"
	Failed    Status = "failed"
	Unknown   Status = "unknown" // it may have run
)

// Open reports whether the status is not yet final.
func (s Status) Open() bool { return s == Pending || s == Running }

func (s Status) leadsTo(next Status) bool {
	switch s {
	case Pending: // it stays pending while approvals are gathered
		return slices.Contains([]Status{Pending, Denied, Withdrawn, Expired, Stale, Running}, next)
	case Running:
		return next == Done || next == Failed || next == Unknown
	case Unknown: // it stays unknown when it is acknowledged
		return next == Unknown
	default:
		return false
	}
}

// Hold is a held call. Its JSON form is stored, so fields are only ever added.
type Hold struct {
	ID      string `json:"id"`
	Status  Status `json:"status"`
	Version int    `json:"version"` // counts the moves

	Call
	Digest   string           `json:"digest"`           // of the call
	Changes  string           `json:"changes,omitzero"` // the payload with the old and new values
	Args     string           `json:"args"`             // the payload with the exact arguments
	Size     int              `json:"size"`
	Targets  []string         `json:"targets,omitempty"`
	Reason   string           `json:"reason,omitzero"` // in the agent's own words
	Findings []policy.Finding `json:"findings"`
	Decision int64            `json:"decision"` // the ledger's id for the decision to hold it
	Created  time.Time        `json:"created"`
	Expires  time.Time        `json:"expires,omitzero"` // of the wait, or of the denial

	Approvals []Approval `json:"approvals,omitempty"`
	DeniedBy  string     `json:"denied_by,omitzero"`
	Ended     time.Time  `json:"ended,omitzero"`
	Note      string     `json:"note,omitzero"`    // the denier's, or why it did not run
	Applied   string     `json:"applied,omitzero"` // Changes as they were when it ran, after those before it in its task
	Result    string     `json:"result,omitzero"`  // the payload with the tool's result

	ResultSize int `json:"result_size,omitzero"`

	Excerpt      string           `json:"excerpt,omitzero"`     // the payload with the place that it changes
	Replaces     string           `json:"replaces,omitzero"`    // the hold that it is a person's edit of
	ReplacedBy   string           `json:"replaced_by,omitzero"` // that edit, for which it was withdrawn
	Editor       string           `json:"editor,omitzero"`      // who made that edit
	Wording      string           `json:"wording,omitzero"`     // of an edit: what the agent is told of its new texts
	Acknowledged *Acknowledgement `json:"acknowledged,omitzero"`
}

// Acknowledgement is a person's word on an unknown outcome.
type Acknowledgement struct {
	Person string    `json:"person"`
	Time   time.Time `json:"time"`
	Note   string    `json:"note"`
}

// Call says who calls which tool.
type Call struct {
	Caller     input.Caller `json:"caller"`
	Origin     input.Origin `json:"origin"`
	Connection string       `json:"connection,omitzero"`
	Tool       string       `json:"tool"`
	Definition string       `json:"definition,omitzero"` // the digest of the tool's accepted definition
}

// Name returns the name by which rules and the ledger know the tool.
func (c Call) Name() string {
	return (&input.Facts{Connection: c.Connection, Tool: c.Tool}).ToolName()
}

// DigestWith identifies the call with these arguments. It is the same whatever
// their order and spacing, and whichever token the agent used.
func (c Call) DigestWith(args *input.Args) (string, error) {
	canonical, err := args.Canonical()
	if err != nil {
		return "", err
	}
	parts := []string{c.Caller.Agent, c.Caller.Project, c.Caller.Task, c.Connection, c.Tool, c.Definition, store.Digest(canonical)}
	return store.Digest(fmt.Appendf(nil, "%+q", parts)), nil
}

// Seal is what an approval names: the digest of the call and of all that it changes.
func (h *Hold) Seal() string {
	if h.Changes == "" {
		return h.Digest
	}
	return store.Digest([]byte(h.Digest + h.Changes))
}

// Approval is one person's agreement.
type Approval struct {
	Person string    `json:"person"`
	Issuer string    `json:"issuer,omitzero"`
	Time   time.Time `json:"time"`
}

// Approvers returns who has approved the call so far.
func (h *Hold) Approvers() (people []string) {
	for _, a := range h.Approvals {
		people = append(people, a.Person)
	}
	return people
}

// DecidedBy returns whose word ended the wait. Too few approvals decide nothing.
func (h *Hold) DecidedBy() []string {
	switch h.Status {
	case Pending, Withdrawn, Expired:
		return nil
	case Denied:
		return []string{h.DeniedBy}
	default:
		return h.Approvers()
	}
}

// Lapsed reports whether the hold's wait, or its denial, is over.
func (h *Hold) Lapsed(now time.Time) bool { return !h.Expires.IsZero() && !now.Before(h.Expires) }

// Facts describes the hold to the policy.
func (h *Hold) Facts() *input.Held {
	facts := &input.Held{ID: h.ID, Agent: h.Caller.Agent, Project: h.Caller.Project, Task: h.Caller.Task, Tool: h.Name(), Rules: policy.Rules(h.Findings)}
	for _, f := range h.Findings {
		if f.Approvers != nil && f.Approvers.Role != "" {
			facts.Roles = append(facts.Roles, f.Approvers.Role)
		}
	}
	return facts
}
