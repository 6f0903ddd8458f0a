package standin

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// anyType stands for "none" in an id: no context, or every type.
const anyType = "~"

// A field is the definition of a built-in or a custom field.
type field struct {
	ID           string    `json:"id"`
	Name         string    `json:"name,omitempty"`
	Description  string    `json:"description,omitempty"`
	Required     bool      `json:"required,omitzero"` // as on the real server, only for show
	DefaultValue string    `json:"defaultValue,omitempty"`
	DependsOn    string    `json:"dependsOn,omitempty"`
	Type         fieldType `json:"type"`
	Parameters   []struct {
		Key   string `json:"key,omitempty"`
		Name  string `json:"name,omitempty"`
		Title string `json:"title,omitempty"`
	} `json:"parameters,omitempty"`

	builtIn  bool
	readOnly bool
}

type fieldType struct {
	Kind          string     `json:"kind"`
	EnumName      string     `json:"enumName,omitempty"`
	EnumContext   string     `json:"enumContext,omitempty"`
	ItemType      *fieldType `json:"itemType,omitempty"`
	StructureName string     `json:"structureName,omitempty"`
	Multi         bool       `json:"multi,omitzero"`
	Targets       []string   `json:"targetResourceTypes,omitempty"`
}

// element returns the type of a list's elements, or else t itself.
func (t fieldType) element() fieldType {
	if t.ItemType != nil {
		return *t.ItemType
	}
	return t
}

func (t fieldType) valid() bool {
	switch t.Kind {
	case "enumeration":
		return t.EnumName != ""
	case "list":
		return t.ItemType != nil && t.ItemType.valid()
	case "relationship":
		return len(t.Targets) > 0
	}
	return slices.Contains([]string{
		"string", "text", htmlText, "integer", "float", "currency", "time", "date", "date-time",
		"duration", "boolean", "code", "structure",
	}, t.Kind)
}

var integer = regexp.MustCompile(`^-?\d+$`)

// accepts checks a value's JSON type, which is all that the real server
// checks. The zero fieldType is that of a key that no field has.
func (t fieldType) accepts(v value) bool {
	if v.raw.Kind() == 'n' {
		return t.Kind != "boolean"
	}
	switch t.Kind {
	case "":
		return v.raw.Kind() != '{'
	case "text", htmlText, "code":
		text, ok := as[struct {
			Type  string  `json:"type"`
			Value *string `json:"value"`
		}](v)
		return ok && text.Value != nil && (text.Type == htmlText || text.Type == plainText)
	case "integer":
		return integer.Match(v.raw)
	case "float":
		return is[float64](v)
	case "currency":
		return is[float64](v) || is[string](v)
	case "boolean":
		return is[bool](v)
	case "date":
		return v.parses(time.DateOnly)
	case "time":
		return v.parses(time.TimeOnly)
	case "date-time":
		return v.parses(time.RFC3339)
	case "structure":
		return is[table](v)
	case "list":
		elements, ok := as[[]value](v)
		return ok && !slices.ContainsFunc(elements, func(e value) bool { return !t.ItemType.acceptsElement(e) })
	case "relationship":
		return false
	}
	return is[string](v)
}

func (t fieldType) acceptsElement(v value) bool {
	if t.StructureName == hyperlinkStructure {
		link, _ := as[hyperlink](v)
		return link.URI != ""
	}
	return v.raw.Kind() != 'n' && t.accepts(v)
}

// A schema is the fields of one type of item, document or test run, in layers.
type schema [3][]field

func (p *project) schema(resource, typ string) schema {
	s := schema{builtInFields[resource]}
	if set := p.FieldSets[resource+"/"+anyType]; set != nil {
		s[1] = set.Fields
	}
	if set := p.FieldSets[resource+"/"+typ]; set != nil && typ != anyType {
		s[2] = set.Fields
	}
	return s
}

func (s schema) all() []field { return slices.Concat(s[:]...) }

// field returns the zero field for an id that the schema lacks.
func (s schema) field(id string) field {
	for _, layer := range [][]field{s[0], s[2], s[1]} {
		for i := range layer {
			if layer[i].ID == id {
				return layer[i]
			}
		}
	}
	return field{}
}

// merge returns old with the changes applied. A list replaces the whole list,
// and a key that no field has is kept like any other.
func (s schema) merge(in envelope, old, changes values) (values, error) {
	merged := maps.Clone(old)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		f, v := s.field(name), changes[name]
		switch {
		case f.readOnly:
			return nil, in.readOnly(name)
		case !f.Type.accepts(v):
			return nil, badBody(in.attribute(name), "Unexpected token for the field '%s' (at %s)", name, in.attribute(name))
		case v.empty():
			delete(merged, name)
		default:
			merged[name] = f.normalise(v)
		}
	}
	return merged, nil
}

var decimal = regexp.MustCompile(`^-?\d{1,9}(\.\d+)?$`)

func (f field) normalise(v value) value {
	switch {
	case f.Type.Kind == "date-time":
		t, _ := time.Parse(time.RFC3339, v.String())
		return stringValue(timestamp(t))
	case !f.builtIn || f.ID != "priority":
		return v
	case !decimal.MatchString(v.String()):
		return stringValue(defaultPriority)
	}
	number, _ := strconv.ParseFloat(v.String(), 64)
	priority := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(priority, ".") {
		priority += ".0"
	}
	return stringValue(priority)
}
