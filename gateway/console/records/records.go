// Package records shows the ledger and the reports made from it.
package records

import (
	"embed"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

//go:embed templates/*
var files embed.FS

// Section is this package's part of the console.
var Section = frame.Section{
	Title: "Ledger and reports",
	Files: files,
	Links: []frame.Link{
		{Label: "Ledger", Path: "/ledger", Icon: "list", Needs: "ledger.read", Somewhere: true},
		{Label: "Item audit", Path: "/items", Icon: "file", Needs: "ledger.read", Somewhere: true},
		{Label: "Reports", Path: "/reports", Icon: "chart", Needs: "ledger.read", Somewhere: true},
	},
	Routes: []frame.Route{
		frame.Page("/ledger", "ledger", entries),
	},
}

func entries(v *frame.Visit) ([]wire.Entry, error) {
	filter, err := frame.Query[wire.LedgerFilter](v)
	if err != nil {
		return nil, err
	}
	v.Watch(ops.Interest{Project: filter.Project, Calls: true})
	return v.Entries(v.Context(), filter, 50)
}
