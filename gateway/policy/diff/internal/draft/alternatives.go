package draft

import (
	"github.com/open-policy-agent/opa/v1/ast"
)

// Fill returns the edit that puts a blank value at path, if the schema has such a place.
func Fill(path Path) []Edit {
	f := fieldAt(path)
	if f == nil {
		return nil
	}
	return []Edit{{path, f.plain()}}
}

// Alternatives returns the edits of one place that the schema alone suggests:
// the other members of an enum, a longer and an empty list, null, nothing at
// all, and for an argument a value of every type.
func Alternatives(path Path, current ast.Value) []Edit {
	f := fieldAt(path)
	var edits []Edit
	if list, ok := current.(*ast.Array); ok {
		edits = append(Fill(path.Child(ast.InternedTerm(list.Len()))), Edit{path, ast.NewArray()})
	}
	for _, value := range f.choices() {
		if value.Compare(current) != 0 {
			edits = append(edits, Edit{path, value})
		}
	}
	if f.optional {
		edits = append(edits, Edit{Path: path})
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
		list := ast.NewArray(ast.StringTerm(f.name))
		values = append(values, ast.Number("1"), ast.Boolean(true), ast.Boolean(false), f.plain(), list,
			ast.String(""), ast.String("1"), Time(Noon), ast.NewObject(), ast.Null{})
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
