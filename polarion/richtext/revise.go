package richtext

import (
	"bytes"
	"encoding/hex"
	"fmt"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// revise deals with the nodes in parent that must not be rendered as they are.
func (r *rendering) revise(parent ast.Node, depth int) {
	if depth > 2*maxDepth {
		r.fail(errTooDeep)
		return
	}
	for n := parent.FirstChild(); n != nil; {
		next := n.NextSibling()
		r.revise(n, depth+1)
		switch n := n.(type) {
		case *ast.Image:
			r.reviseImage(n)
		case *ast.Link:
			reviseLink(n, "[")
		case *ast.AutoLink:
			if insideLink(n) || n.AutoLinkType == ast.AutoLinkURL && safeURL(string(n.URL(r.source))) == "" {
				parent.ReplaceChild(parent, n, literal("<"+string(n.Label(r.source))+">"))
			}
		case *east.TableCell:
			r.reviseCell(n)
		}
		n = next
	}
}

func (r *rendering) reviseImage(image *ast.Image) {
	parent := image.Parent()
	if a := r.atoms[imageKey(destination(image.Destination))]; a != nil {
		parent.ReplaceChild(parent, image, marker(a))
		return
	}
	link := ast.NewLink()
	link.Destination, link.Title = image.Destination, image.Title
	for image.HasChildren() {
		link.AppendChild(link, image.FirstChild())
	}
	parent.ReplaceChild(parent, image, link)
	reviseLink(link, "![")
}

// reviseLink spells out a link that is not allowed, starting with open. A title
// becomes text too: as a tooltip, it would be written without being shown.
func reviseLink(link *ast.Link, open string) {
	parent, target := link.Parent(), destination(link.Destination)
	if len(link.Title) > 0 {
		parent.InsertAfter(parent, link, literal(" ("+destination(link.Title)+")"))
	}
	if safeURL(target) != "" && !insideLink(link) {
		if !link.HasChildren() {
			link.AppendChild(link, literal(target))
		}
		return
	}
	parent.InsertBefore(parent, link, literal(open))
	for link.HasChildren() {
		parent.InsertBefore(parent, link, link.FirstChild())
	}
	parent.ReplaceChild(parent, link, literal("]("+target+")"))
}

// insideLink reports whether a link at n would hide the address of another.
func insideLink(n ast.Node) bool {
	parent := n.Parent()
	return parent != nil && (parent.Kind() == ast.KindLink || parent.Kind() == ast.KindImage || insideLink(parent))
}

func destination(source []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(source))))
}

// reviseCell refuses the cells beyond the header's, which GFM would drop, and
// unescapes the pipes in code. Goldmark's way to do that takes quadratic time.
func (r *rendering) reviseCell(cell *east.TableCell) {
	if cell.NextSibling() == nil && cell.Lines().Len() > 0 {
		rest, _, _ := bytes.Cut(r.source[cell.Lines().At(0).Stop:], []byte("\n"))
		if extra := bytes.Trim(rest, "| \t"); len(extra) > 0 {
			r.fail(fmt.Errorf(`a table row has more cells than its header, from %.40q on: add a column, or write a | inside a cell as \|`, extra))
		}
	}
	_ = ast.Walk(cell, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if t, ok := n.(*ast.Text); ok && entering && n.Parent().Kind() == ast.KindCodeSpan {
			code := bytes.ReplaceAll(t.Segment.Value(r.source), []byte(`\|`), []byte("|"))
			r.source = append(append(r.source, '\n'), code...)
			t.Segment = text.NewSegment(len(r.source)-len(code), len(r.source))
		}
		return ast.WalkContinue, nil
	})
}

// literal returns a node that shows s as it is.
func literal(s string) ast.Node {
	n := ast.NewString([]byte(s))
	n.SetRaw(true)
	return n
}

func marker(a *atom) ast.Node {
	n := ast.NewString([]byte(`<` + atomTag + ` key="` + hex.EncodeToString([]byte(a.key)) + `"/>`))
	n.SetCode(true) // written without escaping
	return n
}
