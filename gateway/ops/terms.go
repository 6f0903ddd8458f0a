package ops

import "remit/gateway/roster"

// anyTerms reports whether the terms of any case of any of a connection's tools pass a test.
func anyTerms(c *roster.Connection, test func(roster.Tool) bool) bool {
	for name := range c.Tools {
		for _, terms := range c.Cases(name) {
			if test(terms) {
				return true
			}
		}
	}
	return false
}
