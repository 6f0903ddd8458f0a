package store

import "github.com/pocketbase/pocketbase/core"

func createReports(core.App) error { return nil }
