package runner

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// grace is how long a stopping runner tries to give a lease back. After that it is left to run out.
const grace = 5 * time.Second

// carryOut does one run, and stops it when ctx ends or its lease is gone.
func (r runner) carryOut(ctx context.Context, lease wire.Lease) {
	r.Logger = r.Logger.With("run", lease.Run, "task", lease.Task)
	gateway := client.New(r.URL, lease.Token)
	if r.keeps(lease) {
		defer r.keeper.reportSoon()
	}

	var heart sync.WaitGroup
	defer heart.Wait()
	leased, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	heart.Go(func() {
		defer release()
		for r.persist(leased, "renewing a lease", gateway.Heartbeat) == nil { //nolint:revive // each one waits until the next is due
		}
	})
	working, interrupt := context.WithCancel(leased)
	defer interrupt()
	defer context.AfterFunc(ctx, func() {
		interrupt()
		time.AfterFunc(grace, release)
	})()

	end := r.work(working, lease, gateway)
	if end.Outcome == wire.RunFailed && ctx.Err() != nil {
		end = wire.RunEnd{Outcome: wire.RunInterrupted, Text: "the runner was stopped"}
	}
	end.Text = strings.ToValidUTF8(end.Text, "\ufffd")
	err := r.persist(leased, "ending a run", func(ctx context.Context) error { return gateway.EndRun(ctx, end) })
	if err != nil && leased.Err() == nil && statusOf(err) != http.StatusUnauthorized {
		r.Logger.Warn("the lease could not be given back", "error", err)
	}
}

// work runs the lease's harness. A panic in it fails this run and no other.
func (r runner) work(ctx context.Context, lease wire.Lease, gateway *client.Client) (end wire.RunEnd) {
	defer func() {
		if cause := recover(); cause != nil {
			r.Logger.Error("the harness panicked", "cause", cause, "stack", string(debug.Stack()))
			end = wire.RunEnd{Outcome: wire.RunFailed, Text: fmt.Sprintf("a fault in the harness %s: %v", lease.Harness, cause)}
		}
	}()
	report := func(ctx context.Context, events ...wire.RunEvent) (news wire.RunNews, err error) {
		err = r.persist(ctx, "reporting", func(ctx context.Context) (err error) {
			news, err = gateway.Report(ctx, events...)
			return err
		})
		return news, err
	}
	if r.keeps(lease) {
		return r.keeper.run(ctx, lease, report)
	}
	return r.Harnesses[lease.Harness].Run(ctx, lease, report)
}

// keeps reports whether a run has a sandbox in this runner's folder.
func (r runner) keeps(lease wire.Lease) bool {
	return r.keeper != nil && lease.Harness != roster.HarnessBuiltin
}
