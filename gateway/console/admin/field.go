package admin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/roster"
)

// A field is one value of an entry, as text, and the way to put other text in its place.
type field struct {
	Name        string // its path in the entry, as the roster's checks give it
	Label, Hint string
	Control     control
	Options     []option
	Values      []string // one, except for boxes
	Blank       string   // what it means to leave it so
	Required    bool
	Literal     bool // code, not prose

	set func(values []string) error
}

type control string

const (
	inputControl  control = "input"
	areaControl   control = "area"
	selectControl control = "select"
	boxesControl  control = "boxes"
)

type option struct{ Value, Label, Note string }

func (f field) Value() string          { return strings.Join(f.Values, ", ") }
func (f field) Has(value string) bool  { return slices.Contains(f.Values, value) }
func (f field) hint(s string) field    { f.Hint = s; return f }
func (f field) blank(s string) field   { f.Blank = s; return f }
func (f field) required() field        { f.Required = true; return f }
func (f field) literal() field         { f.Literal = true; return f }
func (f field) as(other control) field { f.Control = other; return f }

// Shown returns the value for someone who only reads it.
func (f field) Shown() string {
	if i := slices.IndexFunc(f.Options, func(o option) bool { return o.Value == f.Value() }); i >= 0 && f.Control == selectControl {
		return f.Options[i].Label
	}
	return f.Value()
}

// then has keep run after the field is set. That is how a copy of an optional part gets back into the entry.
func (f field) then(keep func()) field {
	set := f.set
	f.set = func(values []string) error { defer keep(); return set(values) }
	return f
}

// read sets the field if a form gives it other text than it shows. So whatever the text
// cannot express, such as an argument with a line break, stays unless it is edited.
func (f field) read(sent url.Values) error {
	values, given := sent[f.Name]
	if f.Control == boxesControl {
		return f.set(values)
	}
	shown := f.tidy(f.Value())
	typed := shown
	if given {
		typed = f.tidy(values[0])
	}
	switch {
	case typed == "" && f.Required:
		return frame.Invalid(f.Name, "this is required")
	case typed == shown:
		return nil
	}
	if err := f.set([]string{typed}); err != nil {
		return frame.Invalid(f.Name, "%v", err)
	}
	return nil
}

// tidy takes out what a browser changes of text by itself.
func (f field) tidy(s string) string {
	end := "\n"
	if f.Control != areaControl {
		end = ""
	}
	return strings.TrimSpace(strings.NewReplacer("\r\n", end, "\r", end, "\n", end, "\x00", "\uFFFD").Replace(s))
}

func parsed[T any](name, label, shown string, p *T, parse func(string) (T, error)) field {
	return field{Name: name, Label: label, Control: inputControl, Values: []string{shown}, set: func(values []string) (err error) {
		*p, err = parse(values[0])
		return err
	}}
}

func text[S ~string](name, label string, p *S) field {
	return parsed(name, label, string(*p), p, func(s string) (S, error) { return S(s), nil })
}

// number shows 0, which the roster takes for the default, as a blank.
func number(name, label string, p *int) field {
	return parsed(name, label, strings.TrimPrefix(strconv.Itoa(*p), "0"), p, func(s string) (int, error) {
		n, err := strconv.Atoi(cmp.Or(s, "0"))
		if err != nil || n < 0 {
			return 0, errors.New("give a whole number, in digits alone")
		}
		return n, nil
	})
}

// price is an amount, which is nil if it is blank.
func price(name, label string, p **roster.USD) field {
	var shown string
	if *p != nil {
		shown = (*p).String()
	}
	return parsed(name, label, shown, p, func(s string) (*roster.USD, error) {
		if s == "" {
			return nil, nil
		}
		amount, err := roster.ParseUSD(s)
		return &amount, err
	})
}

func split[S ~string](s, separator string) (items []S) {
	for item := range strings.SplitSeq(s, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, S(item))
		}
	}
	return items
}

func join[S ~string](items []S, separator string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = string(item)
	}
	return strings.Join(parts, separator)
}

func list[S ~string](name, label string, p *[]S) field {
	return parsed(name, label, join(*p, ", "), p, func(s string) ([]S, error) { return split[S](s, ","), nil })
}

// listOrNone is a list for which a blank means the default, and so an empty one needs a word.
func listOrNone[S ~string](name, label string, p *[]S) field {
	const none = "none"
	shown := join(*p, ", ")
	if *p != nil && len(*p) == 0 {
		shown = none
	}
	return parsed(name, label, shown, p, func(s string) ([]S, error) {
		if strings.EqualFold(s, none) {
			return []S{}, nil
		}
		return split[S](s, ","), nil
	})
}

func lines(name, label string, p *[]string) field {
	parse := func(s string) ([]string, error) { return split[string](s, "\n"), nil }
	return parsed(name, label, join(*p, "\n"), p, parse).as(areaControl).literal()
}

func pairs(name, label string, p *map[string]string) field {
	var shown []string
	for _, key := range slices.Sorted(maps.Keys(*p)) {
		shown = append(shown, key+"="+(*p)[key])
	}
	return parsed(name, label, join(shown, "\n"), p, func(s string) (map[string]string, error) {
		m := map[string]string{}
		for i, line := range split[string](s, "\n") {
			key, value, found := strings.Cut(line, "=")
			if !found {
				return nil, fmt.Errorf("line %d is not of the form name=value", i+1)
			}
			m[strings.TrimSpace(key)] = value
		}
		return m, nil
	}).as(areaControl).literal()
}

// including adds options for the values that have none, so that a form cannot lose them.
func including(options []option, values ...string) []option {
	for _, value := range values {
		if !slices.ContainsFunc(options, func(o option) bool { return o.Value == value }) {
			options = append(slices.Clip(options), option{Value: value, Label: value})
		}
	}
	return options
}

func choice(name, label string, p *string, options ...option) field {
	f := text(name, label, p).as(selectControl)
	f.Options = including(options, *p)
	return f
}

// boxes keeps the order of what stays ticked, since that of an agent's skills is that of its instructions.
func boxes(name, label string, p *[]string, options ...option) field {
	return field{Name: name, Label: label, Control: boxesControl, Values: *p, Options: including(options, *p...), set: func(ticked []string) error {
		*p = slices.DeleteFunc(*p, func(value string) bool { return !slices.Contains(ticked, value) })
		for _, value := range ticked {
			if !slices.Contains(*p, value) {
				*p = append(*p, value)
			}
		}
		return nil
	}}
}

// orZero returns a copy of what p points to.
func orZero[T any](p *T) T { return *cmp.Or(p, new(T)) }
