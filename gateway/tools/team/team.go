// Package team has the built-in tools through which an agent works with people.
// Each tool has a file of its own, and a line in [New].
package team

import (
	"remit/gateway"
	"remit/gateway/tools"
)

// New returns the tools. Links to held calls start with publicURL.
func New(g *gateway.Gateway, publicURL string) tools.Builtins {
	return tools.Builtins{checkHeldCall(g, publicURL)}
}
