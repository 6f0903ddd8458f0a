package runner

import (
	"context"
	"time"

	"remit/gateway/wire"
	"remit/sandbox"
)

const (
	checkTime  = time.Minute // for finding out whether a harness can run here
	checkAgain = time.Minute // after finding that one cannot
)

// A checker is a harness that may be unable to run here.
type checker interface{ Check(context.Context) error }

// A program is a harness that needs a sandbox with something installed.
type program struct {
	Harness
	pool *sandbox.Pool
	name string
}

func (p program) Check(ctx context.Context) error { return p.pool.Check(ctx, p.name) }

// check finds out whether a harness can run here, and says why not.
func (k *keeper) check(ctx context.Context, name string) (err error) {
	if harness, ok := k.Harnesses[name].(checker); ok {
		limited, cancel := context.WithTimeout(ctx, checkTime)
		defer cancel()
		if err = harness.Check(limited); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if err == nil {
		err = k.folder.open()
	}
	found := wire.Fit
	if err != nil {
		found = wire.Unfit
	}
	if k.fitness[name] != found {
		k.fitness[name] = found
		k.recall()
		if err != nil {
			k.Logger.Warn("this runner cannot run a harness", "harness", name, "error", err)
		}
	}
	return err
}

func (k *keeper) fitnessOf(name string) wire.Fitness {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.fitness[name]
}

// recheck notices a driver or a program that has since been installed.
func (k *keeper) recheck(ctx context.Context) {
	for due := time.Tick(checkAgain); ; {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		for name := range k.Harnesses {
			if k.fitnessOf(name) == wire.Unfit {
				_ = k.check(ctx, name) // it keeps what it finds
			}
		}
	}
}
