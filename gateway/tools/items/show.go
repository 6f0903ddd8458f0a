package items

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/alm"
	"remit/gateway/plain"
	"remit/polarion"
	"remit/polarion/richtext"
)

// show returns a field's value in the form in which an agent would write it.
func show(field string, v polarion.Value) string {
	if v.Related {
		return strings.Join(v.IDs(), ", ")
	}
	if text, ok := textOf(v); ok {
		if text.Type == polarion.TypePlain && field != descriptionField {
			return text.Value
		}
		return richtext.Markdown(alm.HTMLOf(text))
	}
	if text, ok := polarion.As[string](v); ok {
		return text
	}
	if names, ok := polarion.As[[]string](v); ok {
		return strings.Join(names, ", ")
	}
	var table struct {
		Columns []string        `json:"keys"`
		Rows    []polarion.Step `json:"rows"`
	}
	if json.Unmarshal(v.JSON, &table) == nil && table.Columns != nil {
		return showSteps(each(table.Rows, func(row polarion.Step) polarion.Step { return polarion.Step{Columns: table.Columns, Cells: row.Cells} }))
	}
	return string(v.JSON)
}

// summary names an item in one line.
func summary(it *polarion.Item) string { return it.ID + " " + described(it) }

func described(it *polarion.Item) string {
	return fmt.Sprintf("(%s) %s", strings.TrimSuffix(it.Type+", "+it.Status, ", "), plain.Collapse(it.Title))
}

// A sheet is text for a model. Whatever people or agents wrote is indented or
// follows a label, so that it cannot pass for the start of another entry.
type sheet struct{ strings.Builder }

func (s *sheet) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// entry adds a labelled text, unless that is empty.
func (s *sheet) entry(label, text string) {
	if strings.Contains(text, "\n") {
		s.block(label, text)
	} else if text != "" {
		s.line("%s: %s", label, text)
	}
}

// block is entry with the text below its label.
func (s *sheet) block(label, text string) {
	if text != "" {
		s.line("%s:\n%s", label, indent(text))
	}
}

func (s *sheet) text() string { return strings.TrimSpace(s.String()) }

func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			b.WriteString("  ")
		}
		b.WriteString(line)
	}
	return b.String()
}

// showComments returns the latest comments, and says how many came before.
func showComments(comments []polarion.Comment, latest int) string {
	var s sheet
	if earlier := len(comments) - latest; earlier > 0 {
		s.line("(%d earlier; ask for more with comments)", earlier)
		comments = comments[earlier:]
	}
	for _, c := range comments {
		label := fmt.Sprintf("%s, %s", c.Author, c.Created.UTC().Format(time.RFC3339))
		if c.Resolved {
			label += ", resolved"
		}
		s.entry(label, strings.TrimSpace(c.Title+"\n"+richtext.Markdown(alm.HTMLOf(c.Text))))
	}
	return s.text()
}

const (
	defaultComments = 5
	howManyComments = `{"type": "integer", "minimum": 1, "maximum": 1000, "description": "How many of the latest comments to show; 5 by default."}`
)
