package main

import "github.com/spf13/cobra"

func sandboxCommand() *cobra.Command {
	return group("sandbox", "List, stop and remove tasks' sandboxes")
}
