// Package sandbox runs programs confined: no network, no host files, no root.
//
// A sandbox is two folders that last, a workspace and a home. Each command gets
// fresh namespaces around them from a driver, bubblewrap or Docker, and one unix
// socket to the runner. Both drivers start the same first process, package
// inside, so that a command behaves alike under either.
//
// What is in the two folders is the agent's. The runner reads it only through
// [Pool.Files], from inside, where a link can lead nowhere else.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"remit/sandbox/inside"
)

// What a program finds inside.
const (
	Workspace = inside.Workspace // its working folder, which outlives it
	Home      = inside.Home      // which does too
	Gateway   = inside.Gateway   // leads to [Command.Handler]
)

// Pool is the sandboxes of one machine. Each has an id, and keeps its files between commands.
type Pool struct {
	options Options

	mu   sync.Mutex
	uses map[string][]*use // by id
}

// Command is a program to run in a sandbox.
type Command struct {
	Args, Env      []string          // Env adds to PATH, HOME, USER and LANG, or replaces them
	Files          map[string][]byte // that it can read and not change, by absolute path
	Handler        http.Handler      // its only way out; may be nil
	Stdin          io.Reader
	Stdout, Stderr io.Writer // never written at the same time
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
	ErrNotFound = errors.New("there is no such sandbox")
)

// ExitError says that a command ended by itself, and failed.
type ExitError struct {
	Code int // 128 plus the signal, if one ended it
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

// ExitCode returns Code, as [os/exec.ExitError] would.
func (e *ExitError) ExitCode() int { return e.Code }

// New returns a pool. It touches nothing until it is used.
func New(options Options) *Pool {
	return &Pool{options: options.withDefaults(), uses: map[string][]*use{}}
}

// Check says why a program could not be run in a sandbox, if it could not. It
// starts one to find out. With no program it checks only the driver.
func (p *Pool) Check(ctx context.Context, program string) error {
	driver, err := p.options.driver()
	if err != nil {
		return err
	}
	dir := p.scratch()
	defer os.RemoveAll(string(dir))
	if err := dir.create(); err != nil {
		return err
	}
	probe := launch{Options: p.options, dir: dir, probe: true}
	if program != "" {
		probe.Args = []string{program}
	}
	return probe.run(ctx, driver)
}

// Run runs a command to its end, in a sandbox that is made if it is new. If
// another is running there, it waits its turn. No process outlives it.
//
// When ctx ends, the processes get SIGTERM and two seconds, and the error is the
// context's cause. Otherwise a command that did not succeed gives an
// [*ExitError], [ErrLimit], [ErrStopped] or [ErrNoDriver].
func (p *Pool) Run(ctx context.Context, id string, command Command) error {
	if len(command.Args) == 0 {
		return errors.New("the command names no program")
	}
	return p.launchIn(ctx, id, running, command)
}

// launchIn runs a command when its turn has come. A visit makes no new sandbox.
func (p *Pool) launchIn(ctx context.Context, id string, purpose purpose, command Command) error {
	driver, err := p.options.driver()
	if err != nil {
		return err
	}
	dir, err := p.folder(id)
	if err != nil {
		return err
	}
	ctx, leave, err := p.enter(ctx, id, purpose)
	if err != nil {
		return err
	}
	defer leave()
	if purpose == running {
		err = dir.create()
	} else if !dir.exists() {
		err = fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	if err != nil {
		return err
	}
	return launch{Options: p.options, Command: command, dir: dir}.run(ctx, driver)
}

// List returns the sandboxes, in order of id.
func (p *Pool) List() ([]Info, error) {
	entries, err := os.ReadDir(p.options.Dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("listing the sandboxes: %w", err)
	}
	var list []Info
	for _, entry := range entries {
		dir, err := p.folder(entry.Name())
		if err != nil {
			continue
		}
		if created, used, ok := dir.times(); ok {
			list = append(list, Info{ID: entry.Name(), Running: p.isRunning(entry.Name()), Created: created, Used: used})
		}
	}
	return list, nil
}

// Stop ends what runs in a sandbox, and keeps its files. It returns once that has ended.
func (p *Pool) Stop(id string) { end(p.usesOf(id)) }

// Remove stops a sandbox and deletes its files. One that does not exist is no error.
func (p *Pool) Remove(id string) error {
	dir, err := p.folder(id)
	if err != nil {
		return err
	}
	_, leave, err := p.enter(context.Background(), id, removing)
	if err != nil {
		return err
	}
	defer leave()
	if err := dir.remove(); err != nil {
		return fmt.Errorf("removing sandbox %s: %w", id, err)
	}
	return nil
}
