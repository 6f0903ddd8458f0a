package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"remit/gateway/client"
	"remit/gateway/wire"
	"remit/sandbox"
)

// A keeper tells the gateway of this machine's sandboxes, and does its errands in them.
type keeper struct {
	runner
	gateway *client.Client
	process string
	view    wire.SandboxView
	errands map[string]context.CancelFunc // those that are not over; only [keeper.keep] uses it
	busy    sync.WaitGroup

	mu      sync.Mutex // guards the rest
	folder  folder
	fitness map[string]wire.Fitness
	turns   map[string]*turn // by task
	serial  int64
	recall  context.CancelFunc // ends the wait for errands
}

func newKeeper(r runner, harnesses []string) *keeper {
	k := &keeper{
		runner: r, gateway: client.New(r.URL, r.Token), process: rand.Text(), errands: map[string]context.CancelFunc{},
		folder: folder{dir: r.Sandbox.Dir}, fitness: map[string]wire.Fitness{}, turns: map[string]*turn{}, recall: func() {},
	}
	k.view.Host, _ = os.Hostname() // without a name, it is taken for the gateway's machine
	k.view.Workspaces, k.view.Shown, k.view.Hidden = r.Sandbox.View()
	for _, name := range harnesses {
		k.fitness[name] = wire.Unchecked
	}
	return k
}

// keep works until ctx ends or the gateway refuses.
func (k *keeper) keep(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer k.busy.Wait()
	defer cancel()
	k.busy.Go(func() { k.recheck(ctx) })
	for ctx.Err() == nil {
		var news wire.Errands
		err := k.persist(ctx, "asking for errands", func(ctx context.Context) (err error) {
			news, err = k.poll(ctx)
			return err
		})
		if err != nil {
			return err
		}
		for _, id := range news.Over {
			if abandon := k.errands[id]; abandon != nil {
				abandon()
			}
			delete(k.errands, id)
		}
		for _, e := range news.New {
			doing, abandon := context.WithCancel(ctx)
			k.errands[e.ID] = abandon
			k.busy.Go(func() { k.do(doing, e) })
		}
	}
	return nil
}

var errRecalled = errors.New("there is something new to report")

func (k *keeper) poll(ctx context.Context) (wire.Errands, error) {
	ctx, recall := context.WithCancelCause(ctx)
	defer recall(nil)
	k.mu.Lock()
	k.recall = func() { recall(errRecalled) }
	k.mu.Unlock()
	report, err := k.report()
	if err != nil { // an empty list would send its tasks elsewhere
		return wire.Errands{}, err
	}
	news, err := k.gateway.Errands(ctx, report)
	if err != nil && errors.Is(context.Cause(ctx), errRecalled) {
		return wire.Errands{}, nil // an errand that was on its way is given again
	}
	return news, err
}

func (k *keeper) reportSoon() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.recall()
}

func (k *keeper) report() (wire.SandboxReport, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	// The process before this one may have had the folder until just now. If it still has, a check says so.
	if k.folder.lock == nil && k.folder.exists() && k.folder.open() == nil {
		for name := range k.fitness {
			k.fitness[name] = wire.Unchecked
		}
	}
	k.serial++
	report := wire.SandboxReport{
		Process: k.process, Serial: k.serial, Machine: k.folder.Key, Driver: cmp.Or(k.Sandbox.Driver, sandbox.Bubblewrap),
		View: k.view, Harnesses: maps.Clone(k.fitness), Doing: slices.Collect(maps.Keys(k.errands)),
	}
	if k.folder.lock == nil {
		return report, nil
	}
	list, err := k.Pool.List()
	for _, info := range list {
		report.Sandboxes = append(report.Sandboxes, wire.KeptSandbox{Task: info.ID, Gateway: k.folder.Gateways[info.ID], Used: info.Used})
	}
	return report, err
}

// leave spares the gateway a wait for this process, and frees the folder for the next.
func (k *keeper) leave(ctx context.Context) {
	defer k.folder.close()
	if report, err := k.report(); err == nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		report.Leaving = true
		_, _ = k.gateway.Errands(ctx, report) // otherwise its silence says the same
	}
}

// run carries out a run in its task's sandbox.
func (k *keeper) run(ctx context.Context, lease wire.Lease, report Report) wire.RunEnd {
	failed := func(err error) wire.RunEnd { return wire.RunEnd{Outcome: wire.RunFailed, Text: err.Error()} }
	if k.fitnessOf(lease.Harness) != wire.Fit {
		if err := k.check(ctx, lease.Harness); err != nil {
			return failed(err)
		}
	}
	if lease.Gateway == "" { // it was unfit until just now, so the gateway would not know where the sandbox is
		return wire.RunEnd{Outcome: wire.RunInterrupted, Text: "the runner has only now become able to run it"}
	}
	ctx, done, err := k.takeTurn(ctx, lease.Task)
	if err != nil {
		return failed(err)
	}
	defer done()
	if err := k.note(func(gateways map[string]string) { gateways[lease.Task] = lease.Gateway }); err != nil {
		return failed(err)
	}
	end := k.Harnesses[lease.Harness].Run(ctx, lease, report)
	if end.Outcome != wire.RunFailed {
		return end
	} else if cause := context.Cause(ctx); errors.Is(cause, sandbox.ErrStopped) {
		return failed(cause)
	}
	_ = k.check(ctx, lease.Harness) // if the driver is what broke, other tasks had better go elsewhere
	return end
}

// note changes the folder's record.
func (k *keeper) note(change func(gateways map[string]string)) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	change(k.folder.Gateways)
	return k.folder.save()
}
