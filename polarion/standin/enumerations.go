package standin

import (
	"cmp"
	"slices"
)

// An enumeration never changes: a PATCH puts another in its place.
type enumeration struct {
	Context string   `json:"enumContext"`
	Name    string   `json:"enumName"`
	Target  string   `json:"targetType"`
	Options []option `json:"options"`
}

type option struct {
	ID                string     `json:"id"`
	Name              string     `json:"name,omitempty"`
	Color             string     `json:"color,omitempty"`
	Description       string     `json:"description,omitempty"`
	Hidden            bool       `json:"hidden,omitzero"`
	Default           bool       `json:"default,omitzero"`
	Parent            bool       `json:"parent,omitzero"`
	OppositeName      string     `json:"oppositeName,omitempty"`
	ColumnWidth       string     `json:"columnWidth,omitempty"`
	IconURL           string     `json:"iconURL,omitempty"`
	CreateDefect      bool       `json:"createDefect,omitzero"`
	TemplateWorkItem  string     `json:"templateWorkItem,omitempty"`
	MinValue          float64    `json:"minValue,omitzero"`
	RequiresSignature bool       `json:"requiresSignatureForTestCaseExecution,omitzero"`
	Terminal          bool       `json:"terminal,omitzero"`
	Limited           bool       `json:"limited,omitzero"`
	LinkRules         []linkRule `json:"linkRules,omitempty"`
}

type linkRule struct {
	From     []string `json:"fromTypes,omitempty"`
	To       []string `json:"toTypes,omitempty"`
	SameType bool     `json:"sameType,omitzero"`
}

func (e *enumeration) key() string { return e.Context + "/" + e.Name + "/" + e.Target }

func (p *project) enumeration(key string) *enumeration {
	return cmp.Or(p.Enumerations[key], globalEnumerations[key])
}

// options returns the choices of an enumerated type for one type of item or
// document, falling back on those for every type.
func (p *project) options(t fieldType, target string) []option {
	prefix := cmp.Or(t.EnumContext, anyType) + "/" + t.EnumName + "/"
	if e := cmp.Or(p.enumeration(prefix+target), p.enumeration(prefix+anyType)); e != nil {
		return e.Options
	}
	return nil
}

// optionWith returns the zero option if none passes test.
func optionWith(options []option, test func(option) bool) option {
	if i := slices.IndexFunc(options, test); i >= 0 {
		return options[i]
	}
	return option{}
}

func (p *project) linkRole(id string) option {
	return optionWith(p.options(enum(anyType, "workitem-link-role"), anyType), func(o option) bool { return o.ID == id })
}

// shown hides link rules as 2512, whose OpenAPI document does not have them.
func (c *call) shown(options []option) []option {
	if c.opts.Version >= v2606 {
		return options
	}
	options = slices.Clone(options)
	for i := range options {
		options[i].LinkRules = nil
	}
	return options
}

// A projectEnumeration looks the same whether it is inherited or not.
type projectEnumeration struct {
	project string
	*enumeration
}

func (e projectEnumeration) identity() ref { return ref{"enumerations", e.project + "/" + e.key()} }

func (e projectEnumeration) view(c *call) view {
	return view{
		attributes: attributes{"enumContext": e.Context, "enumName": e.Name, "targetType": e.Target, "options": c.shown(e.Options)},
		links:      links{Self: c.address("projects", e.project, "enumerations", e.Context, e.Name, e.Target)},
	}
}

func (c *call) enumerationKey() string {
	return c.param("context") + "/" + c.param("name") + "/" + c.param("target")
}

func (c *call) listEnumerations() (response, error) {
	var own []projectEnumeration
	for _, e := range inKeyOrder(c.project.Enumerations) {
		own = append(own, projectEnumeration{c.project.ID, e})
	}
	return list(c, own)
}

func (c *call) getEnumeration() (response, error) {
	e := c.project.enumeration(c.enumerationKey())
	if e == nil {
		return response{}, notFound("Enumeration", c.enumerationKey())
	}
	return c.one(projectEnumeration{c.project.ID, e})
}

func (c *call) createEnumerations() (response, error) {
	return createEach(c, "enumerations", func(in envelope, e enumeration) (projectEnumeration, error) {
		e.Context, e.Target = cmp.Or(e.Context, anyType), cmp.Or(e.Target, anyType)
		made := projectEnumeration{c.project.ID, &e}
		switch {
		case e.Name == "":
			return made, in.missing("enumName")
		case c.project.Enumerations[e.key()] != nil:
			return made, conflict(in.at, made.identity(), "The enumeration '%s' already exists.", e.key())
		}
		return made, c.storeEnumeration(in, e)
	})
}

// patchEnumeration replaces every option, and cannot see an inherited enumeration.
func (c *call) patchEnumeration() (response, error) {
	old := c.project.Enumerations[c.enumerationKey()]
	if old == nil {
		return response{}, notFound("Project enumeration", c.enumerationKey())
	}
	type change struct {
		Options []option `json:"options"`
	}
	return patchOne(c, projectEnumeration{c.project.ID, old}, func(in envelope, attrs change) error {
		return c.storeEnumeration(in, enumeration{old.Context, old.Name, old.Target, attrs.Options})
	})
}

func (c *call) storeEnumeration(in envelope, e enumeration) error {
	seen := map[string]bool{"": true}
	for _, o := range e.Options {
		if seen[o.ID] {
			return badBody(in.attribute("options"), "The option id '%s' is empty or repeated.", o.ID)
		}
		seen[o.ID] = true
	}
	put(c, c.project.Enumerations, e.key(), &e)
	return nil
}
