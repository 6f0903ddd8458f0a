// Package outline lists a bundle's rules in a form that can be compared with another's.
package outline

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy"
)

// Role says what a rule contributes to a decision.
type Role string

// A rule adds a finding to one of three sets, or serves those that do.
const (
	Permit Role = "permit"
	Hold   Role = "hold"
	Refuse Role = "refuse"
	Helper Role = "helper"
)

// Rule is one definition in a bundle, compiled.
type Rule struct {
	*ast.Rule
	Role  Role
	Name  string // the id of its finding, or else its path
	HasID bool   // its finding has a constant id
	Text  string // the same whatever the layout, comments, file and names of variables

	computesSetting bool
	uses            []*Rule
	data            []string // the constant start of each reference to data, with what is there
}

// Outline is a bundle with its rules.
type Outline struct {
	*policy.Bundle
	Rules []*Rule // in order of file and line
	Data  ast.Value

	byNode map[*ast.Rule]*Rule
}

// Of outlines a bundle.
func Of(b *policy.Bundle) *Outline {
	o := &Outline{Bundle: b, byNode: map[*ast.Rule]*Rule{}, Data: ast.MustInterfaceToValue(b.Source.Data)}
	modules := b.Compiler().Modules
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		for _, node := range modules[file].Rules {
			path := node.Ref().GroundPrefix() // a variable's generated name depends on the other rules
			r := &Rule{Rule: node, Role: Helper, Name: strings.TrimPrefix(path.String(), "data.remit."), Text: canonical(node)}
			o.Rules = append(o.Rules, r)
			for ; node != nil; node = node.Else {
				o.byNode[node] = r
			}
		}
	}
	for _, r := range o.Rules {
		o.link(r)
	}
	for _, r := range o.Rules {
		r.classify()
		r.computesSetting = o.computesSetting(r)
	}
	return o
}

var generatedName = regexp.MustCompile(`__local\d+__`)

// canonical prints a compiled rule, in which imports are resolved, with its
// variables numbered from the start of the rule instead of the bundle.
func canonical(node *ast.Rule) string {
	bare := *node
	bare.Annotations = nil
	numbers := map[string]string{}
	return generatedName.ReplaceAllStringFunc(bare.String(), func(name string) string {
		numbers[name] = cmp.Or(numbers[name], "$"+strconv.Itoa(len(numbers)))
		return numbers[name]
	})
}

func (o *Outline) link(r *Rule) {
	ast.WalkRefs(r.Rule, func(ref ast.Ref) bool {
		if ref.HasPrefix(ast.DefaultRootRef) {
			if value, err := o.Data.Find(ref.GroundPrefix()[1:]); err == nil {
				r.data = append(r.data, ref.GroundPrefix().String()+" "+value.String())
			}
		}
		return false
	})
	for node := r.Rule; node != nil; node = node.Else {
		for dependency := range o.Compiler().Graph.Dependencies(node) {
			r.uses = append(r.uses, o.byNode[dependency.(*ast.Rule)]) //nolint:errcheck // the graph's nodes are rules
		}
	}
}

// set returns the set of findings that the rule adds to, or Helper.
func (r *Rule) set() Role {
	name := Role(r.Head.Ref().String())
	if r.Head.RuleKind() == ast.MultiValue && (name == Permit || name == Hold || name == Refuse) {
		return name
	}
	return Helper
}

var sitePackage = ast.MustParseRef("data.remit.site")

// classify tells the rules that make findings from those that only pass them on.
func (r *Rule) classify() {
	if r.set() == Helper {
		return
	}
	if finding := r.finding(); finding != nil {
		if id := finding.Get(ast.InternedTerm("rule")); id != nil && ast.IsScalar(id.Value) {
			r.Name, r.HasID = strings.Trim(id.String(), `"`), true
		}
	} else if !r.Module.Package.Path.HasPrefix(sitePackage) {
		return
	}
	r.Role = r.set()
}

// finding returns the object in the rule's head, or nil. The compiler moves one with a reference in it to the body.
func (r *Rule) finding() ast.Object {
	finding, _ := r.Head.Key.Value.(ast.Object)
	for _, expr := range r.Body {
		if finding == nil && expr.IsEquality() && expr.Operand(0).Equal(r.Head.Key) {
			finding, _ = expr.Operand(1).Value.(ast.Object)
		}
	}
	return finding
}

// MakesFindings reports whether a node of the compiled bundle is a rule other than a helper.
func (o *Outline) MakesFindings(node *ast.Rule) bool {
	r := o.byNode[node]
	return r != nil && r.Role != Helper
}

// Entrypoint returns the rules that define the decision.
func (o *Outline) Entrypoint() []*Rule {
	var rules []*Rule
	for _, node := range o.Compiler().GetRulesExact(policy.Entrypoint) {
		rules = append(rules, o.byNode[node])
	}
	return rules
}

// Fingerprint is all that some rules depend on, beside the input.
type Fingerprint struct {
	Text     string
	Data     string
	Settings string // the data behind the stock helper that reads any setting by its name

	AnySetting bool // the name of some setting is computed, so Text may not have it
}

const settingHelper = "stock.setting"

// Fingerprint returns the text of some rules and their helpers, and the data that they can reach.
func (o *Outline) Fingerprint(rules []*Rule) Fingerprint {
	seen := map[*Rule]bool{}
	var text, data, settings []string
	anySetting := false
	for todo := slices.Clone(rules); len(todo) > 0; todo = todo[1:] {
		r := todo[0]
		if seen[r] || r.Role != Helper && !slices.Contains(rules, r) {
			continue
		}
		seen[r], todo = true, append(todo, r.uses...)
		text = append(text, r.Name+" "+r.Text)
		anySetting = anySetting || r.computesSetting
		reached := &data
		if r.Name == settingHelper {
			reached = &settings
		}
		*reached = append(*reached, r.data...)
	}
	return Fingerprint{join(text), join(data), join(settings), anySetting}
}

func join(parts []string) string {
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), "\n")
}
