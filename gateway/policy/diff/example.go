package diff

import (
	"context"
	stdjson "encoding/json"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/policy/diff/internal/search"
)

func (c *comparison) example(ctx context.Context, reader *search.Reader, best candidate) (e Example, err error) {
	v := c.shrink(ctx, best.Verdicts)
	e = Example{
		Source: best.source, Origin: v.Origin, Facts: factsAt(v.oldInput(), v.Input, pathsThatMatter(reader, v, best.source)),
		Old: outcomeOf(v.Old), New: outcomeOf(v.New), Implausible: !draft.Plausible(v.Input),
	}
	if e.Input, err = encode(v.Input); err == nil && v.oldInput().Compare(v.Input) != 0 {
		e.OldInput, err = encode(v.earlier)
	}
	return e, err
}

// shrink returns the verdicts on a smaller input of the same group. A call made
// for two rosters is as small as it can be already.
func (c *comparison) shrink(ctx context.Context, v Verdicts) Verdicts {
	in, ok := v.Input.(ast.Object)
	if !ok || v.earlier != nil {
		return v
	}
	key := keyOf(v)
	draft.Shrink(in, func(smaller ast.Object) bool {
		next := job{Verdicts: Verdicts{Sample: Sample{Origin: v.Origin, Input: smaller}}}
		if next.judge(ctx, c.judgeOld, c.judgeNew) != nil || keyOf(next.Verdicts) != key {
			return false
		}
		v = next.Verdicts
		return true
	})
	return v
}

var argsPath = draft.At("args")

// pathsThatMatter returns what the call is, then what the rules concerned read of it.
func pathsThatMatter(reader *search.Reader, v Verdicts, source Source) []draft.Path {
	paths := subjectPaths(v.Input)
	if source == FromGenerator { // its callers are made up
		paths = draft.Subject(v.Input)
	}
	if v.earlier != nil && len(draft.Elements(argsPath.Get(v.Input))) > 0 {
		paths = append(paths, argsPath)
	}
	paths = slices.Concat(paths, reader.Reads(v.oldInput(), v.Rules()), reader.Reads(v.Input, v.Rules()))
	return slices.DeleteFunc(slices.Clone(paths), func(p draft.Path) bool {
		within := func(outer draft.Path) bool { return len(outer) < len(p) && ast.Ref(p).HasPrefix(ast.Ref(outer)) }
		absent := p.Get(v.Input) == nil && p.Get(v.oldInput()) == nil
		return slices.ContainsFunc(paths, within) || absent && !within(argsPath)
	})
}

// OPA's numbers come out as the standard library's, to be written as they are.
var exactNumbers = json.WithMarshalers(json.MarshalFunc(func(n stdjson.Number) ([]byte, error) { return []byte(n), nil }))

func encode(v ast.Value) (jsontext.Value, error) {
	plain, err := ast.JSON(v)
	if err != nil {
		return nil, err
	}
	return json.Marshal(plain, json.Deterministic(true), exactNumbers)
}
