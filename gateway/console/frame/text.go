package frame

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/plain"
)

// reveal marks each character of some HTML that would not show, or would reorder the text.
func reveal(escaped string) template.HTML {
	if plain.Text(escaped) == escaped {
		return template.HTML(escaped)
	}
	var b strings.Builder
	for _, r := range escaped {
		if plain.Text(string(r)) == string(r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `<span class="unseen">U+%04X</span>`, r)
		}
	}
	return template.HTML(b.String())
}

// Escape returns s as HTML, with every invisible character made visible.
func Escape(s string) template.HTML { return reveal(template.HTMLEscapeString(s)) }

// Line shows s within other text, whose direction it cannot change.
func Line(s string) template.HTML { return markup(`<bdi>%s</bdi>`, Escape(s)) }

// Text shows s with its lines and spaces.
func Text(s string) template.HTML { return markup(`<bdi class="text">%s</bdi>`, Escape(s)) }

// JSON shows raw JSON indented, with its members, numbers and escapes as they are.
func JSON(raw []byte) template.HTML {
	value := jsontext.Value(raw).Clone()
	_ = value.Indent(jsontext.WithIndent("  ")) // what is not JSON is shown as it is
	return markup(`<pre class="block" tabindex="0"><code>%s</code></pre>`, Escape(string(value)))
}

// Code shows a source with numbered lines, whose ids are L1, L2 and so on, and marks one of them.
func Code(source string, marked int) template.HTML {
	var b strings.Builder
	for i, line := range strings.Split(strings.TrimSuffix(source, "\n"), "\n") {
		class := ""
		if i+1 == marked {
			class = "marked"
		}
		b.WriteString(string(markup(`<span id="L%s" data-line="%[1]s" class="%s">%s</span>`, strconv.Itoa(i+1), class, Escape(line))))
	}
	return template.HTML(`<pre class="code" tabindex="0">` + b.String() + `</pre>`)
}

// Diff shows the lines in which two texts differ.
func Diff(before, after string) template.HTML {
	_, hunks, _ := strings.Cut(udiff.Unified("before", "after", before, after), "+++ after\n")
	return Patch(hunks)
}

// Patch shows a unified diff.
func Patch(unified string) template.HTML {
	var b strings.Builder
	for line := range strings.Lines(unified) {
		format := `<span>%s</span>`
		switch line[0] {
		case '+':
			format = `<ins>%s</ins>`
		case '-':
			format = `<del>%s</del>`
		case '@', '\\':
			format = `<span class="hunk">%s</span>`
		}
		b.WriteString(string(markup(format, Escape(strings.TrimSuffix(line, "\n")))))
	}
	return template.HTML(`<pre class="diff" tabindex="0">` + b.String() + `</pre>`)
}
