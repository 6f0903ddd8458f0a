package diff_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
)

// Each test runs in a bubble, which fails it if a goroutine is left behind.

// endless yields samples named 0, 1, 2 and so on, and counts them.
func endless(read *atomic.Int64) iter.Seq2[diff.Sample, error] {
	return func(yield func(diff.Sample, error) bool) {
		for yield(diff.Sample{Origin: strconv.FormatInt(read.Add(1)-1, 10), Input: ast.NewObject()}, nil) {
			continue
		}
	}
}

// uneven answers with the sample's name, and takes longer for some than for their successors.
func uneven(_ context.Context, s diff.Sample) (policy.Decision, error) {
	time.Sleep(time.Duration(7 - must(strconv.Atoi(s.Origin))%7))
	return policy.Decision{Effect: policy.Effect(s.Origin)}, nil
}

func TestCompareKeepsTheOrderAndReadsLittleAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read atomic.Int64
		n := 0
		for v, err := range diff.Compare(t.Context(), endless(&read), uneven, uneven) {
			if want := strconv.Itoa(n); err != nil || v.Origin != want || string(v.Old.Effect) != want || string(v.New.Effect) != want {
				t.Fatalf("verdicts %d: %+v, %v", n, v, err)
			}
			if n++; n == 200 {
				time.Sleep(time.Hour) // for Compare to read as far ahead as it will
				break
			}
		}
		if ahead := read.Load() - 200; ahead > int64(32*runtime.GOMAXPROCS(0)) {
			t.Errorf("read %d samples ahead", ahead)
		}
	})
}

func TestCompareEndsAtTheFirstError(t *testing.T) {
	errBroken := errors.New("broken")
	good := diff.Sample{Origin: "0", Input: ast.NewObject()}
	picky := func(_ context.Context, s diff.Sample) (policy.Decision, error) {
		if s.Origin == "bad" {
			return policy.Decision{}, errBroken
		}
		return s.Recorded, nil
	}
	for name, c := range map[string]struct {
		samples iter.Seq2[diff.Sample, error]
		want    string
	}{
		"of a judge":        {streamOf(good, diff.Sample{Origin: "bad", Input: good.Input}, good), "broken"},
		"of a stored input": {streamOf(good, diff.Sample{Origin: "entry 7", Stored: []byte("{")}, good), "entry 7: reading a stored input"},
		"of the stream": {func(yield func(diff.Sample, error) bool) {
			_ = yield(good, nil) && yield(diff.Sample{}, errBroken) && yield(good, nil)
		}, "broken"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var errs []error
				for _, err := range diff.Compare(t.Context(), c.samples, diff.AsRecorded, picky) {
					errs = append(errs, err)
				}
				if len(errs) != 2 || errs[0] != nil || errs[1] == nil || !strings.Contains(errs[1].Error(), c.want) {
					t.Errorf("got %v, want one verdict and then %q", errs, c.want)
				}
			})
		})
	}
}

func TestCompareEndsWithItsContext(t *testing.T) {
	for name, samples := range map[string]func(context.Context) iter.Seq2[diff.Sample, error]{
		"a busy stream": func(context.Context) iter.Seq2[diff.Sample, error] { return endless(new(atomic.Int64)) },
		"an idle stream": func(ctx context.Context) iter.Seq2[diff.Sample, error] {
			return func(yield func(diff.Sample, error) bool) {
				if yield(diff.Sample{Input: ast.NewObject()}, nil) {
					<-ctx.Done()
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var last error
				for _, last = range diff.Compare(ctx, samples(ctx), diff.AsRecorded, diff.AsRecorded) {
					cancel()
				}
				if !errors.Is(last, context.Canceled) {
					t.Errorf("ended with %v", last)
				}
			})
		})
	}
}

func TestCompareMarksPrunedAndOlderInputs(t *testing.T) {
	allow := func(context.Context, diff.Sample) (policy.Decision, error) {
		return policy.Decision{Effect: policy.Allow}, nil
	}
	samples := streamOf(diff.Sample{}, diff.Sample{Stored: []byte(`{"version":0}`)}, stored(t, "current", `{}`))
	var got []string
	for v, err := range diff.Compare(t.Context(), samples, allow, allow) {
		got = append(got, fmt.Sprintf("%t %t %q %v", v.Pruned, v.OtherVersion, v.New.Effect, err))
	}
	want := []string{`true false "" <nil>`, `false true "allow" <nil>`, `false false "allow" <nil>`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkCompareStored(b *testing.B) {
	stock := diff.By(bundle(b, nil))
	for name, before := range map[string]diff.Judge{"replay": diff.AsRecorded, "two bundles": stock} {
		b.Run(name, func(b *testing.B) {
			samples := make([]diff.Sample, b.N)
			for i := range samples {
				samples[i] = stored(b, "", fmt.Sprintf(`{"owner":"acme","repo":"app","number":%d}`, i))
			}
			b.ResetTimer()
			for v, err := range diff.Compare(b.Context(), streamOf(samples...), before, stock) {
				if err != nil || v.New.Effect != policy.Allow {
					b.Fatal(v.New, err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "inputs/s")
		})
	}
}
