package sandboxes_test

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/sandbox/files"
)

// archive streams a repository whose one file, "noise", has that size.
func archive(size int64) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
		tarred := tar.NewWriter(zipped)
		err := tarred.WriteHeader(&tar.Header{Name: "top/noise", Mode: 0o644, Size: size})
		_, copied := io.CopyN(tarred, rand.NewChaCha8([32]byte{}), size)
		w.CloseWithError(errors.Join(err, copied, tarred.Close(), zipped.Close()))
	}()
	return r
}

// A pause is a reader that does something, and is then at its end.
type pause func()

func (p pause) Read([]byte) (int, error) {
	p()
	return 0, io.EOF
}

func TestAJobRunsInTheTasksSandboxAfterItsRun(t *testing.T) {
	y := parallel(t)
	one := y.machine("one").start()
	task, ctx := y.done("echo hello > note"), t.Context()
	st.Same(t, "a file", y.note(task), "hello")
	st.Mentions(t, y.boxes.Files(ctx, task, []string{"dance", "."}, nil, nil).Error(), `no job "dance"`)
	st.Same(t, "a task with none", y.boxes.Files(ctx, y.Assign("analyst", "Work"), nil, nil, nil), sandboxes.ErrNoSandbox)

	t.Run("in many pieces, for longer than the server lets a request be read", func(t *testing.T) {
		const size = 3*wire.MaxPiece + 1
		source := archive(size)
		defer source.Close()
		slow := io.MultiReader(io.LimitReader(source, size/2), pause(func() { <-time.After(readTimeout + 100*time.Millisecond) }), source)
		st.Must(y.files(task).Unpack(ctx, "app", files.Origin{}, slow))(t)
		want := st.Must(io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), size)))(t)
		st.Same(t, "what came back is what was sent", string(st.Must(y.files(task).Read(ctx, "app/noise"))(t)) == string(want), true)
	})

	part := func(then io.Reader) io.Reader {
		source := archive(1 << 20)
		t.Cleanup(func() { _ = source.Close() })
		return io.MultiReader(io.LimitReader(source, 500_000), then)
	}
	stuck := func(first func()) io.Reader { return part(pause(func() { first(); <-ctx.Done() })) }
	t.Run("with input that breaks", func(t *testing.T) {
		broken := errors.New("the download broke")
		_, err := y.files(task).Unpack(ctx, "broken", files.Origin{}, part(iotest.ErrReader(broken)))
		st.Same(t, "the error", err, broken)
	})
	t.Run("for a caller who takes no more", func(t *testing.T) {
		r, w := io.Pipe()
		st.Same(t, "closing", r.Close(), nil)
		st.Same(t, "the error", y.boxes.Files(ctx, task, []string{"read", "app/noise"}, nil, w), io.ErrClosedPipe)
	})
	t.Run("for a caller who gives up", func(t *testing.T) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		_, err := y.files(task).Unpack(ctx, "abandoned", files.Origin{}, stuck(cancel))
		st.Same(t, "the error", err, context.Canceled)
	})
	t.Run("just after the gateway has restarted", func(t *testing.T) {
		y.forget()
		st.Same(t, "a file", y.note(task), "hello")
	})
	t.Run("on a runner that stops", func(t *testing.T) {
		_, err := y.files(task).Unpack(ctx, "cut", files.Origin{}, stuck(one.stop))
		st.Same(t, "the job under way: "+err.Error(), errors.Is(err, sandboxes.ErrAway), true)
		st.Same(t, "the next", y.note(task), "the runner one, which has the task's sandbox, cannot be reached")
	})
}

func TestOneRunnerCannotClaimAnothersSandbox(t *testing.T) {
	y := parallel(t)
	y.machine("one").start()
	task, ctx := y.done("echo mine > note"), t.Context()

	// The other knows all that any runner is told.
	other := client.New(y.url, y.Token(wire.Holder{Runner: "two"}))
	request := wire.LeaseRequest{Harnesses: []string{roster.HarnessClaudeCode}, Process: "p"}
	report := wire.SandboxReport{Process: "p", Serial: 1, Machine: "key", Harnesses: map[string]wire.Fitness{roster.HarnessClaudeCode: wire.Fit}}
	report.Sandboxes = []wire.KeptSandbox{{Task: task, Gateway: y.gatewayID(task), Used: time.Now()}}
	claim := st.Must(other.Errands(ctx, report))(t)
	st.Same(t, "it is told to delete its copy", len(claim.New) == 1 && claim.New[0].Kind == wire.ErrandTidy, true)
	st.Same(t, "the list", y.listed(task), "one idle")
	st.Same(t, "a file", y.note(task), "mine")
	st.Same(t, "its errand, for a third", st.Answer(0, client.New(y.url, y.Token(wire.Holder{Runner: "three"})).EndErrand(ctx, claim.New[0].ID, wire.ErrandEnd{})), "409")
	st.Same(t, "a report from a person", st.Answer(client.New(y.url, y.AdminToken()).Errands(ctx, report)), "403")

	y.machines[0].stop()
	y.next(task, "cat note")
	st.Same(t, "its lease, with the holder away", st.Must(other.Lease(ctx, request))(t).Task, "")
	st.Mentions(t, y.note(task), "the runner one")
}

func TestAJobIsGivenAgainUntilItIsTakenUpAndFailsWithItsRunner(t *testing.T) {
	y := parallel(t)
	ctx, runner := t.Context(), client.New(y.url, y.Token(wire.Holder{Runner: "one"}))
	report := wire.SandboxReport{Process: "p", Machine: "key", Harnesses: map[string]wire.Fitness{roster.HarnessClaudeCode: wire.Unchecked}}
	poll := func() wire.Errands {
		report.Serial++
		return st.Must(runner.Errands(ctx, report))(t)
	}
	task, request := y.begin("true"), wire.LeaseRequest{Harnesses: []string{roster.HarnessClaudeCode}, Process: "p"}
	st.Same(t, "a lease before any report", st.Must(runner.Lease(ctx, request))(t).Task, "")
	check := poll().New[0]
	st.Same(t, "ending the check", runner.EndErrand(ctx, check.ID, wire.ErrandEnd{}), nil)
	report.Harnesses[check.Harness], report.Doing = wire.Fit, []string{check.ID}
	st.Same(t, "it is over", poll().Over[0], check.ID)
	st.Same(t, "a lease", st.Must(runner.Lease(ctx, request))(t).Task, task)

	failed := make(chan error)
	go func() { failed <- y.boxes.Files(ctx, task, []string{"read", "note"}, nil, nil) }()
	report.Doing = nil
	job := poll().New[0]
	st.Same(t, "after an answer that was lost", poll().New[0].ID, job.ID)
	st.Same(t, "its input", st.Must(runner.ErrandInput(ctx, job.ID))(t).Close(), nil)
	st.Same(t, "a second time", st.Answer(runner.ErrandInput(ctx, job.ID)), "409")
	y.Advance(time.Minute)
	st.Same(t, "once the runner is silent", errors.Is(<-failed, sandboxes.ErrAway), true)
	st.Same(t, "late output", st.Answer(0, runner.ErrandOutput(ctx, job.ID, []byte("{}"))), "409")
}

// gatewayID returns what a real runner noted for a task.
func (y *yard) gatewayID(task string) string {
	_, rest, _ := strings.Cut(string(st.Must(os.ReadFile(y.machines[0].options.Dir+"/.machine.json"))(y.t)), task+`":"`)
	id, _, _ := strings.Cut(rest, `"`)
	return id
}

// BenchmarkFiles sends 256 MB into a sandbox. What is allocated is the gateway's and the runner's together.
func BenchmarkFiles(b *testing.B) {
	const size = 256 << 20
	y := open(b)
	y.machine("one").start()
	task := y.done("true")
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		st.Must(y.files(task).Unpack(b.Context(), store.NewID(), files.Origin{}, archive(size)))(b)
	}
}
