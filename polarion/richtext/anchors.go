package richtext

import (
	"strings"

	"remit/polarion/richtext/markup"
)

// WithoutCommentAnchors returns src without the empty spans that tie comments
// to places in it. Every other byte stays.
func WithoutCommentAnchors(src string) string {
	if !strings.Contains(src, commentAnchorPrefix) {
		return src
	}
	var b strings.Builder
	for n, entering := range markup.Walk(markup.Parse(src)...) {
		switch {
		case isCommentAnchor(n) && len(n.Children) == 0:
		case !entering:
			b.WriteString(n.End)
		case n.Kind == markup.Element:
			b.WriteString(n.Start)
		default:
			b.WriteString(n.Raw)
		}
	}
	return b.String()
}

func isCommentAnchor(n *markup.Node) bool {
	return n.Tag == "span" && strings.HasPrefix(n.Attr("id"), commentAnchorPrefix)
}

// WithCommentAnchors returns edited with those of old's anchors that it lacks,
// after its last words. A comment that lost its anchor would no longer show.
func WithCommentAnchors(old, edited string) string {
	var lost strings.Builder
	for n := range markup.All(markup.Parse(old)...) {
		if isCommentAnchor(n) && len(n.Children) == 0 && !strings.Contains(edited, n.Start) {
			lost.WriteString(n.Closed())
		}
	}
	if lost.Len() == 0 {
		return edited
	}
	end, offset := len(edited), 0
	for n, entering := range markup.Walk(markup.Parse(edited)...) {
		switch {
		case !entering:
			offset += len(n.End)
		case n.Kind == markup.Element:
			offset += len(n.Start)
		default:
			if offset += len(n.Raw); n.Kind == markup.Text && strings.TrimSpace(n.Raw) != "" {
				end = offset
			}
		}
	}
	return edited[:end] + lost.String() + edited[end:]
}
