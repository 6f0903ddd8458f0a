package wire

import (
	"slices"
	"time"
)

// Health is how the gateway's own parts stand.
type Health struct {
	Records int64  // in the ledger
	Ledger  string // why it takes no more, if so
	Runners []RunnerHealth
}

// RunnerHealth is a runner that has called lately.
type RunnerHealth struct {
	Name      string
	Driver    string // of its sandboxes, if it keeps any
	Reachable bool
	Heard     time.Time
	Unfit     []string // the harnesses that it cannot start
	View      SandboxView
}

// Preflight is the result of every check of a gateway's set-up.
type Preflight struct {
	ID     string      `json:"id" doc:"The gateway's URL."`
	Status CheckStatus `json:"status" enum:"ok,warn,fail" doc:"The worst of the checks'."`
	Checks []Check     `json:"checks"`
}

// Check is how one part of the set-up stands.
type Check struct {
	ID      string      `json:"id" doc:"Such as disk, or connection.tracker."`
	Status  CheckStatus `json:"status" enum:"ok,warn,fail"`
	Summary string      `json:"summary"`
	Remedy  string      `json:"remedy,omitzero" doc:"What to do, unless the status is ok."`
}

// CheckStatus is the outcome of a check.
type CheckStatus string

// A warning is of something that works, but needs a person or soon will.
const (
	CheckOK   CheckStatus = "ok"
	CheckWarn CheckStatus = "warn"
	CheckFail CheckStatus = "fail"
)

// Rank is higher for a worse status.
func (s CheckStatus) Rank() int { return slices.Index([]CheckStatus{CheckOK, CheckWarn, CheckFail}, s) }

// Unusable starts a review's warning about a tool that has a policy and still cannot run.
const Unusable = "it cannot be used: "
