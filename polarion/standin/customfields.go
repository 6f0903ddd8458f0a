package standin

import "cmp"

// A fieldSet is the custom fields of one type or, with the target "~", of all.
// It never changes: a PATCH puts another in its place.
type fieldSet struct {
	Resource string  `json:"resourceType"`
	Target   string  `json:"targetType"`
	Fields   []field `json:"fields"`
}

func (s *fieldSet) key() string { return s.Resource + "/" + s.Target }

type projectFieldSet struct {
	project string
	*fieldSet
}

func (s projectFieldSet) identity() ref { return ref{"customfields", s.project + "/" + s.key()} }

func (s projectFieldSet) view(c *call) view {
	return view{
		attributes: attributes{"resourceType": s.Resource, "targetType": s.Target, "fields": s.Fields},
		links:      links{Self: c.address("projects", s.project, "customfields", s.Resource, s.Target)},
	}
}

func (c *call) fieldSet() (projectFieldSet, error) {
	key := c.param("resource") + "/" + c.param("target")
	if set := c.project.FieldSets[key]; set != nil {
		return projectFieldSet{c.project.ID, set}, nil
	}
	return projectFieldSet{}, notFound("Custom field configuration", key)
}

func (c *call) getFieldSet() (response, error) { return c.found(c.fieldSet()) }

func (c *call) createFieldSets() (response, error) {
	return createEach(c, "customfields", func(in envelope, set fieldSet) (projectFieldSet, error) {
		set.Target = cmp.Or(set.Target, anyType)
		made := projectFieldSet{c.project.ID, &set}
		switch {
		case builtInFields[set.Resource] == nil:
			return made, badBody(in.attribute("resourceType"), "Unknown resource type '%s'.", set.Resource)
		case c.project.FieldSets[set.key()] != nil:
			return made, conflict(in.at, made.identity(), "The custom fields of '%s' already exist.", set.key())
		}
		return made, c.storeFieldSet(in, set)
	})
}

// patchFieldSet replaces every field of the set.
func (c *call) patchFieldSet() (response, error) {
	old, err := c.fieldSet()
	if err != nil {
		return response{}, err
	}
	type change struct {
		Fields []field `json:"fields"`
	}
	return patchOne(c, old, func(in envelope, attrs change) error {
		return c.storeFieldSet(in, fieldSet{old.Resource, old.Target, attrs.Fields})
	})
}

func (c *call) storeFieldSet(in envelope, set fieldSet) error {
	taken := map[string]bool{"": true}
	for _, f := range builtInFields[set.Resource] {
		taken[f.ID] = true
	}
	for _, f := range set.Fields {
		if taken[f.ID] {
			return badBody(in.attribute("fields"), "The field id '%s' is empty, repeated or reserved.", f.ID)
		}
		if !f.Type.valid() {
			return badBody(in.attribute("fields"), "The type of the field '%s' is unknown or incomplete.", f.ID)
		}
		taken[f.ID] = true
	}
	put(c, c.project.FieldSets, set.key(), &set)
	return nil
}
