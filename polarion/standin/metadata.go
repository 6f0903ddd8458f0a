package standin

import (
	"cmp"
	"net/http"
)

type limits struct {
	DefaultPageSize     int `json:"defaultPageSize"`
	MaxPageSize         int `json:"maxPageSize"`
	BodySizeLimit       int `json:"bodySizeLimit"`
	MaxIncludedSize     int `json:"maxIncludedSize"`
	MaxRelationshipSize int `json:"maxRelationshipSize"`
}

func (c *call) getMetadata() (response, error) {
	self := links{Self: c.address("metadata")}
	return jsonResponse(http.StatusOK, payload[resource]{Links: self, Data: resource{
		ref:   ref{"metadata", "metadata"},
		Links: self,
		Attributes: attributes{
			"version":       map[string]string{v2512: "3.25.12", v2606: "3.26.6"}[c.opts.Version],
			"build":         label,
			"timezone":      "+00:00",
			"apiProperties": limits{c.opts.PageSize, c.opts.PageSize, bodyLimit, c.opts.MaxIncluded, c.opts.MaxRelationship},
		},
	}}), nil
}

func (c *call) getFieldsOfType() (response, error) {
	resource := c.query.Get("resourceType")
	if builtInFields[resource] == nil {
		return response{}, badParameter("resourceType", "Unknown resource type '%s'.", resource)
	}
	return c.describeFields(resource, c.query.Get("targetType")), nil
}

func (c *call) getFieldsOfOwner() (response, error) {
	owner, rec := c.owner()
	return c.describeFields(owner.Type, rec.kind()), nil
}

// describeFields does not say which fields are required or read-only, and
// neither does the real server.
func (c *call) describeFields(resource, typ string) response {
	type described struct {
		Label string    `json:"label"`
		Type  fieldType `json:"type"`
	}
	type description struct {
		Attributes    map[string]described `json:"attributes"`
		Relationships map[string]described `json:"relationships"`
	}
	fields := c.project.schema(resource, typ).all()
	if resource == "workitems" && typ == testCaseType {
		fields = append(fields, stepsField)
	}
	d := description{map[string]described{}, map[string]described{}}
	for _, f := range fields {
		group := d.Attributes
		if f.Type.Kind == "relationship" {
			group = d.Relationships
		}
		group[f.ID] = described{cmp.Or(f.Name, f.ID), f.Type}
	}
	return jsonResponse(http.StatusOK, payload[description]{Data: d, Links: links{Self: c.self()}})
}

func (c *call) listItemOptions() (response, error)     { return c.listOptions("workitems") }
func (c *call) listDocumentOptions() (response, error) { return c.listOptions("documents") }

// listOptions ignores the workflow, and gives the generic set for an unknown type.
func (c *call) listOptions(resource string) (response, error) {
	typ := c.query.Get("type")
	if c.item != nil || c.document != nil {
		_, rec := c.owner()
		typ = rec.kind()
	}
	t := c.project.schema(resource, typ).field(c.param("field")).Type.element()
	if t.Kind != "enumeration" {
		return response{}, notFound("Enumeration field", c.param("field"))
	}
	return listPlain(c, c.shown(c.project.options(t, typ)))
}
