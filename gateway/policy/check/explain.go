package check

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"remit/gateway/policy"
)

// Explanation says why an input was decided as it was.
type Explanation struct {
	Revision string        `json:"revision"`
	Effect   policy.Effect `json:"effect"`
	Findings []Grounds     `json:"findings"`
	Closest  []NearMiss    `json:"closest,omitempty"` // for a refusal with no permit
	NoPast   bool          `json:"no_past,omitzero"`  // the rules read a past that the input lacks
}

// Grounds is a finding with the rule that made it. A finding that stands for an
// error has no rule, and so no file, line or facts.
type Grounds struct {
	policy.Finding

	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitzero"`
	Facts []Fact `json:"facts"`

	Passage Passage `json:"-"`
}

// Fact is a part of the input or of data that a rule or one of its helpers reads.
type Fact struct {
	Path    string         `json:"path"`
	Value   jsontext.Value `json:"value,omitzero"`
	Missing bool           `json:"missing,omitzero"`
}

// Explain judges an input and shows its working.
func Explain(ctx context.Context, b *policy.Bundle, in ast.Value) Explanation {
	return NewGuide(b).Explain(ctx, in)
}

// A Guide explains many decisions of one bundle. It is safe for concurrent use.
type Guide struct {
	Bundle *policy.Bundle

	program   *program
	unindexed func() (rego.PreparedEvalQuery, error)
}

// NewGuide returns the guide to a bundle.
func NewGuide(b *policy.Bundle) *Guide {
	return &Guide{b, programOf(b), sync.OnceValues(func() (rego.PreparedEvalQuery, error) { return prepare(b.Source) })}
}

// Prepare does now the compiling that the first refusal with no permit would wait for.
func (g *Guide) Prepare() error {
	_, err := g.unindexed()
	return err
}

// Explain judges an input and shows its working.
func (g *Guide) Explain(ctx context.Context, in ast.Value) Explanation {
	b, x := g.Bundle, &explainer{program: g.program, guide: g, input: in, trail: newTrail(ast.DefaultRootRef)}
	d := b.WithTimeout(timeLimit).DecideValue(ctx, in, x.trail)
	e := Explanation{Revision: b.Revision, Effect: d.Effect, NoPast: b.LacksPast(in)}
	for _, finding := range d.Findings {
		grounds := Grounds{Finding: finding}
		if rule := x.author(finding); rule != nil {
			grounds.File, grounds.Line, grounds.Facts = rule.Location.File, rule.Location.Row, x.facts(rule)
			grounds.Passage = g.passage(rule)
			for _, list := range longLists {
				grounds.Facts = x.byElement(grounds.Facts, list, finding.Reason)
			}
		}
		e.Findings = append(e.Findings, grounds)
	}
	if slices.Equal(policy.Rules(d.Findings), []string{noPermit}) {
		e.Closest = x.closest(ctx)
	}
	return e
}

type explainer struct {
	*program

	guide *Guide
	input ast.Value
	trail *trail
}

// author returns the first rule to have come up with a finding. Those after it
// only passed it on.
func (x *explainer) author(f policy.Finding) *ast.Rule {
	start := strings.TrimSuffix(f.Reason, "…") // a long reason was clipped
	i := slices.IndexFunc(x.trail.findings, func(m made) bool { return m.rule == f.Rule && strings.HasPrefix(m.reason, start) })
	if i < 0 {
		return nil
	}
	for rule := range rulesOf(x.Modules) {
		if slices.ContainsFunc(branches(rule), func(b *ast.Rule) bool { return placeOf(b.Location) == x.trail.findings[i].by }) {
			return rule
		}
	}
	return nil
}

// facts takes paths from the source, since OPA skips a rule that its index
// rules out, and adds those paths in data that only the evaluation could tell.
func (x *explainer) facts(rule *ast.Rule) []Fact {
	var paths []ast.Ref
	for _, helper := range x.withHelpersThat(rule, x.applies) {
		for _, r := range readsOf(helper) {
			if r.path.HasPrefix(ast.InputRootRef) || r.path.IsGround() {
				paths = append(paths, r.path.GroundPrefix())
			}
		}
		for _, branch := range branches(helper) {
			paths = append(paths, x.trail.data[placeOf(branch.Location)]...)
		}
	}
	var facts []Fact
	for _, path := range paths {
		known := slices.ContainsFunc(facts, func(f Fact) bool { return f.Path == path.String() })
		if !known && len(path) > 1 && len(x.GetRules(path)) == 0 {
			facts = append(facts, x.fact(path))
		}
	}
	return facts
}

var originPath = ast.MustParseRef("input.origin")

// applies is false for a rule whose findings are plainly for another kind of call or of tool.
func (x *explainer) applies(rule *ast.Rule) bool {
	return !addsFindings(rule) || !slices.ContainsFunc([]ast.Ref{kindPath, originPath}, func(path ast.Ref) bool {
		value, err := x.input.Find(path[1:])
		wanted := x.required(rule, path)
		return err == nil && wanted != nil && !slices.Contains(wanted, unquoted(value))
	})
}

// A longList has elements that a reason names by one of their members.
type longList struct {
	path ast.Ref
	name string
}

var longLists = []longList{{ast.MustParseRef("input.polarion.targets"), "id"}, {ast.MustParseRef("input.git.refs"), "name"}}

const maxElements = 5

// byElement puts a few targets or refs, each by itself, in place of their
// list. They are those that a reason names, or else the first ones.
func (x *explainer) byElement(facts []Fact, of longList, reason string) []Fact {
	at := slices.IndexFunc(facts, func(f Fact) bool { return f.Path == of.path.String() })
	list, err := x.input.Find(of.path[1:])
	if at < 0 || err != nil || len(elementsOf(list)) == 0 {
		return facts
	}
	words := " " + strings.NewReplacer(",", " ", ";", " ", branchPrefix, "").Replace(reason) + " "
	var all, named []ast.Ref
	for i, element := range elementsOf(list) {
		all = append(all, of.path.Append(ast.InternedTerm(i)))
		if name, _ := member(element, of.name); name != "" && strings.Contains(words, " "+strings.TrimPrefix(name, branchPrefix)+" ") {
			named = append(named, all[i])
		}
	}
	if named == nil {
		named = all
	}
	var shown []Fact
	for _, path := range named[:min(len(named), maxElements)] {
		shown = append(shown, x.fact(path))
	}
	return slices.Replace(facts, at, at+1, shown...)
}

func (x *explainer) fact(path ast.Ref) Fact {
	root := x.data
	if path.HasPrefix(ast.InputRootRef) {
		root = x.input
	}
	var text jsontext.Value
	value, err := root.Find(path[1:])
	if err == nil {
		text, err = JSON(value)
	}
	return Fact{Path: path.String(), Value: text, Missing: err != nil}
}

// WriteText writes the explanation for a terminal.
func (e Explanation) WriteText(w io.Writer) error {
	var p page
	p.line(0, "%s", e.Effect)
	if e.NoPast {
		p.line(1, "these rules read input.past, and this input lacks what they read, so the gateway might decide otherwise")
	}
	for _, f := range e.Findings {
		p.line(0, "")
		if f.File == "" {
			p.line(0, "%s", f.Rule)
		} else {
			p.line(0, "%s (%s:%d)", f.Rule, f.File, f.Line)
		}
		p.line(1, "%s", excerpt(f.Reason, maxSentence))
		p.facts(f.Facts)
	}
	for _, miss := range e.Closest {
		p.line(0, "")
		p.line(0, "%s came close (%s:%d)", miss.Rule, miss.File, miss.Line)
		p.line(1, "this does not hold: %s", miss.Condition)
		p.facts(miss.Facts)
	}
	return p.flush(w)
}

func (p *page) facts(facts []Fact) {
	for _, f := range facts {
		if path := excerpt(f.Path, maxValue); f.Missing {
			p.line(2, "%s is missing", path)
		} else if slices.ContainsFunc(longLists, func(l longList) bool { return strings.HasPrefix(f.Path, l.path.String()) }) {
			p.line(2, "%s = %s", path, excerpt(string(f.Value), maxSentence))
		} else {
			p.line(2, "%s = %s", path, excerpt(string(f.Value), maxValue))
		}
	}
}
