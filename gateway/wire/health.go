package wire

import "time"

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
}
