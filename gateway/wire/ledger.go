package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// LedgerFilter selects decisions.
type LedgerFilter struct {
	Kind    string    `json:"kind,omitzero" query:"kind" enum:"tool,resource,prompt,git,web,model,run,person,notice" doc:"Notices, which are sign-ins and what the gateway did unasked, are listed only on request."`
	Actor   string    `json:"actor,omitzero" query:"actor"`
	Project string    `json:"project,omitzero" query:"project"`
	Task    string    `json:"task,omitzero" query:"task"`
	Name    string    `json:"name,omitzero" query:"name" doc:"A tool or an operation."`
	Effect  string    `json:"effect,omitzero" query:"effect" enum:"allow,hold,refuse"`
	Rule    string    `json:"rule,omitzero" query:"rule"`
	HeldID  string    `json:"held_id,omitzero" query:"held_id"`
	From    time.Time `json:"from,omitzero" query:"from"`
	To      time.Time `json:"to,omitzero" query:"to" doc:"This moment is not included."`
	After   int64     `json:"after,omitzero" query:"after" doc:"Only ids above this one."`
	Before  int64     `json:"before,omitzero" query:"before" doc:"Only ids below this one."`
}

// HeaderLastID gives, on an export, the id at which the ledger ended when the export began.
const HeaderLastID = "Remit-Last-Id"

// Entry is a decision and what became of it.
type Entry struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Kind     string    `json:"kind"`
	Actor    string    `json:"actor"`
	Issuer   string    `json:"issuer,omitzero" doc:"Who made the actor's token, if someone else."`
	Project  string    `json:"project"`
	Task     string    `json:"task"`
	Run      string    `json:"run,omitzero"`
	Name     string    `json:"name" doc:"The tool, operation or model."`
	Targets  []string  `json:"targets"`
	Reason   string    `json:"reason,omitzero" doc:"In the agent's own words."`
	Effect   string    `json:"effect"`
	Rules    []string  `json:"rules"`
	Findings []Finding `json:"findings"`
	Bundle   string    `json:"bundle"`
	Roster   int64     `json:"roster"`
	OPA      string    `json:"opa"`

	HeldID    string `json:"held_id"`
	DecidedBy string `json:"decided_by" doc:"Several people are separated by commas."`
	Outcome   string `json:"outcome" enum:"done,failed,unknown,running,held,refused"`
	Micros    int64  `json:"micros,omitzero" doc:"How long it ran, in microseconds."`
	Note      string `json:"note,omitzero"`
	Repeats   int64  `json:"repeats,omitzero" doc:"Further calls past the rate, which were only counted."`

	InputDigest string         `json:"input_digest"`
	Input       jsontext.Value `json:"input,omitzero" doc:"What the policy was given. Lists leave it out."`
	Pruned      bool           `json:"pruned,omitzero" doc:"The input is no longer stored. Lists leave it out."`
}

// Checkpoint is a signed statement of where the ledger ends.
type Checkpoint struct {
	ID   string `json:"id" doc:"The last record that it covers."`
	Note string `json:"note" doc:"The signed text. Keep it outside the gateway."`
	Key  string `json:"key" doc:"The public key that verifies it, and audit reports."`
}

// Verify asks for the ledger to be verified.
type Verify struct {
	Checkpoints []string `json:"checkpoints,omitempty" doc:"Signed notes that were saved earlier."`
}

// Verification says whether the ledger is intact.
type Verification struct {
	ID          string   `json:"id" doc:"The last record."`
	OK          bool     `json:"ok"`
	Hash        string   `json:"hash"`
	Decisions   int64    `json:"decisions"`
	Pruned      int64    `json:"pruned" doc:"Decisions whose input is no longer stored."`
	Checkpoints int      `json:"checkpoints"`
	Problems    []string `json:"problems"`
}

// Period is a stretch of time. To is not included.
type Period struct {
	From time.Time `json:"from,omitzero" query:"from"`
	To   time.Time `json:"to,omitzero" query:"to"`
}

// AuditReport is a signed account of a period.
type AuditReport struct {
	ID   string `json:"id" doc:"The SHA-256 of the text."`
	Text string `json:"text"`
	Key  string `json:"key" doc:"The public key that verifies it."`
}
