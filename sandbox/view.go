package sandbox

import (
	"cmp"
	"slices"
)

// View says what of this machine a sandbox with these options has: the folder
// that holds its workspace, what it may read, and what of that is covered.
// Single programs are left out.
func (o Options) View() (workspaces string, shown, hidden []string) {
	if o.Driver != Docker {
		system, _ := bubblewrap{root: resolve(cmp.Or(o.Root, "/"))}.system() // without one, no sandbox starts
		for _, m := range system {
			shown = append(shown, m.from)
		}
	}
	for _, from := range o.Mounts {
		shown = append(shown, resolve(from))
	}
	for _, path := range o.Hide {
		hidden = append(hidden, resolve(path))
	}
	slices.Sort(shown)
	return o.withDefaults().Dir, shown, hidden
}
