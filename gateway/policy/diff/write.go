package diff

import (
	"io"
	"regexp"
	"strings"

	"remit/gateway/plain"
)

// WriteText writes the report for a terminal. Nothing that a rule or an
// argument says reaches it as a control character.
func (r *Report) WriteText(w io.Writer) error {
	_, err := io.WriteString(w, strings.Join(layOut(r, plainText), ""))
	return err
}

// WriteMarkdown writes the report as GitHub's Markdown. Whatever comes from a
// rule, a roster or an argument is set as code, where it can neither mark up,
// link nor mention.
func (r *Report) WriteMarkdown(w io.Writer) error {
	_, err := io.WriteString(w, strings.Join(layOut(r, markdown), ""))
	return err
}

const shortened = "\n**The rest does not fit here.** Run `remit policy diff` for the whole report.\n"

// Markdown returns as much of the Markdown form as fits in limit bytes. It ends
// between two items, since a cut inside code would turn the code into markup.
func (r *Report) Markdown(limit int) string {
	var out strings.Builder
	for _, block := range layOut(r, markdown) {
		if out.Len()+len(block)+len(shortened) > limit {
			return out.String() + shortened
		}
		out.WriteString(block)
	}
	return out.String()
}

// A style is how one format sets the parts of a report.
type style struct {
	heading      func(ours string) string
	code         func(theirs string) string
	listing      func(theirs string) string
	item, detail string // what such a line starts with
}

var plainText = style{
	heading: func(s string) string { return "\n" + s + "\n" },
	code:    plain.Line,
	listing: printableLines,
	item:    "  ",
	detail:  "      ",
}

var markdown = style{
	heading: func(s string) string { return "\n### " + s + "\n\n" },
	code: func(s string) string {
		fence := fenceFor(s, 1)
		if s = plain.Line(s); s == "" || strings.Trim(s, "` ") != s {
			s = " " + s + " "
		}
		return fence + s + fence
	},
	listing: func(s string) string {
		fence := fenceFor(s, 3)
		return fence + "diff\n" + printableLines(s) + fence + "\n"
	},
	item:   "- ",
	detail: "  - ",
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns more backticks than s has in a row.
func fenceFor(s string, least int) string {
	for _, run := range backticks.FindAllString(s, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func printableLines(s string) string {
	if s == "" {
		return ""
	}
	return plain.Text(strings.TrimSuffix(s, "\n")) + "\n"
}
