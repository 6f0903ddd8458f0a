// Package policy compiles a Rego bundle and asks it for decisions.
//
// It needs no store and no server. A decision depends on the bundle and the
// input alone: rules cannot reach the network, the clock or the host's time
// zone. Whatever goes wrong in an evaluation comes back as a refusal.
package policy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/version"

	"remit/gateway/input"
)

// DefaultTimeout is the time limit for one evaluation.
const DefaultTimeout = 250 * time.Millisecond

// OPAVersion is the version of the engine, which every decision records.
var OPAVersion = version.Version

// Bundle is a compiled bundle. It is safe for concurrent use, and never changes.
type Bundle struct {
	Revision string // the digest of Files
	Files    Files
	Source   *Source

	LooksBack input.PastParts // what its rules read of input.past; nothing else of that is gathered
	arguments selection       // and of input.args

	timeout  time.Duration
	compiler *ast.Compiler
	query    ast.Body
	queries  ast.QueryCompiler
	data     storage.Store
	read     storage.Transaction // held open for good, as nothing writes to data
}

// WithTimeout returns the bundle with another time limit for an evaluation.
func (b *Bundle) WithTimeout(limit time.Duration) *Bundle {
	limited := *b
	limited.timeout = limit
	return &limited
}

// Compiler returns the compiled rules, which the caller must not change.
func (b *Bundle) Compiler() *ast.Compiler { return b.compiler }

// Query returns a query over the bundle's rules and data, for tools that
// evaluate less than a whole decision. The body must already be compiled.
func (b *Bundle) Query(body ast.Body, in *ast.Term) *topdown.Query {
	return topdown.NewQuery(body).
		WithQueryCompiler(b.queries).WithCompiler(b.compiler).
		WithStore(b.data).WithTransaction(b.read).
		WithInput(in).
		WithMetrics(metrics.NoOp()).
		WithStrictBuiltinErrors(true) // otherwise a rule that errs is skipped, refusals included
}

// Decide judges one input.
func (b *Bundle) Decide(ctx context.Context, in *input.Input) Decision {
	return b.DecideValue(ctx, valueWith(b.arguments, in), nil)
}

// DecideValue judges an input in OPA's form, which need not be one that this
// build would write. The tracer may be nil.
func (b *Bundle) DecideValue(ctx context.Context, in ast.Value, tracer topdown.QueryTracer) Decision {
	cancel := topdown.NewCancel()
	timer := time.AfterFunc(b.timeout, cancel.Cancel)
	memo := newMemo()
	defer memo.release()
	query := b.Query(b.query, ast.NewTerm(in)).WithCancel(cancel).WithVirtualCache(memo)
	if tracer != nil {
		query = query.WithQueryTracer(tracer)
	}
	var verdict *ast.Term
	err := query.Iter(ctx, func(result topdown.QueryResult) error {
		verdict = result[verdictVar]
		return nil
	})
	// A builtin is not interrupted, so an evaluation can also end late without an error.
	if !timer.Stop() {
		return failure(RuleTimeout, fmt.Errorf("it took longer than the limit of %s", b.timeout))
	}
	if err != nil {
		return failure(RuleError, err)
	}
	if verdict == nil {
		return failure(RuleError, errors.New(Entrypoint.String()+" is undefined"))
	}
	d, err := parseDecision(verdict.Value)
	if err == nil && d.Effect == Hold && !canWait(in) {
		err = errors.New("it holds what is not a tool call, and only those can wait")
	}
	if err != nil {
		return failure(RuleError, err)
	}
	return d
}

func canWait(in ast.Value) bool {
	kind, err := in.Find(ast.Ref{ast.StringTerm("kind")})
	return err == nil && kind.Compare(ast.String(input.KindTool)) == 0
}
