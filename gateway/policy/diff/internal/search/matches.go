package search

import "regexp/syntax"

// Near returns texts that take each choice in a regular expression. Most of them match it.
func Near(pattern string) []string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	return examples(parsed)
}
