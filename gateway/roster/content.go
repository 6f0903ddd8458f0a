package roster

import (
	"fmt"
	"strings"
)

// validResources turns down a pattern that could match no URI, such as a lone *.
func validResources(pattern string) error {
	if !strings.Contains(pattern, ":") && !strings.HasPrefix(pattern, "**") {
		return fmt.Errorf("%.80q matches no URI; write one such as file:///specs/*, or ** for all", pattern)
	}
	return nil
}

// TakesScope reports whether any use of the connection names a place, such as a repository.
func (c *Connection) TakesScope() bool {
	return len(c.Scope) > 0 || c.Git != "" || c.AnyTerms(func(t Tool) bool { return len(t.Scope)+len(t.Search) > 0 })
}
