package draft

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Fill returns the edit that puts a blank value at path, if the schema has such a place.
func Fill(path Path) []Edit {
	f := fieldAt(path)
	if f == nil {
		return nil
	}
	return []Edit{{Path: path, Value: f.plain()}}
}

// Alternatives returns the edits of one place that the schema alone suggests:
// the other members of an enum, a longer and an empty list, null, nothing at
// all, and for an argument a value of every type.
func Alternatives(path Path, current ast.Value) []Edit {
	f := fieldAt(path)
	var edits []Edit
	switch current := current.(type) {
	case *ast.Array:
		blank, elements := []*ast.Term{ast.NewTerm(f.child(ast.Number("0")).plain())}, Elements(current)
		for _, list := range [][]*ast.Term{slices.Concat(elements, blank), slices.Concat(blank, elements), nil} {
			edits = append(edits, Edit{Path: path, Value: ast.NewArray(list...)})
		}
	case ast.Object:
		edits = Fill(path.Child(ast.StringTerm("key"))) // only where any key can go
	}
	for _, value := range f.choices() {
		if value.Compare(current) != 0 {
			edits = append(edits, Edit{Path: path, Value: value})
		}
	}
	if f.optional {
		edits = append(edits, Edit{Path: path})
	}
	if path.Within(workPath) { // a rule may read one of its facts to learn whether there is a task
		edits = append(edits, Edit{Path: workPath})
	}
	return edits
}

func (f *field) choices() []ast.Value {
	var values []ast.Value
	for _, member := range f.Enum {
		values = append(values, ast.String(member))
	}
	switch {
	case f.Type == "":
		name := ast.StringTerm(f.name)
		values = append(values, ast.Number("1"), ast.Boolean(true), ast.Boolean(false), name.Value, ast.NewArray(name),
			ast.NewObject(ast.Item(name, name)), ast.String(""), ast.String("1"), Time(Noon), ast.Null{})
	case f.Type == "boolean":
		values = append(values, ast.Boolean(true), ast.Boolean(false))
	case f.Type == "string" && f.Enum == nil:
		values = append(values, f.plain())
	case f.nullable:
		values = append(values, f.plain(), ast.Null{})
	}
	return values
}

// FreeText reports whether any text can go at a place that holds one.
func FreeText(path Path) bool {
	f := fieldAt(path)
	return f.Enum == nil && f.Format == ""
}

// Retypings returns edits that break the schema at one place: a value of another type, or none.
func Retypings(path Path) []Edit {
	var edits []Edit
	for _, value := range []ast.Value{ast.Null{}, ast.Number("1"), ast.String("1"), ast.NewObject(), nil} {
		edits = append(edits, Edit{Path: path, Value: value, Force: true})
	}
	return edits
}
