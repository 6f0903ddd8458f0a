// Package policies holds the stock bundle: the rules that a gateway enforces
// until it is given others.
package policies

import "embed"

// Stock is a complete OPA bundle, tests included.
//
//go:embed .manifest *.rego stock
var Stock embed.FS
