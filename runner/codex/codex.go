// Package codex is the harness that runs Codex.
package codex

import "remit/runner/confined"

// New returns the harness.
func New(opts confined.Options) *confined.Harness { return confined.New(opts) }
