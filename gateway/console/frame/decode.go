package frame

import (
	"cmp"
	"errors"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit/gateway/roster"
)

// Query reads the address's query into Q, and has the page's <form method="get"> filled in with it.
//
// Here and in an [Action], a field is named by its form tag, its query tag, or its
// name in lower case. It may be a string, []string, bool, int, int64, roster.USD or
// time.Time (UTC), an embedded struct, or a map[string]string of the fields NAME.KEY.
// After a comma, "required" refuses a blank, and "prose" marks words that are to be
// shown to their writer if the action fails and its form is no longer on the page.
func Query[Q any](v *Visit) (q Q, err error) {
	query := v.URL.Query()
	if v.sent == nil && len(query) > 0 {
		v.sent = &sentForm{method: "get", path: v.URL.Path, values: query}
	}
	_, err = decode(query, &q)
	return q, err
}

func decode[F any](values url.Values, form *F) (prose []string, err error) {
	target := reflect.ValueOf(form).Elem()
	for _, field := range reflect.VisibleFields(target.Type()) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		tag := strings.Split(cmp.Or(field.Tag.Get("form"), field.Tag.Get("query")), ",")
		name := cmp.Or(tag[0], strings.ToLower(field.Name))
		blank := strings.TrimSpace(values.Get(name)) == ""
		if !blank && slices.Contains(tag[1:], "prose") {
			prose = append(prose, typed(values.Get(name)))
		}
		fault := set(target.FieldByIndex(field.Index), name, values)
		if blank && slices.Contains(tag[1:], "required") {
			fault = errors.New("this is required")
		}
		if fault != nil && err == nil {
			err = Invalid(name, "%v", fault)
		}
	}
	return prose, err
}

// typed undoes the line endings that a browser gives a text area.
func typed(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func set(field reflect.Value, name string, values url.Values) (err error) {
	word := strings.TrimSpace(values.Get(name))
	switch p := field.Addr().Interface().(type) {
	case *string:
		*p = typed(values.Get(name))
	case *[]string:
		for _, value := range values[name] {
			*p = append(*p, typed(value))
		}
	case *map[string]string:
		*p = map[string]string{}
		for other := range values {
			if key, ok := strings.CutPrefix(other, name+"."); ok {
				(*p)[key] = typed(values.Get(other))
			}
		}
	case *bool:
		*p = word != "" && word != "false"
	case *int, *int64:
		n, err := strconv.ParseInt(cmp.Or(word, "0"), 10, field.Type().Bits())
		if err != nil {
			return errors.New("give a whole number")
		}
		field.SetInt(n)
	case *roster.USD:
		*p, err = roster.ParseUSD(cmp.Or(word, "0"))
	case *time.Time:
		*p, err = parseTime(word)
	default:
		panic("a form cannot have a field of type " + field.Type().String())
	}
	return err
}

func parseTime(s string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.Parse(layout, s); err == nil || s == "" {
			return t, nil
		}
	}
	return time.Time{}, errors.New("give a date, such as 2030-03-04")
}
