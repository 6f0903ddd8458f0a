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
	v := c.shrink(ctx, best)
	e = Example{Source: best.source, Origin: v.Origin, Old: outcomeOf(v.Old), New: outcomeOf(v.New), Implausible: !draft.Plausible(v.Input)}
	if !c.brief {
		e.Facts = factsAt(v.oldInput(), v.Input, pathsThatMatter(reader, v, best.source))
	}
	if e.Input, err = encode(v.Input); err == nil && v.oldInput().Compare(v.Input) != 0 {
		e.OldInput, err = encode(v.earlier)
	}
	return e, err
}

// shrink returns the verdicts on a smaller input of the same group. A call made
// for two rosters is as small as it can be already.
func (c *comparison) shrink(ctx context.Context, best candidate) Verdicts {
	v := best.Verdicts
	in, ok := v.Input.(ast.Object)
	if !ok || v.earlier != nil {
		return v
	}
	key := keyOf(v)
	keep := func(other ast.Object) bool {
		next := job{Verdicts: Verdicts{Sample: Sample{Origin: v.Origin, Input: other}}}
		if c.lacksPast(other) && !c.lacksPast(in) || next.judge(ctx, c.judgeOld, c.judgeNew) != nil || keyOf(next.Verdicts) != key {
			return false
		}
		v = next.Verdicts
		return true
	}
	in = draft.Shrink(in, keep)
	if best.source != FromLedger {
		draft.Tidy(in, keep)
	}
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
	paths = inDetail(paths)
	return slices.DeleteFunc(slices.Clone(paths), func(p draft.Path) bool {
		absent := p.Get(v.Input) == nil && p.Get(v.oldInput()) == nil
		return slices.ContainsFunc(paths, p.Within) || absent && !p.Within(argsPath)
	})
}

var polarionPath = draft.At("polarion")

// inDetail leaves out a list of targets, or a target, if some of its facts are
// there by themselves. The whole would be cut short before the one that matters.
func inDetail(paths []draft.Path) []draft.Path {
	return slices.DeleteFunc(slices.Clone(paths), func(outer draft.Path) bool {
		return outer.Within(polarionPath) && slices.ContainsFunc(paths, func(p draft.Path) bool { return p.Within(outer) })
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
