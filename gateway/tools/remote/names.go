package remote

import (
	"strings"

	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// A ref is a tool of a connection, by the server's own name for it.
type ref struct{ connection, tool string }

func (r ref) facts() input.Facts {
	return input.Facts{Origin: input.FromConnection, Connection: r.connection, Tool: r.tool}
}

func (r ref) prefixed() string { return fit(r.connection + input.Separator + r.tool) }

// fit returns a name that every client and model provider takes: at most 64 of
// A-Z, a-z, 0-9, _ and -. One that had to change ends in part of the original's
// digest, so that it is stable and two names do not become one.
func fit(name string) string {
	const maxName, suffix = 64, 12
	safe := strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
			return r
		}
		return '_'
	}, name)
	if safe == name && len(name) <= maxName {
		return name
	}
	return safe[:min(len(safe), maxName-suffix-1)] + "_" + store.Digest([]byte(name))[:suffix]
}

// names maps listed names to the tools of one revision of the roster.
type names struct {
	snapshot *roster.Snapshot
	prefixed map[string]ref
	bare     map[ref]ref // by connection and unprefixed name
	reviewed []ref       // in the order of listing
}

// namesOf has callers wait for one of them to make the names, which take megabytes in a large company.
func (t *Toolbox) namesOf(s *roster.Snapshot) *names {
	t.naming.Lock()
	defer t.naming.Unlock()
	if t.names == nil || t.names.snapshot != s {
		t.names = newNames(s, t.opts.Builtins.Names(s))
	}
	return t.names
}

func newNames(s *roster.Snapshot, builtins []string) *names {
	n := &names{snapshot: s, prefixed: map[string]ref{}, bare: map[ref]ref{}}
	for _, c := range s.Roster.Team.Connections {
		for _, tool := range sortedKeys(s.Roster.Reviews[c.ID]) {
			if r := (ref{c.ID, tool}); n.add(r) {
				n.reviewed = append(n.reviewed, r)
			}
		}
		for _, tool := range sortedKeys(c.Tools) {
			n.add(ref{c.ID, tool})
		}
		for _, name := range builtins {
			delete(n.bare, ref{c.ID, name})
		}
	}
	return n
}

// add reports whether r has its name, which a server could have given to another tool on purpose.
func (n *names) add(r ref) bool {
	prefixed, bare := r.prefixed(), ref{r.connection, fit(r.tool)}
	if _, taken := n.prefixed[prefixed]; taken {
		return false
	}
	n.prefixed[prefixed] = r
	if _, taken := n.bare[bare]; !taken {
		n.bare[bare] = r
	}
	return true
}

func (n *names) find(name, unprefixed string) (ref, bool) {
	r, ok := n.prefixed[name]
	if !ok {
		r, ok = n.bare[ref{unprefixed, name}]
	}
	return r, ok
}

// listed returns r's name for an agent. A bare name that would lead to another
// tool keeps its prefix.
func (n *names) listed(r ref, unprefixed string) string {
	bare := fit(r.tool)
	if found, _ := n.find(bare, unprefixed); r.connection == unprefixed && found == r {
		return bare
	}
	return r.prefixed()
}

// findNew looks for a tool that a server has and the roster does not know.
func (t *Toolbox) findNew(name, unprefixed string) (ref, bool) {
	connection, _, _ := strings.Cut(name, input.Separator)
	for _, tool := range t.lastListing(connection) {
		if r := (ref{connection, tool.Name}); r.prefixed() == name {
			return r, true
		}
	}
	for _, tool := range t.lastListing(unprefixed) {
		if fit(tool.Name) == name {
			return ref{unprefixed, tool.Name}, true
		}
	}
	return ref{}, false
}
