package store

import "github.com/pocketbase/pocketbase/core"

func createSignIn(core.App) error { return nil }
