// Package inside is the first process of every sandbox. It starts the command,
// relays its connections to the runner, watches its limits, and ends with it,
// upon which the kernel ends every other process of the sandbox.
//
// It is the runner's own executable, which this package takes over while Go is
// still initialising packages. Go initialises a package as soon as its imports
// allow, so this one imports little, and above all not net/http: that puts it
// ahead of the libraries that take tens of milliseconds to start.
//
// The first connection to [Socket] is this process's own, made before anything
// else runs. It carries a [Job] in and an [Outcome] out. When the runner closes
// it, or dies, the command is told to end.
package inside

import "time"

// Where things are in a sandbox.
const (
	Program   = "/run/remit/init"
	Socket    = "/run/remit/socket"
	Workspace = "/workspace"
	Home      = "/home/agent"
	Gateway   = "127.0.0.1:8420"
)

// Grace is how long processes have between SIGTERM and their end.
const Grace = 2 * time.Second

// Job is what the runner asks for.
type Job struct {
	Args, Env []string
	Path      []string // folders that go before the system's in PATH
	Probe     bool     // only look for the program, if Args names one
	Forward   bool     // listen at Gateway
	Limits    Limits
}

// Limits are the bounds that are watched from inside.
type Limits struct {
	Memory, Disk int64 // bytes
	Processes    int
	Cgroup       bool // the kernel holds memory and processes to the limits through a cgroup
}

// Ceiling is the number of threads at which the kernel refuses more. It is above
// the limit, so that the limit is seen to be passed and can be named.
func (l Limits) Ceiling() int64 { return int64(l.Processes) + 64 }

// Limit names one of the [Limits].
type Limit string

// The limits that can end a command.
const (
	Memory    Limit = "memory"
	Disk      Limit = "disk"
	Processes Limit = "processes"
)

// Outcome is how a job ended. The zero value is success.
type Outcome struct {
	Code    int    // the exit code, or 128 plus the signal
	Passed  Limit  // the limit that ended it
	Missing bool   // there is no such program
	Failure string // why it could not be started or watched
}
