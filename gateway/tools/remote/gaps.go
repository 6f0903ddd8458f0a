package remote

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/roster"
	"remit/gateway/tools"
	"remit/gateway/upstream"
	"remit/gateway/wire"
)

// These guess from an argument's name what it does. They only advise the
// reviewer; what a call may name is for the templates and the policy.
var (
	looksLikeScope = regexp.MustCompile(`(^|_)(repo|repos|repository|repositories|owner|org|organi[sz]ation|project|projects|group|namespace|workspace|team|tenant|account|` +
		`space|bucket|database|db|table|channel|path|paths|file|files|dir|directory|folder|source|destination|url|uri|host)(_(id|ids|name|key|slug|path))?$`)
	looksLikeSearch = regexp.MustCompile(`(^|_)(q|query|search|filter|jql|cql|sql|pattern|keywords?)(_(text|string|term))?$`)
	looksLikeBranch = regexp.MustCompile(`(^|_)branch(_name)?$`)
	wordStart       = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separators      = strings.NewReplacer("-", "_", ".", "_")
)

// gaps points out where a tool's terms and its arguments do not meet.
func gaps(c *roster.Connection, name string, d *tools.Definition) (warnings []string) {
	terms, runs := c.Tools[name], false
	for _, t := range c.Cases(name) {
		runs = runs || t.Policy != roster.PolicyBlock
	}
	if !runs {
		return nil
	}
	paths, covered := d.Paths(), slices.Collect(c.Relied(name))
	for _, argument := range covered {
		if terms.Policy != "" && !(roster.Review{Arguments: d.Arguments()}).Declares(argument) {
			warnings = append(warnings, fmt.Sprintf(wire.Unusable+"its terms rely on the argument %q, which it does not have; "+
				"give the tool its own scope or branch", argument))
		}
	}
	for _, f := range c.Forbid {
		covered = append(covered, f.Arguments...)
	}
	for _, path := range paths {
		hasParts := slices.ContainsFunc(paths, func(other string) bool { return strings.HasPrefix(other, path+".") })
		if risk := riskOf(path, terms); risk != "" && !hasParts && !slices.Contains(covered, roster.Argument(path)) {
			warnings = append(warnings, fmt.Sprintf("%q looks like %s", path, risk))
		}
	}
	return warnings
}

// unused points out the terms that apply to nothing which the server lists. They may be misspelt.
func unused(c *roster.Connection, listed []upstream.Tool, reviewed []wire.ToolReview) (warnings []string) {
	var names, arguments []string
	for _, name := range sortedKeys(c.Tools) {
		if _, ok := findTool(listed, name); !ok {
			names = append(names, strconv.Quote(name))
		}
	}
	if names != nil { // in one warning, since a preset names every tool that a server can have
		warnings = append(warnings, fmt.Sprintf("the connection has a policy for %s, but the server has no such tool", strings.Join(names, ", ")))
	}
	for _, f := range c.Forbid {
		for _, argument := range f.Arguments {
			if !slices.ContainsFunc(reviewed, func(t wire.ToolReview) bool { return slices.Contains(t.Arguments, string(argument)) }) {
				arguments = append(arguments, string(argument))
			}
		}
	}
	if arguments != nil {
		warnings = append(warnings, "the connection forbids values of arguments that no tool has: "+strings.Join(arguments, ", "))
	}
	return warnings
}

// riskOf says what an argument that nothing checks might be, or returns "".
func riskOf(path string, terms roster.Tool) string {
	words := strings.ToLower(separators.Replace(wordStart.ReplaceAllString(path, "${1}_$2")))
	switch {
	case looksLikeBranch.MatchString(words) && terms.Policy != roster.PolicyRead:
		return "a branch, and is not one of the tool's branch arguments"
	case looksLikeSearch.MatchString(words):
		return "a free-text search, which may reach outside the scope, and no template covers it"
	case looksLikeScope.MatchString(words):
		return "a scope, and no template covers it"
	default:
		return ""
	}
}
