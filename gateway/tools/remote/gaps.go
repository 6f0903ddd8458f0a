package remote

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/roster"
	"remit/gateway/tools"
)

// These guess from an argument's name what it does. They only advise the
// reviewer; what a call may name is for the templates and the policy.
var (
	looksLikeScope = regexp.MustCompile(`(^|_)(repo|repos|repository|repositories|owner|org|organi[sz]ation|project|projects|group|namespace|workspace|team|tenant|account|` +
		`space|bucket|database|db|table|channel|path|paths|file|files|dir|directory|folder|source|destination|url|uri|host)(_(id|ids|name|key|slug|path))?$`)
	looksLikeSearch = regexp.MustCompile(`(^|_)(q|query|search|filter|jql|cql|sql|pattern|keywords?)(_(text|string|term))?$`)
	looksLikeBranch = regexp.MustCompile(`(^|_)branch(_name)?$`)
	wordStart       = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// gaps points out where a tool's terms and its arguments do not meet.
func gaps(c *roster.Connection, name string, d *tools.Definition) (warnings []string) {
	terms := c.Tools[name]
	if terms.Policy == roster.PolicyBlock {
		return nil
	}
	arguments, covered := argumentsOf(d.InputSchema, "", 0), slices.Collect(c.Relied(name))
	for _, argument := range covered {
		if terms.Policy != "" && !(roster.Review{Arguments: d.Arguments()}).Declares(argument) {
			warnings = append(warnings, fmt.Sprintf("it cannot be used: its terms rely on the argument %q, which it does not have; "+
				"give the tool its own scope or branch", argument))
		}
	}
	for _, argument := range arguments {
		if slices.Contains(covered, argument) || slices.ContainsFunc(arguments, func(a roster.Argument) bool { return strings.HasPrefix(string(a), string(argument)+".") }) {
			continue
		}
		words := strings.ToLower(strings.NewReplacer("-", "_", ".", "_").Replace(wordStart.ReplaceAllString(string(argument), "${1}_$2")))
		switch {
		case looksLikeBranch.MatchString(words):
			if terms.Policy != roster.PolicyRead {
				warnings = append(warnings, fmt.Sprintf("%q looks like a branch, and is not one of the tool's branch arguments", argument))
			}
		case looksLikeSearch.MatchString(words):
			warnings = append(warnings, fmt.Sprintf("%q looks like a free-text search, which may reach outside the scope, and no template covers it", argument))
		case looksLikeScope.MatchString(words):
			warnings = append(warnings, fmt.Sprintf("%q looks like a scope, and no template covers it", argument))
		}
	}
	return warnings
}

// argumentsOf lists the paths of the properties that a schema declares.
func argumentsOf(schema jsontext.Value, prefix string, depth int) (arguments []roster.Argument) {
	var s struct {
		Properties map[string]jsontext.Value `json:"properties"`
		Items      jsontext.Value            `json:"items"`
		AllOf      []jsontext.Value          `json:"allOf"`
		AnyOf      []jsontext.Value          `json:"anyOf"`
		OneOf      []jsontext.Value          `json:"oneOf"`
	}
	if depth > 8 || json.Unmarshal(schema, &s) != nil {
		return nil
	}
	for name, property := range s.Properties {
		arguments = append(append(arguments, roster.Argument(prefix+name)), argumentsOf(property, prefix+name+".", depth+1)...)
	}
	for _, part := range slices.Concat([]jsontext.Value{s.Items}, s.AllOf, s.AnyOf, s.OneOf) {
		arguments = append(arguments, argumentsOf(part, prefix, depth+1)...)
	}
	slices.Sort(arguments)
	return slices.Compact(arguments)
}
