// Package web is the door through which sandboxes read web pages.
package web

import (
	"net/http"

	"remit/gateway"
)

// Path is where the door is served.
const Path = "/web"

// Options may be zero.
type Options struct{}

// New returns the door's handler.
func New(*gateway.Gateway, Options) http.Handler { return http.NotFoundHandler() }
