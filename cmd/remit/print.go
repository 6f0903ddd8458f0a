package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"remit/gateway/plain"
)

// printer is how commands print. Much of what it is given comes from agents and
// servers, so none of it reaches the terminal as a control character.
type printer struct {
	out, notes io.Writer
	asJSON     bool
	err        error // of the first write that failed
}

func (p *printer) write(text string) {
	_, err := io.WriteString(p.out, text)
	p.check(err)
}

// check notes a failure to print, with which the command then ends.
func (p *printer) check(err error) { p.err = cmp.Or(p.err, err) }

// line prints one line, whatever its arguments hold.
func (p *printer) line(format string, args ...any) {
	p.write(plain.Line(fmt.Sprintf(format, args...)) + "\n")
}

// block prints text of several lines, indented.
func (p *printer) block(text string) {
	for line := range strings.Lines(plain.Text(text)) {
		p.write("    " + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// note prints a line that is not part of the result.
func (p *printer) note(format string, args ...any) {
	fmt.Fprintln(p.notes, plain.Line(fmt.Sprintf(format, args...)))
}

var readableJSON = json.JoinOptions(jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// show prints value as JSON if that was asked for, and otherwise calls asText.
func (p *printer) show(value any, asText func()) error {
	if !p.asJSON {
		asText()
		return nil
	}
	data, err := json.Marshal(value, readableJSON)
	p.write(plain.JSON(string(data)) + "\n")
	return err
}

// document prints JSON under a heading.
func (p *printer) document(heading string, value jsontext.Value) {
	if text, err := jsontext.AppendFormat(nil, value, readableJSON); err == nil {
		p.line("%s:", heading)
		p.block(plain.JSON(string(text)))
	}
}

// copyJSON prints lines of JSON. A file or a pipe gets the very bytes, which
// digests may cover; a terminal gets escapes for what it would act on or hide.
func (p *printer) copyJSON(from io.Reader) error {
	if f, ok := p.out.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		_, err := io.Copy(p.out, from)
		return err
	}
	for lines := bufio.NewReader(from); p.err == nil; {
		line, err := lines.ReadString('\n')
		if p.write(plain.JSON(line)); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// table prints the result of a request for a list. Headings are separated by spaces.
func table[T any](p *printer, rows []T, err error, headings string, cells func(T) []string) error {
	if err != nil {
		return err
	}
	return p.show(rows, func() {
		if len(rows) == 0 {
			p.note("There are none.")
			return
		}
		lines := [][]string{strings.Fields(headings)}
		for _, row := range rows {
			lines = append(lines, cells(row))
		}
		p.columns(lines)
	})
}

// fields prints names and values in two columns, leaving out the empty values.
func (p *printer) fields(namesAndValues ...string) {
	var lines [][]string
	for i := 0; i < len(namesAndValues); i += 2 {
		if namesAndValues[i+1] != "" {
			lines = append(lines, []string{namesAndValues[i] + ":", namesAndValues[i+1]})
		}
	}
	p.columns(lines)
}

func (p *printer) columns(lines [][]string) {
	w := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		for i, cell := range cells {
			cells[i] = cmp.Or(plain.Line(cell), "-")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	p.check(w.Flush())
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04:05Z")
}

func join(words []string) string { return strings.Join(words, ", ") }

// short cuts a digest to the length that people compare.
func short(digest string) string { return digest[:min(len(digest), 12)] }

// brief shortens text for a table.
func brief(text string) string { return plain.Shorten(text, 60) }

// via names a person or agent, and whoever else made its token.
func via(actor, issuer string) string {
	if issuer == "" {
		return actor
	}
	return fmt.Sprintf("%s (token from %s)", actor, issuer)
}
