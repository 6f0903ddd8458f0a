// Package workspace has the tools that carry files into and out of a sandbox.
package workspace

import (
	"remit/gateway"
	"remit/gateway/sandboxes"
	"remit/gateway/tools"
)

// New returns the tools.
func New(*gateway.Gateway, *sandboxes.Registry) tools.Builtins { return nil }
