package affected

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/roster"
)

// A slot is a scope template or a branch argument, with the patterns that one roster lets it have.
type slot struct {
	template roster.Template
	patterns []string
}

// arguments are values by their paths.
type arguments map[roster.Argument]string

// At most this many patterns are tried for one slot, starting with those that only one roster has.
const maxPatterns = 16

// argumentsFor returns the arguments of some calls for each use of a tool.
func (p *Pair) argumentsFor(e engagement, t toolID) (args []*input.Args) {
	var all []arguments
	for _, u := range p.uses(t) {
		all = append(all, variations(u, p.sides[0].slots(e, t, u), p.sides[1].slots(e, t, u))...)
	}
	for _, a := range distinct(all) {
		args = append(args, a.args())
	}
	return args
}

// variations returns arguments that suit the new roster, those that suit the
// old, and then each of these with one slot outside, inside or left out.
func variations(u use, was, is []slot) []arguments {
	bases := []arguments{u.with(ordinary(was, is)), u.with(ordinary(is, was))}
	all := slices.Clone(bases)
	for _, s := range slices.Concat(is, was) {
		for _, value := range append(examples(patternsFor(s.template, was, is)), "") {
			for _, base := range bases {
				if varied := maps.Clone(base); varied.fill(s.template, value) {
					all = append(all, varied)
				}
			}
		}
	}
	return append(all, bases[0].with(u)) // if a slot has taken the place of the use's own value
}

func distinct(all []arguments) []arguments {
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(a arguments) bool {
		key := fmt.Sprintf("%q", a) // in the order of its keys
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

func (a arguments) with(others arguments) arguments {
	both := maps.Clone(a)
	maps.Copy(both, others)
	return both
}

func (s side) slots(e engagement, t toolID, u use) (slots []slot) {
	terms, scope := s.termsFor(t, u), s.engagement(e).Connections[t.connection].Scope
	for _, template := range terms.Scope {
		slots = append(slots, slot{template, scope})
	}
	for _, argument := range terms.Branch {
		slots = append(slots, slotOf(argument, s.branches(s.connection(t.connection), e.project)...))
	}
	for _, argument := range terms.Search {
		query := slotOf(argument)
		for _, pattern := range scope {
			query.patterns = append(query.patterns, "repo:"+pattern)
		}
		slots = append(slots, query)
	}
	if terms.Pin != nil && terms.Pin.Argument != "" {
		slots = append(slots, slotOf(terms.Pin.Argument, input.ExampleRef("", input.RefCreate).New))
	}
	return slots
}

func slotOf(argument roster.Argument, patterns ...string) slot {
	return slot{roster.Template("{" + argument + "}"), patterns}
}

// ordinary fills every slot with something that it may have. The later lists prevail.
func ordinary(lists ...[]slot) arguments {
	a := arguments{}
	for _, s := range slices.Concat(lists...) {
		for _, value := range examples(s.patterns) {
			if a.fill(s.template, value) {
				break
			}
		}
	}
	return a
}

// patternsFor returns what either roster lets a template have, the differences first.
func patternsFor(template roster.Template, was, is []slot) []string {
	var sides [2][]string
	for i, slots := range [][]slot{was, is} {
		for _, s := range slots {
			if s.template == template {
				sides[i] = append(sides[i], s.patterns...)
			}
		}
	}
	return telling(sides[0], sides[1])
}

// telling returns the patterns that only one of two lists has, and one more.
func telling(was, is []string) []string {
	all := union(is, was)
	shared := func(pattern string) bool {
		return slices.Contains(was, pattern) && slices.Contains(is, pattern)
	}
	differing := slices.DeleteFunc(slices.Clone(all), shared)
	return union(differing[:min(len(differing), maxPatterns)], all[:min(len(all), 1)])
}

var stars = regexp.MustCompile(`\*+`)

// elsewhere stands for a value that nobody was granted.
const elsewhere = "elsewhere"

// examples returns values that match each pattern, and last one that matches none.
func examples(patterns []string) []string {
	var values []string
	for _, pattern := range patterns {
		values = append(values, stars.ReplaceAllString(pattern, "x"))
		if strings.Contains(pattern, "**") {
			values = append(values, stars.ReplaceAllString(strings.ReplaceAll(pattern, "**", "x/y"), "x"))
		}
	}
	return append(union(values), elsewhere)
}

// fill sets the arguments with which a template comes to value, and reports
// whether there are any. The value "" leaves them out.
func (a arguments) fill(template roster.Template, value string) bool {
	var names []roster.Argument
	var words []string
	var pattern strings.Builder
	for text, argument := range template.Parts() {
		if pattern.WriteString(regexp.QuoteMeta(text)); argument != "" {
			pattern.WriteString("(.+?)")
			names, words = append(names, argument), append(words, value)
		}
	}
	if value != "" && value != elsewhere && pattern.String() != "(.+?)" {
		match := regexp.MustCompile("(?s)^" + pattern.String() + "$").FindStringSubmatch(value)
		if match == nil {
			return false
		}
		words = match[1:]
	}
	for i, name := range names {
		if a[name] = words[i]; value == "" {
			delete(a, name)
		}
	}
	return true
}

// A tree is the JSON form of arguments: a text, or an object of trees.
type tree map[string]any

func (a arguments) args() *input.Args {
	root := tree{}
	for _, path := range slices.Sorted(maps.Keys(a)) {
		at, keys := root, strings.Split(string(path), ".")
		for _, key := range keys[:len(keys)-1] {
			below, ok := at[key].(tree)
			if !ok {
				below = tree{}
			}
			at[key], at = below, below
		}
		at[keys[len(keys)-1]] = a[path]
	}
	args, err := input.ArgsOf(root)
	if err != nil { // keys that no call could have together
		return input.NoArgs()
	}
	return args
}

// setting returns a list or limit from a bundle's data, for what the roster leaves to the bundle.
func (s side) setting(name, project string) ast.Value {
	for _, path := range []draft.Path{draft.At("site", "projects", project, name), draft.At("site", name), draft.At("stock", name)} {
		if value := path.Get(s.Data); value != nil {
			return value
		}
	}
	return nil
}

func (s side) branches(c *roster.Connection, project string) []string {
	if c.Branches != nil {
		return c.Branches
	}
	var patterns []string
	for _, element := range draft.Elements(s.setting("branches", project)) {
		if pattern, ok := element.Value.(ast.String); ok {
			patterns = append(patterns, string(pattern))
		}
	}
	return patterns
}

func (s side) rate(e engagement) int {
	if own := s.engagement(e).CallsPerMinute; own != nil {
		return *own
	}
	number, _ := s.setting("calls_per_minute", e.project).(ast.Number)
	rate, _ := number.Int()
	return rate
}
