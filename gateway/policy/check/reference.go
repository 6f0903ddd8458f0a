package check

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"remit/gateway/input"
)

const referenceIntro = `# Policy input

Rules read the facts of one call as ` + "`input`" + `. Fields are only ever added, and a path that is not listed here does not
compile. A field marked *optional* is missing where it does not apply, and all below it with it. To restrict, name the
safe case and negate it, so that a missing fact restricts too.

This page is generated from the input's schema.
`

// InputReference writes a Markdown page that describes every field of the input.
func InputReference(w io.Writer) error {
	page := bytes.NewBufferString(referenceIntro)
	writeObject(page, "input", inputSchema())
	_, err := page.WriteTo(w)
	return err
}

// writeObject writes a table of an object's fields, and then of the objects among them.
func writeObject(page *bytes.Buffer, path string, object *input.Schema) {
	names := slices.Sorted(maps.Keys(object.Properties))
	fmt.Fprintf(page, "\n## `%s`\n\n| Field | Type | Meaning |\n|---|---|---|\n", path)
	for _, name := range names {
		s := object.Properties[name]
		kind := typeOf(s)
		if !slices.Contains(object.Required, name) {
			kind += ", *optional*"
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", name, kind, cell(s.Description))
	}
	for _, name := range names {
		s, inner := alternatives(object.Properties[name])[0], path+"."+name
		for s.Items != nil {
			s, inner = s.Items, inner+"[_]"
		}
		if s.Properties != nil {
			writeObject(page, inner, s)
		}
	}
}

func typeOf(s *input.Schema) string {
	switch {
	case len(s.Enum) > 0:
		return "one of `" + strings.Join(s.Enum, "`, `") + "`"
	case len(s.AnyOf) > 0:
		return typeOf(s.AnyOf[0]) + " or null"
	case s.Items != nil:
		return "list of " + typeOf(s.Items) + "s"
	}
	return s.Type
}
