package standin

import (
	"cmp"
	"html/template"
	"net/url"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"
)

var sanitiser = bluemonday.UGCPolicy()

func attachmentPage(owner ref, file string) string {
	project, id, _ := strings.Cut(owner.ID, "/")
	return portal(project, "attachment", id) + "&file=" + url.QueryEscape(file)
}

// safeHTML makes stored HTML fit for a page. It first turns Polarion's image
// and item references into plain ones.
func safeHTML(owner ref, markup string) template.HTML {
	var b strings.Builder
	for z := html.NewTokenizer(strings.NewReader(markup)); z.Next() != html.ErrorToken; {
		t := z.Token()
		if t.Data == "img" {
			resolveImage(owner, t.Attr)
		}
		b.WriteString(t.String())
		if id := attr(t, "data-item-id"); id != "" {
			project, _, _ := strings.Cut(owner.ID, "/")
			address := portal(cmp.Or(attr(t, "data-scope"), project), "workitem", id)
			b.WriteString(`<a href="` + html.EscapeString(address) + `">` + html.EscapeString(id) + "</a>")
		}
	}
	return template.HTML(sanitiser.Sanitize(b.String()))
}

func resolveImage(owner ref, attrs []html.Attribute) {
	for i, a := range attrs {
		scheme, name, _ := strings.Cut(a.Val, ":")
		if a.Key != "src" || scheme != "workitemimg" && scheme != "attachment" {
			continue
		}
		if unescaped, err := url.PathUnescape(name); err == nil {
			name = unescaped
		}
		attrs[i].Val = attachmentPage(owner, name)
	}
}

// A grid is a table of rich text.
type grid struct {
	Keys []string
	Rows [][]template.HTML
}

func (g *grid) add(owner ref, cells []text) {
	row := make([]template.HTML, len(cells))
	for i, cell := range cells {
		row[i] = safeHTML(owner, cell.html())
	}
	g.Rows = append(g.Rows, row)
}
