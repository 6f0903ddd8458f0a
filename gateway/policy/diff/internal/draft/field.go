package draft

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
)

// Noon is the time of a blank input: midday on a Wednesday.
var Noon = time.Date(2027, time.June, 16, 12, 0, 0, 0, time.UTC)

// Time returns a time as an input has it.
func Time(t time.Time) ast.String { return ast.String(t.UTC().Format(time.RFC3339Nano)) }

// A field is a place in the schema. Below the arguments, where anything goes, its Type is "".
type field struct {
	input.Schema
	name               string // its blank text, so that different facts start out unequal
	optional, nullable bool
	usual              ast.Value // its blank value, if that is a particular one
	keys               []string  // in order
	members            map[string]*field
	items              *field
}

// A blank task, teammate, model, push or page is one that is in order, which saves
// each search a few steps and makes examples that look real. A _ is a list's element.
var usual = map[string]any{
	"work.open": true, "model.priced": true, "teamwork.teammate.listed": true, "teamwork.teammate.active": true,

	"connection.scope._": "acme/app", "git.repository": "acme/app", "git.refs._.name": "refs/heads/agent/x", "git.refs._.change": input.RefUpdate,
	"git.refs._.old": usualRef.Old, "git.refs._.new": usualRef.New,

	"workspace.sandboxed": true, "workspace.connections._.granted": true,
	"workspace.push.repository": "acme/app", "workspace.push.branch": "agent/x", "workspace.push.default_branch": "main",

	"web.method": "GET", "web.url": "https://docs.example.com/", "web.scheme": "https", "web.host": "docs.example.com",
	"web.port": 443, "web.decoded": "/", "web.websites": []any{"example.com"}, "web.headers._.name": "x-note",
	"web.lookup": string(input.LookupDone), "web.addresses": []any{input.ExampleAddress}, "web.addresses._": input.ExampleAddress,
}

var usualRef = input.ExampleRef("", input.RefUpdate)

var root = func() *field {
	f := newField("", input.JSONSchema())
	f.members["version"].Format = formatVersion
	for path, value := range usual {
		member := f
		for key := range strings.SplitSeq(path, ".") {
			member = cmp.Or(member.members[key], member.items)
		}
		member.usual = ast.MustInterfaceToValue(value)
	}
	return f
}()

const (
	formatTime    = "date-time"
	formatVersion = "version"
)

func newField(name string, s *input.Schema) *field {
	if len(s.AnyOf) > 0 {
		f := newField(name, s.AnyOf[0])
		f.nullable, f.Kinds = true, s.Kinds
		return f
	}
	f := &field{Schema: *s, name: name, keys: slices.Sorted(maps.Keys(s.Properties)), members: map[string]*field{}}
	for key, property := range s.Properties {
		member := newField(key, property)
		if member.optional = !slices.Contains(s.Required, key); key == "id" {
			member.name = name
		}
		f.members[key] = member
	}
	if s.Items != nil {
		f.items = newField(strings.TrimSuffix(name, "s")+"1", s.Items)
		f.items.optional = true
	}
	return f
}

func (f *field) open() bool { return f.Type == "" || f.Type == "object" && f.Additional == nil }

// child returns the field under a key or index, or nil if there can be none.
func (f *field) child(key ast.Value) *field {
	switch key := key.(type) {
	case ast.String:
		if f.open() {
			return &field{name: string(key), optional: true}
		}
		return f.members[string(key)]
	case ast.Number:
		if f.Type == "" {
			return &field{name: f.name, optional: true}
		}
		return f.items
	}
	return nil
}

func fieldAt(path Path) *field {
	f := root
	for i := 0; i < len(path) && f != nil; i++ {
		f = f.child(path[i].Value)
	}
	return f
}

// conform returns a complete copy of value, or nil if the field cannot hold it.
func (f *field) conform(value ast.Value) ast.Value {
	switch value.(type) {
	case ast.Object:
		if f.Type == "" || f.Type == "object" {
			return f.conformObject(value)
		}
	case *ast.Array, ast.Set:
		if f.Type == "" || f.Type == "array" {
			return f.conformList(value)
		}
	default:
		if f.admits(value) {
			return value
		}
	}
	return nil
}

func (f *field) conformObject(value ast.Value) ast.Value {
	object := ast.NewObject()
	for key, member := range Members(value) {
		child := f.child(key.Value)
		if _, named := key.Value.(ast.String); !named || child == nil {
			return nil
		}
		conformed := child.conform(member.Value)
		if conformed == nil {
			return nil
		}
		object.Insert(ast.NewTerm(key.Value), ast.NewTerm(conformed))
	}
	for _, name := range f.Required {
		if key := ast.StringTerm(name); object.Get(key) == nil {
			object.Insert(key, ast.NewTerm(f.members[name].blank()))
		}
	}
	return object
}

func (f *field) conformList(value ast.Value) ast.Value {
	var elements []*ast.Term
	for _, element := range Members(value) {
		conformed := f.child(ast.Number("0")).conform(element.Value)
		if conformed == nil {
			return nil
		}
		elements = append(elements, ast.NewTerm(conformed))
	}
	return ast.NewArray(elements...)
}

func (f *field) admits(scalar ast.Value) bool {
	switch v := scalar.(type) {
	case ast.Null:
		return f.Type == "" || f.nullable
	case ast.Boolean:
		return f.Type == "" || f.Type == "boolean"
	case ast.Number:
		n, whole := v.Int64()
		return f.Type == "" || f.Type == "integer" && whole && (f.Format != formatVersion || n == input.Version)
	case ast.String:
		if f.Format == formatTime {
			t, err := time.Parse(time.RFC3339Nano, string(v))
			return err == nil && Time(t) == v
		}
		return f.Type == "" || f.Type == "string" && (f.Enum == nil || slices.Contains(f.Enum, string(v)))
	}
	return false
}

// blank returns the value that a field has until some rule asks for another.
func (f *field) blank() ast.Value {
	if f.nullable {
		return ast.Null{}
	}
	return f.plain()
}

func (f *field) plain() ast.Value {
	switch {
	case f.usual != nil:
		return f.conform(f.usual)
	case f.Format == formatVersion:
		return ast.InternedTerm(input.Version).Value
	case f.Format == formatTime:
		return Time(Noon)
	case f.Enum != nil:
		return ast.String(f.Enum[0])
	case f.Type == "object":
		return f.conformObject(ast.NewObject())
	case f.Type == "array":
		return ast.NewArray()
	case f.Type == "boolean":
		return ast.Boolean(false)
	case f.Type == "integer":
		return ast.Number("0")
	default:
		return ast.String(f.name)
	}
}
