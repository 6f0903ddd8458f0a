package livedoc

import (
	"errors"

	"remit/polarion/richtext"
	"remit/polarion/richtext/markup"
)

var errHeading = errors.New("text in a document cannot hold a heading (a line that starts with #, or is underlined with --- or ===): " +
	"add a chapter with the tool's own arguments, or use **bold** text")

// Prose is richtext.Edit for text in a document. It refuses a new or changed
// heading, which Polarion would turn into a work item.
func Prose(old, markdown string) (string, error) {
	edited, err := richtext.Edit(old, markdown)
	if err != nil {
		return "", err
	}
	before := headings(old)
	for heading, count := range headings(edited) {
		if count > before[heading] {
			return "", errHeading
		}
	}
	return edited, nil
}

// headings counts the headings in src by their HTML.
func headings(src string) map[string]int {
	count := map[string]int{}
	depth := 0 // only the outermost are counted, to stay linear
	for n, entering := range markup.Walk(markup.Parse(src)...) {
		switch {
		case n.HeadingLevel() == 0:
		case entering:
			if depth++; depth == 1 {
				count[n.Closed()]++
			}
		default:
			depth--
		}
	}
	return count
}
