package draft

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
)

// The schema admits more than input.Build makes. This file knows the difference.

var (
	kindPath       = At("kind")
	toolPath       = At("tool")
	originPath     = At("origin")
	connectionPath = At("connection")
	connectionID   = At("connection", "id")

	termsPath = At("terms")

	// Fields that are there together or not at all.
	pairs = [][2]Path{{At("agent"), At("engagement")}, {connectionPath, termsPath}}
)

// ApplyPlausibly is like [Apply], but also makes the changes that go with the
// edits in an input that the gateway builds. It fails if there is no such input.
func ApplyPlausibly(in ast.Object, edits ...Edit) (ast.Object, bool) {
	next, ok := Apply(in, edits...)
	if !ok {
		return nil, false
	}
	d := adjustment{in: next, before: in}
	d.makeRoomForKind()
	d.makeRoomForBuiltin()
	d.makeRoomForTeamwork()
	d.makeRoomForWorkspace()
	d.fitKind()
	if !d.has(gitPath) && !d.has(contentPath) { // which have a connection, and no tool
		d.fitPairs()
		d.fitTool()
		d.fitKind()
	}
	d.fitBuiltin()
	d.fitTargets()
	d.fitTask()
	d.fitWorkspace()
	d.fitContent()
	ok = d.fitGit() && d.fitWeb()
	return d.in, ok && !slices.ContainsFunc(edits, func(e Edit) bool { return neverWritten(e.Path, e.Value) })
}

// Plausible reports whether the gateway could build the input, as far as the schema tells.
func Plausible(value ast.Value) bool {
	in, ok := value.(ast.Object)
	if !ok || !Valid(in) {
		return false
	}
	adjusted, ok := ApplyPlausibly(in)
	Walk(in, func(path Path, v ast.Value) { ok = ok && !neverWritten(path, v) })
	return ok && adjusted.Compare(in) == 0
}

// Subject returns the paths of the texts that every input of this kind has,
// which say what it is about.
func Subject(in ast.Value) []Path {
	paths := []Path{kindPath}
	for _, key := range root.keys {
		if f := root.members[key]; f.Type == "string" && f.Enum == nil && f.Kinds[input.Kind(text(in, kindPath))] {
			paths = append(paths, At(key))
		}
	}
	for _, path := range []Path{operationPath, At("git", "repository"), urlPath, usePath, namePath} {
		if path.Get(in) != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// neverWritten reports a negative count, or an empty text that would have been left out.
func neverWritten(path Path, value ast.Value) bool {
	f := fieldAt(path)
	if number, ok := value.(ast.Number); ok {
		return f.Type == "integer" && strings.HasPrefix(string(number), "-")
	}
	return value == ast.String("") && f.Type == "string" && f.optional
}

func text(in ast.Value, path Path) string {
	s, _ := path.Get(in).(ast.String)
	return string(s)
}

// An adjustment brings an edited input in line, giving way to what the edit changed.
type adjustment struct{ in, before ast.Object }

func (a *adjustment) has(path Path) bool { return present(a.in, path) }

func present(in ast.Object, path Path) bool {
	outer := in.Get(path[0])
	return outer != nil && (len(path) == 1 || path[1:].Get(outer.Value) != nil)
}

func (a *adjustment) gained(path Path) bool { return a.has(path) && !present(a.before, path) }

func (a *adjustment) cameOrWent(path Path) bool { return a.has(path) != present(a.before, path) }

func (a *adjustment) changed(path Path) bool { return text(a.in, path) != text(a.before, path) }

func (a *adjustment) set(path Path, s string) {
	if text(a.in, path) != s {
		a.in, _ = Apply(a.in, Edit{Path: path, Value: ast.String(s)})
	}
}

func (a *adjustment) put(path Path, value ast.Value) {
	if path.Get(a.in).Compare(value) != 0 {
		a.in, _ = Apply(a.in, Edit{Path: path, Value: value})
	}
}

// callBuiltin turns the input into a call of a built-in tool.
func (a *adjustment) callBuiltin(name string) {
	a.set(kindPath, string(input.KindTool))
	a.set(originPath, string(input.FromBuiltin))
	a.set(toolPath, name)
}

func (a *adjustment) setPresent(path Path, wanted bool) {
	switch {
	case wanted && !a.has(path):
		a.in, _ = Apply(a.in, Fill(path)...)
	case !wanted && a.has(path):
		a.in, _ = Apply(a.in, Edit{Path: path})
	}
}

// makeRoomForKind turns the input into a fetch, a push, a web page or a read of a resource, if it has just gained the facts of one.
func (a *adjustment) makeRoomForKind() {
	switch {
	case a.gained(gitPath):
		a.set(kindPath, string(input.KindGit))
	case a.gained(webPath):
		a.set(kindPath, string(input.KindWeb))
	case a.gained(contentPath) && !input.Kind(text(a.in, kindPath)).IsContent():
		a.set(kindPath, string(input.KindResource))
	}
}

func (a *adjustment) fitKind() {
	kind := input.Kind(text(a.in, kindPath))
	for _, f := range fixtures[kind] {
		a.setPresent(f.path, f.present)
	}
}

// A fixture is a field that every input of some kind has, or that none has.
type fixture struct {
	path    Path
	present bool
}

var fixtures = func() map[input.Kind][]fixture {
	byKind := map[input.Kind][]fixture{}
	for _, kind := range root.members["kind"].Enum {
		for _, key := range root.keys {
			kinds := root.members[key].Kinds
			if always, ever := kinds[input.Kind(kind)]; kinds != nil && (always || !ever) {
				byKind[input.Kind(kind)] = append(byKind[input.Kind(kind)], fixture{At(key), always})
			}
		}
	}
	return byKind
}()

func (a *adjustment) fitPairs() {
	for _, pair := range pairs {
		if a.cameOrWent(pair[1]) {
			a.setPresent(pair[0], a.has(pair[1]))
		}
		a.setPresent(pair[1], a.has(pair[0]))
	}
}

// fitTool makes the tool's name, its origin and its connection agree.
func (a *adjustment) fitTool() {
	id, name, prefixed := strings.Cut(text(a.in, toolPath), input.Separator)
	if !prefixed {
		name = id
	}
	origin, connected := input.Origin(text(a.in, originPath)), a.has(connectionPath)
	switch {
	case a.changed(toolPath) && !a.changed(kindPath):
		connected = prefixed && id != ""
		if connected {
			a.set(connectionID, id)
		}
	case a.changed(originPath) && (origin == input.FromConnection || origin == input.FromBuiltin):
		connected = origin == input.FromConnection
	}
	a.setPresent(connectionPath, connected)
	a.setPresent(termsPath, connected)
	switch {
	case connected && name == "" && !prefixed:
		a.set(toolPath, text(a.in, connectionID)+input.Separator+root.members["tool"].name)
	case connected:
		a.set(toolPath, text(a.in, connectionID)+input.Separator+name)
	case name != "" && origin != input.FromNowhere:
		a.set(toolPath, name)
	}
	switch {
	case connected && origin == input.FromBuiltin:
		a.set(originPath, string(input.FromConnection))
	case !connected && origin == input.FromConnection:
		a.set(originPath, string(input.FromBuiltin))
	}
}
