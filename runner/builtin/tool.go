package builtin

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A tool is one that the gateway offers.
type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"inputSchema"`
	alias       string         // the name that the model knows
}

// What every provider takes. One tool outside it would fail each request.
var (
	goodName     = regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)
	badInName    = regexp.MustCompile(`[^\w-]`)
	goodProperty = regexp.MustCompile(`^[\w.-]{1,64}$`)
	badAtTop     = []string{"oneOf", "anyOf", "allOf", "enum", "const", "not"}
)

// alias returns a name that depends on no other tool, so that it is the same in every run.
func alias(name string) string {
	if goodName.MatchString(name) {
		return name
	}
	digest, safe := sha256.Sum256([]byte(name)), badInName.ReplaceAllString(name, "_")
	if !goodName.MatchString(safe[:min(len(safe), 1)]) {
		safe = "_" + safe
	}
	return fmt.Sprintf("%.55s_%x", safe, digest[:4])
}

// adapt makes a tool fit every provider. What its schema may not say moves to its description.
func (t *tool) adapt() {
	kept := members{{"type", jsontext.Value(`"object"`)}}
	var properties, odd, moved members
	for _, m := range membersOf(t.Schema) {
		switch {
		case m.name == "type" || m.name == "$schema":
		case m.name == "properties":
			properties = membersOf(m.value)
		case slices.Contains(badAtTop, m.name):
			moved = append(moved, m)
		default:
			kept = append(kept, m)
		}
	}
	properties = slices.DeleteFunc(properties, func(m member) bool {
		bad := !goodProperty.MatchString(m.name)
		if bad {
			odd = append(odd, m)
		}
		return bad
	})
	if odd != nil {
		moved = append(moved, member{"properties", odd.json()})
	}
	if moved != nil {
		t.Description += "\n\nThe arguments must also fit this schema: " + string(moved.json())
		kept = slices.DeleteFunc(kept, func(m member) bool { return m.name == "additionalProperties" })
	}
	t.alias, t.Schema = alias(t.Name), withItems(append(kept, member{"properties", properties.json()}).json())
}

// withItems gives each array in a schema its items, without which OpenAI rejects it.
func withItems(schema jsontext.Value) jsontext.Value {
	if schema.Kind() != '{' || !bytes.Contains(schema, []byte(`"array"`)) {
		return schema
	}
	all := membersOf(schema)
	for i, m := range all {
		switch m.name {
		case "items", "additionalProperties":
			all[i].value = withItems(m.value)
		case "properties", "$defs", "definitions":
			named := membersOf(m.value)
			for j := range named {
				named[j].value = withItems(named[j].value)
			}
			all[i].value = named.json()
		case "oneOf", "anyOf", "allOf":
			list := elements(m.value)
			for j := range list {
				list[j] = withItems(list[j])
			}
			all[i].value = array(list)
		}
	}
	if bytes.Contains(all.get("type"), []byte(`"array"`)) && all.get("items") == nil {
		all = append(all, member{"items", jsontext.Value("{}")})
	}
	return all.json()
}
