// Package admin is the pool of agents and the gateway's administration.
//
// Each kind of entry on the roster is a [noun] with a form: a list of fields, each bound
// to its place in the entry. The one list shows the entry, offers it for editing and reads
// the edit back.
package admin

import (
	"embed"
	"html/template"
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/roster"
)

//go:embed templates/* assets/*
var files embed.FS

// Section is this package's part of the console.
var Section = frame.Section{
	Title: "Pool and administration",
	Files: files,
	Links: []frame.Link{
		{Label: "Agent pool", Path: agents.Path, Icon: "agent", Needs: "roster.read"},
		{Label: "Skills", Path: skills.Path, Icon: "spark", Needs: "roster.read"},
		{Label: "People", Path: people.Path, Icon: "people", Needs: "roster.read"},
		{Label: "Connections", Path: connections.Path, Icon: "plug", Needs: "roster.read"},
		{Label: "Credentials", Path: credentialsPath, Icon: "key", Needs: "secret.list"},
		{Label: "Models", Path: providers.Path, Icon: "chip", Needs: "roster.read"},
		{Label: "Polarion", Path: polarion.Path, Icon: "sync", Needs: "roster.read"},
		{Label: "Sandboxes", Path: "/admin/sandboxes", Icon: "box", Needs: "sandbox.list"},
		{Label: "Health", Path: "/admin/health", Icon: "pulse", Needs: "roster.read"},
	},
	Funcs: template.FuncMap{"price": exactly},
	Routes: slices.Concat(
		agentRoutes, skillRoutes, peopleRoutes, connectionRoutes, toolRoutes, credentialRoutes, tokenRoutes,
		modelRoutes, polarionRoutes, sandboxRoutes, healthRoutes, restoreRoutes,
	),
}

// A desk is what most pages here start from: the roster, and what the person may do.
type desk struct {
	*roster.Snapshot
	Team *roster.Team

	v   *frame.Visit
	may map[string]bool
}

func openDesk(v *frame.Visit) (*desk, error) {
	s, err := v.RosterInForce(v.Context())
	if err != nil {
		return nil, err
	}
	return &desk{s, &s.Roster.Team, v, map[string]bool{}}, nil
}

// May asks the policy once about each operation.
func (d *desk) May(operation string) bool {
	if _, asked := d.may[operation]; !asked {
		d.may[operation] = d.v.May(d.v.Context(), operation, "")
	}
	return d.may[operation]
}

// MayEdit reports whether the person may edit the roster's entries.
func (d *desk) MayEdit() bool { return d.May("roster.apply") }

// button is an action that needs no more than the id in its path.
func button(path, notice string, act func(v *frame.Visit, id string) error) frame.Route {
	return frame.Action(path, func(v *frame.Visit, _ struct{}) (frame.Done, error) {
		return frame.Done{Notice: notice}, act(v, v.PathValue("id"))
	})
}

func errOf[T any](_ T, err error) error { return err }
