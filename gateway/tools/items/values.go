package items

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/alm"
	"remit/gateway/plain"
	"remit/polarion"
	"remit/polarion/richtext"
)

// convert turns a value that an agent gave into the one that Polarion is sent.
func (c *call) convert(f form, field polarion.Field, v polarion.Value) (polarion.Value, error) {
	text, isText := polarion.As[string](v) // null counts as ""
	switch kind := field.Kind; {
	case isText && text == "" && field.ID != titleField:
		if anchors := richtext.WithCommentAnchors(htmlIn(f.old[field.ID]), ""); anchors != "" {
			return polarion.ValueOf(polarion.HTML(anchors)), nil
		}
		return cleared(field), nil
	case kind == polarion.KindEnumeration, kind == polarion.KindRelationship:
		if names, ok := polarion.As[[]string](v); ok && field.Multi {
			return c.convertNames(f, field, names)
		} else if isText && !field.Multi {
			return c.convertNames(f, field, []string{text})
		}
	case kind == polarion.KindRichText && isText:
		html, err := c.edit(field.ID, htmlIn(f.old[field.ID]), text)
		return polarion.ValueOf(polarion.HTML(html)), err
	case kind == polarion.KindText && isText:
		return polarion.ValueOf(polarion.Text{Type: polarion.TypePlain, Value: text}), checkText(field.ID, text)
	case kind == polarion.KindString && isText:
		return v, checkLine(field.ID, text)
	case fits(kind, v):
		return v, nil
	}
	return v, mistaken("%s takes %s, not %.60s", field.ID, formOf(field), v.JSON)
}

func cleared(field polarion.Field) polarion.Value {
	switch field.Kind {
	case polarion.KindBoolean: // which Polarion will not take null for
		return polarion.ValueOf(false)
	case polarion.KindRelationship:
		return polarion.UsersValue(field.Multi)
	default:
		return polarion.Value{JSON: jsontext.Value("null")}
	}
}

func (c *call) convertNames(f form, field polarion.Field, names []string) (polarion.Value, error) {
	if err := checkDistinct(names); err != nil {
		return polarion.Value{}, err
	}
	if field.Kind == polarion.KindRelationship {
		c.users = append(c.users, names...)
		return polarion.UsersValue(field.Multi, names...), nil
	}
	options, err := f.options(field.ID)()
	for _, name := range names {
		if err == nil {
			_, err = choose("an option of "+field.ID, name, options)
		}
	}
	if field.Multi {
		return polarion.ValueOf(names), err
	}
	return polarion.ValueOf(names[0]), err
}

var (
	layouts  = map[polarion.Kind]string{polarion.KindDate: time.DateOnly, polarion.KindTime: time.TimeOnly, polarion.KindDateTime: time.RFC3339}
	duration = regexp.MustCompile(`^(\d+d|(\d+d )?(\d+|(\d+ )?\d+/\d+)h)$`)
)

// fits reports whether a value is of a kind that is sent as it was given.
func fits(kind polarion.Kind, v polarion.Value) (ok bool) {
	switch kind {
	case polarion.KindInteger:
		_, err := strconv.ParseInt(string(v.JSON), 10, 32) // Java's int
		return err == nil
	case polarion.KindFloat, polarion.KindCurrency:
		_, ok = polarion.As[float64](v)
	case polarion.KindBoolean:
		_, ok = polarion.As[bool](v)
	case polarion.KindDuration:
		ok = duration.MatchString(v.String())
	default:
		_, err := time.Parse(layouts[kind], v.String())
		ok = err == nil && v.String() != ""
	}
	return ok
}

// gist returns what stays of a value when Polarion normalises it.
func gist(kind polarion.Kind, v polarion.Value) string {
	if text, ok := textOf(v); ok {
		return richtext.Text(alm.HTMLOf(text))
	}
	if moment, err := time.Parse(time.RFC3339, v.String()); err == nil && kind == polarion.KindDateTime {
		return strconv.FormatInt(moment.Unix(), 10)
	}
	if number, ok := polarion.As[float64](v); ok && v.JSON.Kind() == '0' {
		return strconv.FormatFloat(number, 'g', -1, 32) // Java's float
	}
	switch shown := show("", v); kind {
	case polarion.KindBoolean:
		return strconv.FormatBool(shown == "true")
	case polarion.KindDuration: // the length of a day is the server's
		return strconv.FormatBool(shown != "")
	case polarion.KindEnumeration, polarion.KindRelationship:
		return list(distinct(strings.Split(shown, ", ")))
	default:
		return plain.Collapse(shown)
	}
}
