package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Finding is what one rule said.
type Finding struct {
	Rule      string     `json:"rule"`
	Reason    string     `json:"reason"`
	Approvers *Approvers `json:"approvers,omitzero"`
	Counted   bool       `json:"counted,omitzero"`
}

// Approvers says how many people must agree to a hold, and with which role.
type Approvers struct {
	Count int    `json:"count,omitzero"`
	Role  string `json:"role,omitzero"`
}

// HeldFilter selects held calls.
type HeldFilter struct {
	Status  string `query:"status" enum:"pending,denied,withdrawn,expired,stale,running,done,failed,unknown"`
	Agent   string `query:"agent"`
	Project string `query:"project"`
	Task    string `query:"task"`
	Limit   int64  `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

// Held is a held call.
type Held struct {
	ID       string    `json:"id"`
	Status   string    `json:"status"`
	Agent    string    `json:"agent"`
	Project  string    `json:"project"`
	Task     string    `json:"task,omitzero"`
	Tool     string    `json:"tool"`
	Targets  []string  `json:"targets"`
	Reason   string    `json:"reason,omitzero" doc:"In the agent's own words."`
	Findings []Finding `json:"findings"`
	Digest   string    `json:"digest" doc:"Names this very call, for approving it."`
	Decision string    `json:"decision" doc:"The ledger's id for the decision to hold it."`
	Created  time.Time `json:"created"`
	Expires  time.Time `json:"expires,omitzero"`

	Approvals []Approval     `json:"approvals"`
	DecidedBy string         `json:"decided_by,omitzero"`
	Note      string         `json:"note,omitzero"`
	Changes   []Change       `json:"changes,omitempty" doc:"What it does in Polarion. Lists leave it out."`
	Args      jsontext.Value `json:"args,omitzero" doc:"Exactly what is sent. Lists leave it out."`
	Result    jsontext.Value `json:"result,omitzero" doc:"What the tool answered. Lists leave it out."`
	Pruned    bool           `json:"pruned,omitzero" doc:"Its arguments and result are no longer stored."`
}

// Approval is one person's agreement to a held call.
type Approval struct {
	Person string    `json:"person"`
	Issuer string    `json:"issuer,omitzero"`
	Time   time.Time `json:"time"`
}

// Approve approves a held call.
type Approve struct {
	Digest string `json:"digest"`
	Always bool   `json:"always,omitzero" doc:"Also give the engagement a standing approval for the tool."`
}

// Deny denies a held call.
type Deny struct {
	Note string `json:"note" doc:"For the agent."`
}

// ChangeSet is a task's open held calls, in the order in which they were made and will run.
type ChangeSet struct {
	ID   string `json:"id" doc:"The task's."`
	Held []Held `json:"held"`
}

// ChangeReview decides held calls of one task together.
type ChangeReview struct {
	Decisions []HeldDecision `json:"decisions" minItems:"1" maxItems:"1000"`
}

// HeldDecision approves a held call by its digest, or denies it with a note.
type HeldDecision struct {
	ID     string `json:"id"`
	Digest string `json:"digest,omitzero"`
	Note   string `json:"note,omitzero"`
}
