// Package claudecode is the harness that runs Claude Code.
package claudecode

import "remit/runner/confined"

// New returns the harness.
func New(opts confined.Options) *confined.Harness { return confined.New(opts) }
