package roster

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A field is one key of the team file. Reading, writing and comparing all take
// the format from the tags of [Team], so a new field needs only its own check.
type field struct {
	name  string
	index int

	required  bool // json: neither omitempty nor omitzero
	omitEmpty bool // json: omitempty; otherwise an empty list is not the same as none
	lower     bool // file:"lower": letter case does not matter
	noBlank   bool // file:"noblank": to read a blank as absent could widen access
}

// schema holds the fields of Team and of every struct inside it.
var schema = describe(map[reflect.Type][]field{}, reflect.TypeFor[Team]())

func describe(known map[reflect.Type][]field, t reflect.Type) map[reflect.Type][]field {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		describe(known, t.Elem())
	case reflect.Struct:
		var fields []field
		for f := range t.Fields() {
			fields = append(fields, newField(f))
			describe(known, f.Type)
		}
		known[t] = fields
	}
	return known
}

func newField(f reflect.StructField) field {
	name, omit, _ := strings.Cut(f.Tag.Get("json"), ",")
	return field{
		name:      name,
		index:     f.Index[0],
		required:  omit == "",
		omitEmpty: omit == "omitempty",
		lower:     strings.Contains(f.Tag.Get("file"), "lower"),
		noBlank:   strings.Contains(f.Tag.Get("file"), "noblank"),
	}
}

// in returns the field's value in a struct, or the zero Value if it is not set.
func (f field) in(record reflect.Value) reflect.Value {
	v := record.Field(f.index)
	if !f.required && (v.IsZero() || f.omitEmpty && v.Len() == 0) {
		return reflect.Value{}
	}
	return reflect.Indirect(v)
}

// hasMembers reports whether v is a struct or a map, which a file writes alike.
func hasMembers(v reflect.Value) bool {
	return v.Kind() == reflect.Struct || v.Kind() == reflect.Map
}

// memberNames lists the fields of structs of one type, the sorted keys of maps, or the positions in lists.
func memberNames(values ...reflect.Value) []string {
	var names []string
	for _, v := range values {
		switch v.Kind() {
		case reflect.Struct:
			for _, f := range schema[v.Type()] {
				names = append(names, f.name)
			}
			return names
		case reflect.Map:
			for key := range v.Seq() {
				names = append(names, key.String())
			}
		case reflect.Slice:
			for i := range v.Len() {
				names = append(names, strconv.Itoa(i))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// member returns what a struct, map or list holds under name, or the zero Value.
func member(v reflect.Value, name string) reflect.Value {
	switch v.Kind() {
	case reflect.Struct:
		if f, ok := fieldNamed(v.Type(), name); ok {
			return f.in(v)
		}
	case reflect.Map:
		return v.MapIndex(reflect.ValueOf(name))
	case reflect.Slice:
		if i, err := strconv.Atoi(name); err == nil && i < v.Len() {
			return v.Index(i)
		}
	}
	return reflect.Value{}
}

func fieldNamed(t reflect.Type, name string) (field, bool) {
	for _, f := range schema[t] {
		if f.name == name {
			return f, true
		}
	}
	return field{}, false
}
