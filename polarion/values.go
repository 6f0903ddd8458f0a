package polarion

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Values holds the fields of a work item by id. Projects define their own, so
// their shapes are known only from a [Field]. An empty field is left out.
type Values map[string]Value

// Value is a field's value in the API's own form.
type Value struct {
	JSON    jsontext.Value // null clears the field
	Related bool           // whether the field is a relationship, and JSON its data
}

// ValueOf returns the value of an attribute.
func ValueOf[T string | []string | bool | int64 | float64 | Text | []Hyperlink](v T) Value {
	encoded, _ := json.Marshal(v, jsontext.AllowInvalidUTF8(true)) // fails only for NaN, which JSON cannot hold
	return Value{JSON: encoded}
}

// UsersValue returns the value of a field that names users: a list of them if multi, or else at most one.
func UsersValue(multi bool, users ...string) Value {
	v := Value{JSON: jsontext.Value("null"), Related: true}
	if multi {
		v.JSON = toMany(identifiers("users", users)).Data
	} else if len(users) > 0 {
		v.JSON = to("users", users[0]).Data
	}
	return v
}

// As returns an attribute's value, and whether it has that shape.
func As[T string | []string | bool | float64 | Text | []Hyperlink](v Value) (value T, ok bool) {
	if err := json.Unmarshal(v.JSON, &value, jsontext.AllowInvalidUTF8(true)); err != nil {
		return *new(T), false
	}
	return value, true
}

// String returns the value if it is a string, and otherwise "".
func (v Value) String() string {
	s, _ := As[string](v)
	return s
}

// IDs returns what a relationship names.
func (v Value) IDs() []string { return relationship{Data: v.JSON}.ids() }

// Text is the value of a description or any other text field.
type Text struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// The types of a [Text].
const (
	TypeHTML  = "text/html"
	TypePlain = "text/plain"
)

// HTML returns rich text. Polarion stores it unfiltered.
func HTML(html string) Text { return Text{TypeHTML, html} }

// Hyperlink is an entry of an item's hyperlinks field. Members that a later
// release adds are kept, since the list can only be written whole.
type Hyperlink struct {
	URI   string         `json:"uri"`
	Role  string         `json:"role,omitzero"`
	Title string         `json:"title,omitzero"`
	Rest  jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option yet
}

type attributes = map[string]jsontext.Value

// resource returns the values as a work item. Its attributes are never left
// out: Polarion rejects a body that has neither them nor relationships.
func (values Values) resource(id string) resource[attributes] {
	r := resource[attributes]{Type: "workitems", ID: id, Attributes: attributes{}, Relationships: map[string]relationship{}}
	for field, v := range values {
		if v.Related {
			r.Relationships[field] = relationship{Data: v.JSON}
		} else {
			r.Attributes[field] = v.JSON
		}
	}
	return r
}

func valuesOf(r resource[attributes]) Values {
	values := make(Values, len(r.Attributes))
	for field, v := range r.Attributes {
		values[field] = Value{JSON: v}
	}
	for field, related := range r.Relationships {
		if len(related.ids()) > 0 && !isList(field) {
			values[field] = Value{JSON: related.Data, Related: true}
		}
	}
	return values
}
