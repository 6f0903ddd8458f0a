package confined

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"remit/gateway/wire"
	"remit/runner/builtin"
	"remit/sandbox"
)

// A run is the state of one lease. While a program runs, its [gate] guards the record.
type run struct {
	*Harness
	lease  wire.Lease
	relay  *builtin.Relay
	record *record
	tools  []builtin.Tool

	setup     string // see [session]
	session   string // to resume; empty for a new one
	fresh     int64  // the first event that no program has been told
	inhabited bool   // whether the agent may have written in the sandbox
}

func (h *Harness) newRun(lease wire.Lease, report builtin.Report) *run {
	r := &run{Harness: h, lease: lease, relay: h.builtin.Relay(lease), record: newRecord(lease, report), fresh: lease.Next}
	r.setup = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", h.program.Name, lease.Model.Name, lease.Instructions)))
	r.session = r.record.session(r.setup)
	return r
}

func (r *run) loop(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	for {
		if err := r.record.catchUp(ctx); err != nil || r.record.news.Stop || r.record.finished() {
			return err
		}
		if err := r.start(ctx); err != nil {
			return err
		}
	}
}

func (r *run) prepare(ctx context.Context) error {
	if model := r.lease.Model; model.Format != r.program.Format {
		return fmt.Errorf("the harness %s needs a model of the format %s, and %q has %q", r.lease.Harness, r.program.Format, model.Name, model.Format)
	}
	if err := r.opts.Pool.Check(ctx, r.program.Name); err != nil {
		return err
	}
	boxes, err := r.opts.Pool.List()
	if err != nil {
		return fmt.Errorf("listing the sandboxes: %w", err)
	}
	if r.inhabited = slices.ContainsFunc(boxes, func(b sandbox.Info) bool { return b.ID == r.lease.Task }); !r.inhabited {
		r.session = ""
	}
	if r.tools, err = r.relay.Tools(ctx); err != nil {
		return fmt.Errorf("listing the tools: %w", err)
	}
	return nil
}

// What an agent is told, besides its instructions and messages.
const (
	conduct = `

## This terminal
Nobody watches it, so only Remit's tools reach a person. When you are given a message, programs that you left running have ended and /tmp is empty.`

	goOn      = "From Remit: you were interrupted. A call that has no result may or may not have run, so look before you repeat it. Go on."
	retold    = "From Remit: your session could not be resumed, so your work so far is retold above. "
	filesGone = retold + "Your files are gone, and " + sandbox.Workspace + " is empty. Only what you pushed or attached remains."
	filesKept = retold + "The files in " + sandbox.Workspace + " may be missing or out of date, so look before you rely on them."
)

// prompt returns what the program is to tell the model, once the record has it.
func (r *run) prompt(ctx context.Context) (string, error) {
	switch earlier, inputs := r.record.unanswered(); {
	case r.session != "" && len(inputs) > 0:
		return words(inputs, r.fresh), nil
	case r.session != "":
		return goOn, r.record.add(ctx, input(goOn))
	case len(earlier) == 0:
		return words(inputs, 0), nil
	default:
		notice := filesGone
		if r.inhabited {
			notice = filesKept
		}
		return r.relay.Retell(earlier) + "\n" + notice + "\n\n" + words(inputs, 0), r.record.add(ctx, input(notice))
	}
}

// start runs the program once. It returns nil if the run may go on.
func (r *run) start(ctx context.Context) error {
	prompt, err := r.prompt(ctx)
	if err != nil {
		return err
	}
	r.fresh = r.record.next
	running, kill := context.WithCancel(ctx)
	defer kill()
	g := newGate(ctx, r, kill)
	command, err := r.command(g)
	if err != nil {
		return err
	}
	var output tail
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(prompt), &output, &output
	if err = r.tidy(ctx); err == nil {
		err = r.opts.Pool.Run(running, r.lease.Task, command)
	}
	g.close()
	return cmp.Or(ctx.Err(), r.explain(g, err, strings.TrimSpace(string(output))))
}

// explain says what follows from the way in which a program ended.
func (r *run) explain(g *gate, exit error, output string) error {
	switch {
	case g.fatal != nil:
		return g.fatal
	case errors.Is(exit, sandbox.ErrStopped):
		return fmt.Errorf("%w by an administrator", exit)
	case errors.Is(exit, sandbox.ErrLimit), errors.Is(exit, sandbox.ErrNoDriver):
		return exit
	case g.paused, r.record.finished() && g.rejection == nil:
		return nil
	case r.session != "" && (!g.asked || g.rejection != nil):
		// The session is missing or damaged, or the provider no longer takes it. Text it always does.
		r.opts.Logger.Warn("the session cannot be resumed, so it is retold as text", "run", r.lease.Run, "task", r.lease.Task, "error", cmp.Or(g.rejection, exit))
		r.session = ""
		return nil //nolint:nilerr // the next start mends it
	case g.rejection != nil:
		return g.rejection
	}
	if exit = cmp.Or(exit, errors.New("exit status 0")); !g.asked {
		// Later output could hold the conversation, which fewer people may read than a run's cause.
		return fmt.Errorf("%s did not start: %w: %q", r.program.Name, exit, output)
	}
	return fmt.Errorf("%s ended before the model had finished: %w", r.program.Name, exit)
}

func (r *run) command(g *gate) (sandbox.Command, error) {
	authority, err := r.authority()
	if err != nil {
		return sandbox.Command{}, fmt.Errorf("making the web proxy's authority: %w", err)
	}
	model := r.lease.Model
	model.MaxOutput = r.relay.MaxOutput()
	c := r.program.Command(Start{Model: model, Instructions: r.lease.Instructions + conduct, Session: r.session})
	env, files := authority.Settings()
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env = append(env, fmt.Sprintf("GIT_%s_NAME=%s", role, r.lease.Agent), fmt.Sprintf("GIT_%s_EMAIL=%s@remit.invalid", role, r.lease.Agent))
	}
	c.Env = slices.Concat(c.Env, env, []string{"GIT_TERMINAL_PROMPT=0"})
	maps.Copy(c.Files, files)
	c.Handler, err = r.socket(g, authority.Proxy(r.opts.URL, r.lease.Token))
	return c, err
}

// tidy removes what the agent may have left among the program's settings, such as
// a hook or standing instructions, which would act without showing in the transcript.
func (r *run) tidy(ctx context.Context) error {
	const script = `set -e; [ -d "$1" ] && [ ! -L "$1" ] || rm -f "$1"; mkdir -p "$1"; chmod -R u+rwX "$1"
		find "$1" -mindepth 1 -maxdepth 1 ! -name "$2" -exec rm -rf {} +`
	if !r.inhabited {
		r.inhabited = true
		return nil
	}
	args := []string{"sh", "-c", script, "tidy", path.Join(sandbox.Home, r.program.Settings), r.program.Sessions}
	if err := r.opts.Pool.Run(ctx, r.lease.Task, sandbox.Command{Args: args}); err != nil {
		return fmt.Errorf("clearing the settings of %s: %w", r.program.Name, err)
	}
	return nil
}

// A tail keeps the end of what a program prints.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const size = 1000
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-size):]
	return len(p), nil
}
