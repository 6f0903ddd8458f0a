package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/docker/go-units"

	"remit/sandbox/inside"
)

// A driver runs [inside.Program] as the first process of new namespaces: as
// [owner], with no privileges, no network and no files but a system and the
// box's mounts. It returns when no process is left, and kills them if ctx ends.
type driver interface {
	run(ctx context.Context, b box) error
}

// A box is what a driver is to build.
type box struct {
	mounts         []mount // a folder before what is in it
	hide           []string
	limits         inside.Limits
	probe          bool
	stdin          io.Reader
	stdout, stderr io.Writer
}

const (
	hostname   = "sandbox"
	systemPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
)

// A launch is one command's time in a sandbox.
type launch struct {
	Options
	Command
	dir   folder
	probe bool
}

func (l launch) run(ctx context.Context, driver driver) error {
	ctx, cancel := context.WithTimeoutCause(ctx, l.Time, fmt.Errorf("%w: time, %s", ErrLimit, l.Time))
	defer cancel()
	scratch, err := os.MkdirTemp(string(l.dir), "command-")
	if err != nil {
		return fmt.Errorf("preparing the sandbox: %w", err)
	}
	defer os.RemoveAll(scratch)
	socket, err := listen(scratch)
	if err != nil {
		return fmt.Errorf("preparing the sandbox's socket: %w", err)
	}
	defer socket.Close()
	mounts, path, err := l.mounts(scratch)
	if err != nil {
		return fmt.Errorf("preparing the sandbox's files: %w", err)
	}
	limits := inside.Limits{Memory: l.Memory, Disk: l.Disk, Processes: l.Processes, Cgroup: l.Driver == Docker}
	env := append([]string{"HOME=" + Home, "USER=agent", "LANG=C.UTF-8"}, l.Env...)
	outcome := socket.serve(ctx, inside.Job{Args: l.Args, Env: env, Path: path, Probe: l.probe, Forward: l.Handler != nil, Limits: limits}, l.Handler)

	// The first process ends the command when ctx ends. The driver's kill is in case it does not.
	patient, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(inside.Grace+time.Second, kill) })()
	var complaint head
	out := output{failed: cancel}
	err = driver.run(patient, box{
		mounts: mounts, hide: append([]string{l.Dir}, l.Hide...), limits: limits, probe: l.probe,
		stdin:  cmp.Or[io.Reader](l.Stdin, strings.NewReader("")),
		stdout: out.to(l.Stdout), stderr: io.MultiWriter(&complaint, out.to(l.Stderr)),
	})
	switch result, lost := outcome(); {
	case out.err != nil:
		return fmt.Errorf("passing on the command's output: %w", out.err)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(lost, errNeverStarted):
		return fmt.Errorf("%w: %s", ErrNoDriver, cmp.Or(complaint.String(), cmp.Or(err, lost).Error()))
	case lost != nil:
		return fmt.Errorf("the sandbox ended unexpectedly: %w", cmp.Or(err, lost))
	default:
		return cmp.Or(l.explain(result), err)
	}
}

func (l launch) explain(outcome inside.Outcome) error {
	switch {
	case outcome.Missing && l.Driver == Docker:
		return fmt.Errorf("%w: the image %s has no program %s", ErrNoDriver, l.Image, l.Args[0])
	case outcome.Missing:
		return fmt.Errorf("%w: %s is not installed; put it on the runner's PATH", ErrNoDriver, l.Args[0])
	case outcome.Failure != "":
		return fmt.Errorf("in the sandbox: %s", outcome.Failure)
	case outcome.Passed == inside.Memory:
		return fmt.Errorf("%w: memory, %s", ErrLimit, units.BytesSize(float64(l.Memory)))
	case outcome.Passed == inside.Disk:
		return fmt.Errorf("%w: disk, %s", ErrLimit, units.BytesSize(float64(l.Disk)))
	case outcome.Passed == inside.Processes:
		return fmt.Errorf("%w: processes, %d", ErrLimit, l.Processes)
	case outcome.Code != 0:
		return &ExitError{outcome.Code}
	}
	return nil
}

// output passes on what a command prints, one write at a time, and ends the
// command if it cannot. Being no file, it also keeps a descriptor of the
// runner's, such as its terminal, from being handed into the sandbox.
type output struct {
	failed func()

	mu  sync.Mutex
	err error
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (o *output) to(w io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if w != nil && o.err == nil {
			if _, o.err = w.Write(p); o.err != nil {
				o.failed()
			}
		}
		return len(p), nil
	})
}

// head keeps enough of what is written to it for an error message.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const room = 4 << 10
	*h = append(*h, p[:min(len(p), room-len(*h))]...)
	return len(p), nil
}

func (h *head) String() string { return strings.TrimSpace(string(*h)) }
