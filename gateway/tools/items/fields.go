package items

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
)

// given holds the values that an agent gave, by field. Their shapes are the project's to define.
type given map[string]jsontext.Value

const someFields = `{"type": "object", "maxProperties": 100, "propertyNames": {"maxLength": 200},
	"description": "Values by field id; describe_type says what each field takes. null clears one."}`

func (g given) names() []string { return slices.Sorted(maps.Keys(g)) }

// keptByPolarion fields cannot be written, or are not the writer's to set. Its metadata does not say which.
var keptByPolarion = slices.Concat(incidental, []string{"type", "resolvedOn", documentField})

// ownTool names the tool for each field that has one.
var ownTool = map[string]string{
	hyperlinksField: "add_hyperlink", linksField: "link_work_items", stepsField: "set_test_steps", documentField: "move_to_document",
	approvalsField: "request_review", "comments": "comment", alm.FieldScreens: "add_image or set_images",
}

// forms says how the value of each kind of field is written. Other kinds cannot be set.
var forms = map[polarion.Kind]string{
	polarion.KindString: "one line of text", polarion.KindText: "plain text", polarion.KindRichText: "Markdown",
	polarion.KindInteger: "a whole number", polarion.KindFloat: "a number", polarion.KindCurrency: "a number", polarion.KindBoolean: "true or false",
	polarion.KindDate: "a date such as 2031-12-24", polarion.KindTime: "a time such as 17:30:00", polarion.KindDateTime: "a time such as 2031-12-24T17:30:00Z",
	polarion.KindDuration: "a duration such as 2d 4h", polarion.KindEnumeration: "an option's id", polarion.KindRelationship: "a user's id",
}

func isWritable(f polarion.Field) bool {
	switch {
	case forms[f.Kind] == "" || ownTool[f.ID] != "" || slices.Contains(keptByPolarion, f.ID):
		return false
	case f.Kind == polarion.KindRelationship:
		return slices.Equal(f.Targets, []string{"users"})
	default:
		return !f.Multi || f.Kind == polarion.KindEnumeration
	}
}

func formOf(f polarion.Field) string {
	if f.Multi {
		return "a list, each " + forms[f.Kind]
	}
	return forms[f.Kind]
}

// settable returns those of a type's fields that the agent could set.
func (c *call) settable(ctx context.Context, itemType string, fields []polarion.Field) []polarion.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f polarion.Field) bool {
		target := c.about(input.Create, &polarion.Item{Type: itemType})
		target.Fields = []string{f.ID}
		return !isWritable(f) || c.refusal(ctx, target) != ""
	})
}

// A form is a type's fields, to be filled in.
type form struct {
	itemType string
	fields   []polarion.Field
	options  func(field string) future[[]polarion.Option]
	old      polarion.Values
}

// A setting is a field and its new value.
type setting struct {
	polarion.Field
	value polarion.Value
}

type settings []setting

// fill checks what an agent gave against a form.
func (c *call) fill(ctx context.Context, f form, values given) (all settings, _ error) {
	for _, name := range values.names() {
		i := slices.IndexFunc(f.fields, func(field polarion.Field) bool { return field.ID == name })
		switch {
		case ownTool[name] != "":
			return nil, mistaken("%s is not set as a field; use %s", name, ownTool[name])
		case i < 0 || !isWritable(f.fields[i]):
			allowed := each(c.settable(ctx, f.itemType, f.fields), func(field polarion.Field) string { return field.ID })
			return nil, notOneOf("a field that you can set on a "+f.itemType, name, allowed)
		case f.fields[i].Kind == polarion.KindEnumeration:
			f.options(name)
		}
		all = append(all, setting{Field: f.fields[i]})
	}
	for i, s := range all {
		var err error
		if all[i].value, err = c.convert(f, s.Field, polarion.Value{JSON: values[s.ID]}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (all settings) ids() []string { return each(all, func(s setting) string { return s.ID }) }

func (all settings) values() polarion.Values {
	values := polarion.Values{}
	for _, s := range all {
		values[s.ID] = s.value
	}
	return values
}

func (all settings) changes(target string, old polarion.Values) []wire.Change {
	return each(all, func(s setting) wire.Change {
		if s.Kind == polarion.KindRichText {
			return textChange(target, s.ID, htmlIn(old[s.ID]), htmlIn(s.value))
		}
		return wire.Change{Target: target, Field: s.ID, Old: show(s.ID, old[s.ID]), New: show(s.ID, s.value)}
	})
}

// textChange leaves out comments' anchors, so that a comment on a text does not make a held edit of it stale.
func textChange(target, field, old, html string) wire.Change {
	old, html = richtext.WithoutCommentAnchors(old), richtext.WithoutCommentAnchors(html)
	return wire.Change{Target: target, Field: field, Old: richtext.Markdown(old), New: richtext.Markdown(html), OldExact: old, NewExact: html}
}

// keptIn fails unless an item has the values.
func (all settings) keptIn(it *polarion.Item) error {
	for _, s := range all {
		if got := it.Values[s.ID]; gist(s.Kind, got) != gist(s.Kind, s.value) {
			return notKept("%s of %s has another value; read the item to see it", s.ID, it.ID)
		}
	}
	return nil
}
