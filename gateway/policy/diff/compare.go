// Package diff finds out what two policies decide differently.
//
// [Compare] puts a stream of inputs to two judges. The diff of two bundles, the
// replay of the ledger, shadowing live traffic and mutation testing are all
// that one comparison, with other judges and other inputs.
package diff

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy"
)

// Sample is one input to compare on.
type Sample struct {
	Origin string    // where it came from, such as a ledger id or a test's name
	Input  ast.Value // if nil, Compare parses Stored
	Stored []byte    // the input as the ledger has it

	// For a sample from the ledger: what was decided, and by which revision.
	Recorded policy.Decision
	Bundle   string
}

// Judge decides a sample. It is called from several goroutines.
type Judge func(context.Context, Sample) (policy.Decision, error)

// By returns a bundle as a judge.
func By(b *policy.Bundle) Judge {
	return func(ctx context.Context, s Sample) (policy.Decision, error) {
		return b.DecideValue(ctx, s.Input, nil), nil
	}
}

// AsRecorded is the judge that answers with what the ledger says.
func AsRecorded(_ context.Context, s Sample) (policy.Decision, error) { return s.Recorded, nil }

// Verdicts is what two judges made of one sample.
type Verdicts struct {
	Sample
	Old, New policy.Decision
}

// Compare judges samples on all cores and yields the verdicts in the samples'
// order, as they come. Its memory does not grow with their number. It ends at
// the first error. A stream that can block must end when ctx does.
func Compare(ctx context.Context, samples iter.Seq2[Sample, error], before, after Judge) iter.Seq2[Verdicts, error] {
	return func(yield func(Verdicts, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		workers := runtime.GOMAXPROCS(0)
		todo, inOrder := make(chan *job, 16*workers), make(chan *job, 16*workers)
		go feed(ctx, samples, todo, inOrder)
		for range workers {
			go func() {
				for j := range todo {
					j.judge(ctx, before, after)
				}
			}()
		}
		for j := range inOrder {
			j.done.Wait()
			if !yield(j.Verdicts, j.err) || j.err != nil {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(Verdicts{}, err)
		}
	}
}

// A job belongs to its worker until done.
type job struct {
	Verdicts
	err  error
	done sync.WaitGroup
}

func feed(ctx context.Context, samples iter.Seq2[Sample, error], todo, inOrder chan<- *job) {
	defer close(inOrder)
	defer close(todo)
	for sample, err := range samples {
		j := &job{Verdicts: Verdicts{Sample: sample}, err: err}
		j.done.Add(1)
		select {
		case inOrder <- j:
			todo <- j
		case <-ctx.Done():
			return
		}
		if err != nil || ctx.Err() != nil {
			return
		}
	}
}

func (j *job) judge(ctx context.Context, before, after Judge) {
	defer j.done.Done()
	if j.err == nil && j.Input == nil {
		j.Input, j.err = policy.ParseInput(j.Stored)
	}
	if j.err == nil {
		j.Old, j.err = before(ctx, j.Sample)
	}
	if j.err == nil {
		j.New, j.err = after(ctx, j.Sample)
	}
}
