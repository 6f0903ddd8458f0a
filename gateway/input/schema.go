package input

import (
	"reflect"
	"strings"
)

// Schema is the part of JSON Schema that describes the input.
type Schema struct {
	Type        string             `json:"type,omitzero"`
	Description string             `json:"description,omitzero"`
	Format      string             `json:"format,omitzero"`
	Enum        []string           `json:"enum,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"` // a type and null
	Items       *Schema            `json:"items,omitzero"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Additional  *bool              `json:"additionalProperties,omitzero"`

	// Kinds maps the kinds of input that can have this field to whether they
	// always do. It is nil for a field that any kind can have.
	Kinds map[Kind]bool `json:"-"`
}

// JSONSchema describes [Input]. Every object but the arguments is closed, so
// that a misspelt path does not compile.
func JSONSchema() *Schema { return schemaOf(reflect.TypeFor[Input]()) }

// Field is one member of an object in the input.
type Field struct {
	reflect.StructField
	Key      string
	Optional bool // left out when it is zero
}

// Fields lists the members of one of this package's struct types.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for f := range t.Fields() {
		if !f.IsExported() {
			continue
		}
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		fields = append(fields, Field{StructField: f, Key: key, Optional: options == "omitzero"})
	}
	return fields
}

func schemaOf(t reflect.Type) *Schema {
	if t == reflect.TypeFor[Args]() {
		return &Schema{Type: "object"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Struct:
		return objectSchema(t)
	case reflect.Slice:
		return &Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &Schema{Type: "integer"}
	default:
		panic("input: no schema for " + t.String())
	}
}

func objectSchema(t reflect.Type) *Schema {
	object := &Schema{Type: "object", Properties: map[string]*Schema{}, Additional: new(false)}
	for _, f := range Fields(t) {
		s := schemaOf(f.Type)
		if !f.Optional {
			object.Required = append(object.Required, f.Key)
			if f.Type.Kind() == reflect.Pointer {
				s = &Schema{AnyOf: []*Schema{s, {Type: "null"}}}
			}
		}
		if enum := f.Tag.Get("enum"); enum != "" {
			s.Enum = strings.Split(enum, ",")
		}
		s.Description, s.Format, s.Kinds = f.Tag.Get("doc"), f.Tag.Get("format"), parseKinds(f.Tag.Get("kinds"))
		object.Properties[f.Key] = s
	}
	return object
}

func parseKinds(tag string) map[Kind]bool {
	if tag == "" {
		return nil
	}
	kinds := map[Kind]bool{}
	for word := range strings.SplitSeq(tag, ",") {
		kind, sometimes := strings.CutSuffix(word, "?")
		kinds[Kind(kind)] = !sometimes
	}
	return kinds
}
