// Package diff finds out what two policies decide differently.
//
// [Compare] puts a stream of inputs to two judges. The diff of two bundles, the
// replay of the ledger, shadowing live traffic and mutation testing are all
// that one comparison, with other judges and other inputs.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
)

// Sample is one input to compare on.
type Sample struct {
	Origin string    // where it came from, such as a ledger id or a test's name
	Input  ast.Value // if nil, Compare parses Stored; with neither, the input was pruned
	Stored []byte    // the input as the ledger has it

	// For a sample from the ledger: what was decided, and by which revision.
	Recorded policy.Decision
	Bundle   string

	earlier ast.Value // the same call's input under the old roster, when two are compared
}

func (s *Sample) parse() (err error) {
	if s.Input == nil && s.Stored != nil {
		if s.Input, err = policy.ParseInput(s.Stored); err != nil {
			return fmt.Errorf("%s: %w", s.Origin, err)
		}
	}
	return nil
}

var versionPath = ast.Ref{ast.StringTerm("version")}

func (s *Sample) otherVersion() bool {
	version, err := s.Input.Find(versionPath)
	return err == nil && version.Compare(ast.InternedTerm(input.Version).Value) != 0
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

	Pruned       bool // it has no input, so neither judge saw it
	OtherVersion bool // it was judged, but its input is not of the version that this build writes
}

// Compare judges samples on all cores and yields the verdicts in the samples'
// order, as they come. Its memory does not grow with their number. It ends at
// the first error. The stream is read by another goroutine, which leaves it at
// its next sample, so a stream that can block must end when ctx does.
func Compare(ctx context.Context, samples iter.Seq2[Sample, error], before, after Judge) iter.Seq2[Verdicts, error] {
	return compareOn(ctx, 0, samples, before, after)
}

func compareOn(ctx context.Context, cores int, samples iter.Seq2[Sample, error], before, after Judge) iter.Seq2[Verdicts, error] {
	return func(yield func(Verdicts, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		workers := cmp.Or(cores, runtime.GOMAXPROCS(0))
		todo, inOrder := make(chan *job, 16*workers), make(chan *job, 16*workers)
		go feed(ctx, samples, todo, inOrder)
		for range workers {
			go work(ctx, todo, before, after)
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

func work(ctx context.Context, todo <-chan *job, before, after Judge) {
	for j := range todo {
		if j.err = cmp.Or(j.err, ctx.Err()); j.err == nil {
			j.err = j.judge(ctx, before, after)
		}
		j.done.Done()
	}
}

func (j *job) judge(ctx context.Context, before, after Judge) (err error) {
	if err := j.parse(); err != nil {
		return err
	}
	if j.Pruned = j.Input == nil; j.Pruned {
		return nil
	}
	j.OtherVersion = j.otherVersion()
	if j.Old, err = before(ctx, j.Sample); err == nil {
		j.New, err = after(ctx, j.Sample)
	}
	return err
}
