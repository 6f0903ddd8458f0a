package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/roster"
)

// RuleChange is a rule that was added, removed or changed. Layout, comments,
// the names of variables and the file that it is in make no change.
type RuleChange struct {
	Action string `json:"action"` // as in [roster.Change]
	Rule   string `json:"rule"`   // the id of its finding, or the path of a helper
	File   string `json:"file"`   // in the new bundle, unless it was removed
	Line   int    `json:"line"`
}

// DataChange is a difference in the bundles' data. Between two lists it has the
// elements that came and went, and otherwise whole values.
type DataChange struct {
	Path    string   `json:"path"`
	Removed []string `json:"removed"`
	Added   []string `json:"added"`
}

// FileChange is a difference in the text of a file.
type FileChange struct {
	Action string `json:"action"`
	Path   string `json:"path"`
	Diff   string `json:"diff"` // in unified form
}

// Hunks returns the diff without the two lines that name the file.
func (c FileChange) Hunks() string {
	_, hunks, _ := strings.Cut(c.Diff, "+++ new/"+c.Path+"\n")
	return hunks
}

func action(was, is bool) string {
	switch {
	case !was:
		return roster.ActionAdd
	case !is:
		return roster.ActionRemove
	default:
		return roster.ActionChange
	}
}

func keysOfBoth[M ~map[string]V, V any](a, b M) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func ruleChanges(before, after *outline.Outline) []RuleChange {
	var changes []RuleChange
	was, is := byName(before), byName(after)
	for _, name := range keysOfBoth(was, is) {
		differing := slices.Concat(notIn(is[name], was[name]), notIn(was[name], is[name]))
		if len(differing) == 0 {
			continue
		}
		at := differing[0].Location
		if len(is[name]) > 0 && !slices.Contains(is[name], differing[0]) { // one of several definitions went
			at = is[name][0].Location
		}
		changes = append(changes, RuleChange{action(was[name] != nil, is[name] != nil), name, at.File, at.Row})
	}
	return changes
}

func byName(o *outline.Outline) map[string][]*outline.Rule {
	rules := map[string][]*outline.Rule{}
	for _, r := range o.Rules {
		rules[r.Name] = append(rules[r.Name], r)
	}
	return rules
}

func notIn(rules, others []*outline.Rule) []*outline.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r *outline.Rule) bool {
		return slices.ContainsFunc(others, func(other *outline.Rule) bool { return other.Text == r.Text })
	})
}

func dataChanges(before, after *outline.Outline) []DataChange {
	var changes []DataChange
	for _, c := range outline.DataChanges(before.Data, after.Data) {
		changes = append(changes, DataChange{ast.DefaultRootRef.Concat(c.Path).String(), printed(c.Removed), printed(c.Added)})
	}
	return changes
}

func printed(terms []*ast.Term) []string {
	texts := make([]string, len(terms))
	for i, term := range terms {
		texts[i] = term.String()
	}
	return texts
}

// FileChanges compares the text of two sets of files.
func FileChanges(before, after policy.Files) []FileChange {
	var changes []FileChange
	for _, path := range keysOfBoth(before, after) {
		oldText, was := before[path]
		newText, is := after[path]
		if text := udiff.Unified("old/"+path, "new/"+path, string(oldText), string(newText)); text != "" || was != is {
			changes = append(changes, FileChange{action(was, is), path, text})
		}
	}
	return changes
}
