package roster

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
)

// ConflictError says that a file would undo what was changed by another route,
// such as the console, since the file was last applied.
type ConflictError struct {
	File      string     `json:"file"`
	Conflicts []Conflict `json:"conflicts"`
}

// Conflict is one value that the file would overwrite. Live and InFile are
// empty where that side has none.
type Conflict struct {
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Field  string `json:"field,omitempty"` // empty for a whole entry
	Line   int    `json:"line,omitzero"`   // 0 for an entry that would be pruned
	Live   string `json:"live,omitempty"`
	InFile string `json:"in_file,omitempty"`
}

// Error gives each conflict a line, and then the ways out.
func (e *ConflictError) Error() string {
	var b strings.Builder
	for _, c := range e.Conflicts {
		subject := key{c.Kind, c.ID}.String()
		if c.Field != "" {
			subject += ": " + word(c.Field)
		}
		message := fmt.Sprintf("%s: the gateway has %s, the file has %s", subject, cmp.Or(c.Live, "nothing"), cmp.Or(c.InFile, "nothing"))
		fmt.Fprintln(&b, Problem{e.File, c.Line, message})
	}
	b.WriteString("the gateway's side was set by another route: update the file to match it, or use --force to overwrite it")
	return b.String()
}

// conflicts lists the edits made outside any file that going to next would lose.
func (r *Roster) conflicts(next *Team, file directory) []Conflict {
	applied := newDirectory(r.Applied.entries(nil))
	var conflicts []Conflict
	for _, change := range compareTeams(&r.Team, next) {
		for _, d := range overwritten(change, applied[change.key].value()) {
			c := Conflict{Kind: d.key.kind, ID: d.key.id, Field: d.field(), Line: file[d.key].pos.lineOf(d.path...)}
			c.Live, c.InFile = contrast(d.from, d.to)
			conflicts = append(conflicts, c)
		}
	}
	return conflicts
}

// overwritten returns the parts of a change whose live value is not the one in
// applied, the entry as a file last gave it.
func overwritten(change difference, applied reflect.Value) []difference {
	if !applied.IsValid() && len(change.path) > 0 {
		return []difference{change} // the entry was made elsewhere, so all of it counts as edited
	}
	for _, name := range change.path {
		applied = member(applied, name)
	}
	edits := difference{change.key, change.path, change.from, applied}.narrow(nil)
	for i := range edits {
		edits[i].to = change.to // if the edits lie deeper, the file removes them and this is not set
	}
	return edits
}
