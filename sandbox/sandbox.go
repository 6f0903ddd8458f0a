// Package sandbox runs programs confined: no network, no host files, no root.
package sandbox

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// What a program finds inside.
const (
	Workspace = "/workspace"     // its working folder, which outlives it
	Home      = "/home/agent"    // which does too
	Gateway   = "127.0.0.1:8420" // leads to [Command.Handler]
)

// Options configures a pool.
type Options struct {
	Dir string // where the workspaces are kept
}

// Pool is the sandboxes of one machine. Each has an id, and keeps its files between commands.
type Pool struct{}

// Command is a program to run in a sandbox.
type Command struct {
	Args, Env      []string
	Files          map[string][]byte // that it can read and not change, by absolute path
	Handler        http.Handler      // its only way out; may be nil
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Info describes a sandbox.
type Info struct {
	ID            string
	Running       bool
	Created, Used time.Time
}

// The errors that callers tell apart.
var (
	ErrNoDriver = errors.New("no sandbox can be started here")
	ErrStopped  = errors.New("the sandbox was stopped")
	ErrLimit    = errors.New("the sandbox reached a limit")
)

// New returns a pool. It touches nothing until it is used.
func New(Options) *Pool { return &Pool{} }

// Check says why a program could not be run in a sandbox, if it could not.
func (*Pool) Check(context.Context, string) error { return ErrNoDriver }

// Run runs a command to its end, in a sandbox that is made if it is new.
func (*Pool) Run(context.Context, string, Command) error { return ErrNoDriver }

// Files runs a job of the package sandbox/files in a sandbox that exists. Stdin may be nil.
func (*Pool) Files(_ context.Context, _ string, _ []string, _ io.Reader, _ io.Writer) error {
	return ErrNoDriver
}

// List returns the sandboxes.
func (*Pool) List() ([]Info, error) { return nil, nil }

// Stop ends what runs in a sandbox, and keeps its files.
func (*Pool) Stop(string) {}

// Remove stops a sandbox and deletes its files.
func (*Pool) Remove(string) error { return nil }
