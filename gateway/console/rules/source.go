package rules

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/wire"
)

type sourceQuery struct{ Revision, File string }

type sourcePage struct {
	heading

	File, Text   string
	Rules, Tests []string // the bundle's files
}

func openFile(v *frame.Visit) (e *ops.PolicyEdition, q sourceQuery, err error) {
	if q, err = frame.Query[sourceQuery](v); err != nil {
		return nil, q, err
	}
	if e, err = v.PolicyEdition(v.Context(), cmp.Or(q.Revision, wire.Active)); err != nil {
		return nil, q, err
	}
	if _, ok := e.Files[q.File]; !ok && q.File != "" {
		return nil, q, frame.Fail(http.StatusNotFound, "Bundle %.12s has no file %.200q.", e.ID, q.File)
	}
	return e, q, nil
}

func source(v *frame.Visit) (*sourcePage, error) {
	e, q, err := openFile(v)
	if err != nil {
		return nil, err
	}
	p := &sourcePage{}
	for _, name := range e.Files.Paths() {
		if strings.HasSuffix(name, "_test.rego") || check.IsCases(name) {
			p.Tests = append(p.Tests, name)
		} else {
			p.Rules = append(p.Rules, name)
		}
	}
	p.File = cmp.Or(q.File, firstFile(e.Files))
	p.Text = string(e.Files[p.File])
	p.heading, err = headingOf(v, e, q.Revision)
	return p, err
}

// firstFile prefers a site's own rules, which are what its people come to read.
func firstFile(files policy.Files) string {
	paths := files.Paths()
	for _, start := range []string{policy.SiteFolder, "main.rego"} {
		if i := slices.IndexFunc(paths, func(p string) bool { return strings.HasPrefix(p, start) }); i >= 0 {
			return paths[i]
		}
	}
	return paths[0] // a bundle defines its decision somewhere
}

func download(v *frame.Visit) (frame.File, error) {
	e, q, err := openFile(v)
	if err != nil {
		return frame.File{}, err
	}
	name := cmp.Or(q.File, firstFile(e.Files))
	return frame.File{Name: path.Base(name), Type: "text/plain; charset=utf-8", Write: func(w io.Writer) error {
		_, err := w.Write(e.Files[name])
		return err
	}}, nil
}

// sourceAt returns the address of a line in a bundle, or with 0 of its file.
func sourceAt(revision, file string, line int) string {
	address := frame.Address("/policy/source", "revision", short(revision), "file", file)
	if line == 0 {
		return address
	}
	return fmt.Sprintf("%s#L%d", address, line)
}

func short(revision string) string { return revision[:min(len(revision), 12)] }

// listing shows the lines of a file from first on, each with a link to itself in the source.
// Those of a whole file are what such links lead to. One line may be marked.
func listing(revision, file, text string, first, marked int, whole bool) template.HTML {
	var b strings.Builder
	address := template.HTMLEscapeString(sourceAt(revision, file, 0))
	b.WriteString(`<pre class="code listing" tabindex="0">`)
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		n, id, class := first+i, "", ""
		if whole {
			id, address = fmt.Sprintf(` id="L%d"`, n), ""
		}
		if n == marked {
			class = "marked"
		} else if strings.HasPrefix(strings.TrimSpace(line), "#") {
			class = "comment"
		}
		fmt.Fprintf(&b, `<span%s class="%s"><a href="%s#L%d" data-line="%[4]d" aria-label="Line %[4]d" tabindex="-1"></a>%s</span>`,
			id, class, address, n, frame.Escape(strings.TrimSuffix(line, "\r")))
	}
	return template.HTML(b.String() + `</pre>`)
}

// How much of one file, or of its differences, a page shows.
const (
	maxShownBytes = 128 << 10
	maxShownLines = 3000
)

type clipped struct {
	Text string
	Cut  bool
}

func clip(text string) clipped {
	shown, lines := 0, 0
	for line := range strings.Lines(text) {
		if lines++; lines > maxShownLines || shown+len(line) > maxShownBytes {
			return clipped{text[:shown], true}
		}
		shown += len(line)
	}
	return clipped{text, false}
}
