package check

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"

	"remit/gateway/policy"
)

// timeLimit bounds one test or case. It is far above the gateway's own limit,
// so that a busy machine fails no test.
const timeLimit = 5 * time.Second

// newRunner prepares the Rego tests that a compiler has, or is about to be given.
// They run one at a time, which lets a tracer tell them apart.
func newRunner(compiler *ast.Compiler, data map[string]any) *tester.Runner {
	return tester.NewRunner().
		SetCompiler(compiler).
		SetStore(inmem.NewFromObjectWithOpts(data, inmem.OptReturnASTValuesOnRead(true))).
		RaiseBuiltinErrors(true). // as in the gateway
		SetTimeout(timeLimit).
		SetParallel(1)
}

// runRego runs a bundle's Rego tests. Its error says why they do not compile.
func runRego(ctx context.Context, b *policy.Bundle, seen *recorder) ([]Result, error) {
	modules, err := b.Tests()
	if err != nil {
		return nil, err
	}
	maps.Copy(modules, b.Source.Rules)
	seen.compiled = policy.NewCompiler().WithEnablePrintStatements(true)
	outcomes, err := newRunner(seen.compiled, b.Source.Data).SetModules(modules).SetCoverageQueryTracer(seen).RunTests(ctx, nil)
	if err != nil {
		return nil, err
	}
	var finished []*tester.Result
	for outcome := range outcomes {
		finished = append(finished, outcome)
	}
	results := make([]Result, len(finished))
	for i, outcome := range finished {
		results[i] = regoResult(outcome, seen.failed[placeOf(outcome.Location)])
	}
	slices.SortFunc(results, func(a, b Result) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return results, nil
}

func regoResult(r *tester.Result, falsehoods []string) Result {
	result := Result{
		Name: r.Name, File: r.Location.File, Line: r.Location.Row,
		Status: Failed, Seconds: r.Duration.Seconds(),
	}
	switch {
	case r.Skip:
		result.Status = Skipped
	case r.Pass():
		result.Status = Passed
	case r.Error != nil:
		result.Details = []string{r.Error.Error()}
	default:
		result.Details = slices.Concat(failedVariants(r), falsehoods)
	}
	if result.Status == Failed {
		for line := range strings.Lines(string(r.Output)) {
			result.Details = append(result.Details, "printed: "+strings.TrimSpace(line))
		}
	}
	return result
}

// failedVariants names the runs of a parameterised test that failed.
func failedVariants(r *tester.Result) []string {
	var failed []string
	for name, variant := range r.SubResults.Iter {
		if variant.Fail && len(variant.SubResults) == 0 {
			failed = append(failed, fmt.Sprintf("fails for [%s]", strings.Join(name, "][")))
		}
	}
	return failed
}

// firstFailure returns the full name of a Rego test that fails, or "". It tries
// each group of suspects in turn, and then the rest.
func firstFailure(ctx context.Context, runner *tester.Runner, suspects iter.Seq[[]string]) (string, error) {
	for names := range suspects {
		if len(names) == 0 {
			continue
		}
		patterns := make([]string, len(names))
		for i, name := range names {
			patterns[i] = regexp.QuoteMeta(name)
		}
		if failed, err := runUntilFailure(ctx, runner.Filter("^("+strings.Join(patterns, "|")+")$")); failed != "" || err != nil {
			return failed, err
		}
	}
	return runUntilFailure(ctx, runner.Filter(""))
}

// testsBeside returns the full names of the tests in the file that goes with a file of rules.
func testsBeside(modules policy.Modules, file string) (names []string) {
	if module := modules[strings.TrimSuffix(file, ".rego")+"_test.rego"]; module != nil {
		for _, rule := range module.Rules {
			names = append(names, module.Package.Path.String()+"."+nameOf(rule))
		}
	}
	return names
}

// testNamed returns the full name of the Rego test that is a sample's origin, or "".
func testNamed(modules policy.Modules, origin string) string {
	file, name, _ := strings.Cut(origin, ": ")
	if module := modules[file]; module != nil {
		return module.Package.Path.String() + "." + name
	}
	return ""
}

func runUntilFailure(ctx context.Context, runner *tester.Runner) (failed string, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	outcomes, err := runner.RunTests(ctx, nil)
	if err != nil {
		return "", err
	}
	for outcome := range outcomes {
		if failed == "" && !outcome.Pass() && !outcome.Skip {
			failed = outcome.Package + "." + outcome.Name
			stop()
		}
	}
	return failed, nil
}
