// Package livedoc reads and edits the body of a Polarion document, its
// homePageContent.
//
// Polarion takes only a whole body, and saves bad markup without complaint. So
// every edit here is a splice that leaves all other bytes alone, and every block
// that it adds has a unique id: one block without breaks the parts endpoint.
package livedoc

import (
	"slices"
	"strings"

	"remit/polarion/richtext"
	"remit/polarion/richtext/markup"
)

// A Body is the content of a document. It is not safe for concurrent use.
type Body struct {
	// Parts are the top-level nodes. Change them only through the methods.
	Parts []Part

	gaps []string // the white space and stray tags before each part, and after the last
	ids  idSet
}

// Parse splits html into parts. It accepts anything, and String gives the same
// bytes back.
func Parse(html string) *Body {
	b := &Body{ids: idSet{count: map[string]int{}}}
	runs, gaps := split(html)
	b.gaps = gaps
	for _, r := range runs {
		b.Parts = append(b.Parts, r.part())
		b.ids.add(r...)
	}
	return b
}

// String returns the HTML of the body.
func (b *Body) String() string {
	return b.join(func(p Part) string { return p.HTML })
}

// Content returns the HTML without comment anchors, and without paragraphs that
// hold nothing else. Commenting on a document does not change it.
func (b *Body) Content() string {
	return richtext.WithoutCommentAnchors(b.join(func(p Part) string {
		if n := p.paragraph(); n != nil && strings.TrimSpace(richtext.WithoutCommentAnchors(n.Inner())) == "" {
			return ""
		}
		return p.HTML
	}))
}

func (b *Body) join(html func(Part) string) string {
	var out strings.Builder
	for i, p := range b.Parts {
		out.WriteString(b.gaps[i])
		out.WriteString(html(p))
	}
	out.WriteString(b.gaps[len(b.Parts)])
	return out.String()
}

// Index returns the index of the part with an ID, or -1.
func (b *Body) Index(partID string) int {
	if partID == "" {
		return -1
	}
	return slices.IndexFunc(b.Parts, func(p Part) bool { return p.ID == partID })
}

// ChapterEnd returns the index of the next heading of any level after the given
// one, or len(b.Parts). What is inserted there is in this chapter, and not in a
// sub-chapter.
func (b *Body) ChapterEnd(heading int) int {
	end := heading + 1
	for end < len(b.Parts) && b.Parts[end].Kind != Heading {
		end++
	}
	return end
}

// IsEmptyChapter reports whether only blank paragraphs follow a heading before
// the next one of the same or a higher level.
func (b *Body) IsEmptyChapter(heading int) bool {
	for _, p := range b.Parts[heading+1:] {
		if p.Kind == Heading && p.Level <= b.Parts[heading].Level {
			break
		}
		if !p.isBlank() {
			return false
		}
	}
	return true
}

// A run is the nodes of one part: a block, or the inline content between blocks.
type run []*markup.Node

// split returns the runs in html, and the gaps before each and after the last.
func split(html string) (runs []run, gaps []string) {
	nodes := markup.Parse(html)
	for {
		start := slices.IndexFunc(nodes, isContent)
		if start < 0 {
			return runs, append(gaps, markup.Raw(nodes...))
		}
		end := start + 1
		for i := end; i < len(nodes) && !nodes[start].IsBlock() && !nodes[i].IsBlock(); i++ {
			if isContent(nodes[i]) {
				end = i + 1
			}
		}
		runs, gaps = append(runs, nodes[start:end]), append(gaps, markup.Raw(nodes[:start]...))
		nodes = nodes[end:]
	}
}

func isContent(n *markup.Node) bool {
	return n.Kind != markup.Stray && n.Kind != markup.Comment && strings.TrimSpace(n.Raw) != ""
}
