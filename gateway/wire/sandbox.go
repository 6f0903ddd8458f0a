package wire

import "time"

// Sandbox is a task's sandbox, as people see it.
type Sandbox struct {
	ID      string    `json:"id" doc:"Its task's."`
	Status  string    `json:"status" enum:"running,idle,unreachable,removed" doc:"Unreachable while its runner is away."`
	Agent   string    `json:"agent,omitzero" doc:"Empty if the gateway knows no such task."`
	Project string    `json:"project,omitzero"`
	Runner  string    `json:"runner"`
	Driver  string    `json:"driver,omitzero"`
	Used    time.Time `json:"used"`
}

// The statuses of a sandbox.
const (
	SandboxRunning     = "running"
	SandboxIdle        = "idle"
	SandboxUnreachable = "unreachable"
	SandboxRemoved     = "removed"
)

// SandboxReport is what a runner says each time that it asks for errands.
type SandboxReport struct {
	Process string `json:"process"` // random, and new at each start
	Serial  int64  `json:"serial"`  // rises, so that a report which was overtaken is ignored
	// Machine is the key in the runner's sandbox folder, or "" if it has no folder.
	// Nobody else knows it, so it proves that these are the sandboxes of earlier runs.
	Machine   string             `json:"machine,omitzero"`
	Driver    string             `json:"driver,omitzero"`
	View      SandboxView        `json:"view,omitzero"`
	Harnesses map[string]Fitness `json:"harnesses"`
	Sandboxes []KeptSandbox      `json:"sandboxes"`
	Doing     []string           `json:"doing"`            // the errands that it has been given, until they are over
	Leaving   bool               `json:"leaving,omitzero"` // it is stopping, and takes no more
}

// SandboxView is what a runner's sandboxes have of its machine. The paths are absolute, and free of links.
type SandboxView struct {
	Host       string   `json:"host"`       // the machine's name
	Workspaces string   `json:"workspaces"` // each sandbox writes to a folder in it
	Shown      []string `json:"shown"`      // to be read
	Hidden     []string `json:"hidden"`     // although they may be in what is shown
}

// Fitness says whether a runner can start a harness in a sandbox.
type Fitness string

// A runner finds out only when it is asked to, since most never need to know.
const (
	Unchecked Fitness = "unchecked"
	Fit       Fitness = "fit"
	Unfit     Fitness = "unfit"
)

// KeptSandbox is a sandbox in a runner's folder.
type KeptSandbox struct {
	Task    string    `json:"task"`
	Gateway string    `json:"gateway"` // from the [Lease] for which it was made
	Used    time.Time `json:"used"`
}

// Errands answers a report, when there is something to say or after some seconds.
type Errands struct {
	New  []Errand `json:"new"`
	Over []string `json:"over"` // those in [SandboxReport.Doing] for which nobody waits any more
}

// Errand is something that the gateway needs done on a runner's machine. It is
// given again until a report names it, and ends with an [ErrandEnd].
type Errand struct {
	ID      string     `json:"id"`
	Kind    ErrandKind `json:"kind"`
	Task    string     `json:"task,omitzero"`
	Harness string     `json:"harness,omitzero"`
	Args    []string   `json:"args,omitempty"`
}

// ErrandKind says what an errand asks for.
type ErrandKind string

// The kinds of errand.
const (
	ErrandCheck  ErrandKind = "check"  // find the harness's [Fitness]
	ErrandFiles  ErrandKind = "files"  // run a job in the sandbox; its input and output have routes of their own
	ErrandStop   ErrandKind = "stop"   // end what runs there
	ErrandRemove ErrandKind = "remove" // and delete the files
	ErrandTidy   ErrandKind = "tidy"   // delete them, unless a run has begun meanwhile
)

// MaxPiece is the most of a job's output that one request carries. In pieces, it
// meets no limit that a server or a proxy sets on a request's size or time.
const MaxPiece = 512 << 10

// ErrandEnd says how an errand went.
type ErrandEnd struct {
	Error string `json:"error,omitzero"`
}
