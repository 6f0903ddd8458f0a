// Package console serves the operations as pages for a browser. It only puts the
// sections together: package frame has what they share, and a guide to adding a page.
package console

import (
	"net/http"

	"remit/gateway/console/admin"
	"remit/gateway/console/agent"
	"remit/gateway/console/changes"
	"remit/gateway/console/frame"
	"remit/gateway/console/records"
	"remit/gateway/console/rules"
	"remit/gateway/console/signin"
	"remit/gateway/console/team"
	"remit/gateway/ops"
)

// Register adds the console's routes to mux. It returns mux, with a page for a browser that has lost its way.
func Register(mux *http.ServeMux, o *ops.Ops, opts frame.Options, signIn signin.Options) http.Handler {
	return frame.Register(mux, o, opts, signin.Identify, signin.Section(signIn), team.Section, changes.Section, agent.Section, admin.Section, rules.Section, records.Section)
}
