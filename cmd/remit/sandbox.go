package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/gateway/client"
	"remit/gateway/wire"
	"remit/runner"
	"remit/sandbox"
)

func sandboxCommand() *cobra.Command {
	return group("sandbox", "List, stop and remove tasks' sandboxes",
		online("list", "List the sandboxes on every runner, the last used first", func(in invocation, c *client.Client) error {
			list, err := c.Sandboxes(in)
			return table(in.printer, list, err, "TASK AGENT PROJECT RUNNER DRIVER STATUS LAST_USED", func(s wire.Sandbox) []string {
				return []string{s.ID, s.Agent, s.Project, s.Runner, s.Driver, s.Status, stamp(s.Used)}
			})
		}),
		online("stop TASK", "End what runs in a sandbox, and keep its files; the supervisor is asked how to go on", func(in invocation, c *client.Client) error {
			s, err := c.StopSandbox(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(s, func() { in.line("Nothing runs in the sandbox of task %s. Its files are kept on %s.", s.ID, s.Runner) })
		}),
		online("remove TASK", "Stop a sandbox and delete its files, with any work that was not pushed", func(in invocation, c *client.Client) error {
			s, err := c.RemoveSandbox(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(s, func() { in.line("Removed the sandbox of task %s from %s.", s.ID, s.Runner) })
		}))
}

func addSandboxFlags(f *pflag.FlagSet, opts *runner.Options) {
	s := &opts.Sandbox
	f.Func("sandbox", "the `driver` that confines Claude Code and Codex: bubblewrap (the default) or docker", func(text string) error {
		s.Driver = text
		return sandbox.Options{Driver: text}.Validate()
	})
	f.StringVar(&s.Image, "sandbox-image", sandbox.DefaultImage, "with docker, the sandboxes' `image`")
	f.StringVar(&s.Root, "sandbox-root", "", "with bubblewrap, a `folder` with the system that sandboxes see (default: this machine's)")
	f.StringVar(&s.Dir, "sandbox-dir", "", "the `folder` for workspaces (default: sandboxes in the data folder, or for remit runner in ~/.local/state/remit)")
	f.Func("sandbox-memory", fmt.Sprintf("the `size` of a sandbox's memory (default %s)", humanize.IBytes(sandbox.DefaultMemory)), size(&s.Memory))
	f.Func("sandbox-disk", fmt.Sprintf("the `size` of a sandbox's files (default %s)", humanize.IBytes(sandbox.DefaultDisk)), size(&s.Disk))
	f.Func("sandbox-processes", fmt.Sprintf("the `number` of processes and threads in a sandbox (default %d)", sandbox.DefaultProcesses), positive(&s.Processes))
	f.Func("sandbox-time", fmt.Sprintf("the `duration` for which a run in a sandbox may last (default %gh)", sandbox.DefaultTime.Hours()), func(text string) (err error) {
		s.Time, err = parseSpan(text)
		return err
	})
	f.Func("sandbox-parallel", fmt.Sprintf("run at most this `number` of sandboxes at once (default %d)", runner.DefaultSandboxParallel), positive(&opts.SandboxParallel))
}

func size(bytes *int64) func(string) error {
	return func(text string) error {
		n, err := humanize.ParseBytes(text)
		if *bytes = int64(min(n, 1<<62)); err != nil || n < 1e6 { // a bare 4 was hardly meant as bytes
			return errors.New("give a size of at least 1MB, such as 500MB or 2GiB")
		}
		return nil
	}
}

func positive(n *int) func(string) error {
	return func(text string) (err error) {
		if *n, err = strconv.Atoi(text); err != nil || *n < 1 {
			return errors.New("give a whole number, 1 or more")
		}
		return nil
	}
}

// stateDir is where a separate runner keeps workspaces. It is no cache, since they hold work. It is "" for a user with no home.
func stateDir() string {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "remit", "sandboxes")
}
