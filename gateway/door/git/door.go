// Package git is the door through which agents clone, fetch and push.
package git

import (
	"net/http"

	"remit/gateway"
)

// Prefix is where the door is served. The connection and the repository follow.
const Prefix = "/git"

// Options may be zero.
type Options struct{}

// New returns the door's handler.
func New(*gateway.Gateway, Options) http.Handler { return http.NotFoundHandler() }
