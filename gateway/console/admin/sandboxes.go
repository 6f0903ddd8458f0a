package admin

import (
	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

var sandboxRoutes = []frame.Route{
	frame.Page("/admin/sandboxes", "sandboxes", listSandboxes),
	button("/admin/sandboxes/{id}/stop", "The sandbox is stopped. Its files are kept.", func(v *frame.Visit, id string) error {
		return errOf(v.StopSandbox(v.Context(), id))
	}),
	button("/admin/sandboxes/{id}/remove", "The sandbox is removed.", func(v *frame.Visit, id string) error {
		return errOf(v.RemoveSandbox(v.Context(), id))
	}),
}

type sandboxesPage struct {
	Rows               []wire.Sandbox
	Pager              frame.Pager
	MayStop, MayRemove bool
}

func listSandboxes(v *frame.Visit) (p sandboxesPage, _ error) {
	v.Watch(ops.Interest{})
	all, err := v.ListSandboxes(v.Context())
	p.Rows, p.Pager = frame.Paged(v, all)
	p.MayStop, p.MayRemove = v.May(v.Context(), "sandbox.stop", ""), v.May(v.Context(), "sandbox.remove", "")
	return p, err
}
