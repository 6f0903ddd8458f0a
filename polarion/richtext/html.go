package richtext

import (
	"cmp"
	"html"
	"net/url"
	"regexp"
	"strings"

	"remit/polarion/richtext/markup"
)

const commentAnchorPrefix = "polarion-comment:"

// References returns the ids of the items of its own project that src refers
// to, in order and without repeats.
func References(src string) []string {
	var ids []string
	seen := map[string]bool{}
	for n := range markup.All(markup.Parse(src)...) {
		if id := referenceTarget(n); id != "" && n.Attr("data-scope") == "" && !seen[id] {
			seen[id] = true
			ids = append(ids, id)
		}
	}
	return ids
}

// referenceTarget returns "PU-3" or "OTHER/X-1" if n is an item reference.
func referenceTarget(n *markup.Node) string {
	if n.Attr("data-type") != "workItem" || !strings.Contains(n.Attr("class"), "polarion-rte-link") {
		return ""
	}
	if scope := n.Attr("data-scope"); scope != "" {
		return scope + "/" + n.Attr("data-item-id")
	}
	return n.Attr("data-item-id")
}

// Text returns the words of src, with its references, image sources and
// formulas, and with white space normalised. It stays the same when Polarion
// reformats the markup.
func Text(src string) string { return plain(markup.Parse(src), false) }

// plain returns the text of nodes. For a hint, it also tells cells, rows and
// items apart, and says where links lead.
func plain(nodes []*markup.Node, forHint bool) string {
	var b strings.Builder
	var closed string // the tag of the element that ended last, unless another has begun since
	for n, entering := range markup.Walk(nodes...) {
		if n.IsBlock() || n.Tag == "br" {
			b.WriteByte(' ')
		}
		switch {
		case n.Kind == markup.Text && entering:
			b.WriteString(html.UnescapeString(n.Raw))
		case n.Kind != markup.Element:
		case entering:
			if forHint && hintSeparators[closed] != "" {
				b.WriteString(hintSeparators[n.Tag])
			}
			if s := attributeText(n); s != "" {
				b.WriteString(" " + s + " ")
			}
			closed = ""
		default:
			if href := n.Attr("href"); forHint && href != "" {
				b.WriteString(" " + href + " ")
			}
			closed = n.Tag
		}
	}
	return collapse(b.String())
}

// attributeText returns the content that n holds in its attributes.
func attributeText(n *markup.Node) string {
	if target := referenceTarget(n); target != "" {
		return strings.TrimSpace("[[" + target + "]] " + n.Attr("data-custom-label"))
	}
	if n.Tag == "img" {
		return cmp.Or(n.Attr("data-source"), decodeSource(n.Attr("src")))
	}
	return cmp.Or(n.Attr("data-source"), n.Attr("data-custom-label"), n.Attr("data-item-id"), n.Attr("data-item-name"))
}

var lineBreaks = strings.NewReplacer("\r\n", "<br/>", "\r", "<br/>", "\n", "<br/>")

// FromPlain returns a text/plain value as HTML.
func FromPlain(text string) string { return lineBreaks.Replace(html.EscapeString(printable(text))) }

// Image returns the tag that shows an attachment. The src is "workitemimg:" or
// "attachment:" and the attachment's id, not yet encoded.
func Image(src, title string) string {
	tag := `<img src="` + encodeSource(src) + `"`
	if title != "" {
		tag += ` title="` + html.EscapeString(printable(title)) + `"`
	}
	return tag + ` style="max-width: 650px;"/>`
}

// KeepImage returns the tag for an attached image that src shows, or "" if it
// shows none with that source, encoded or not. Unless the image is given another
// title, the tag keeps its bytes.
func KeepImage(src, source, title string) string {
	if !attachmentScheme.MatchString(source) {
		return ""
	}
	for n := range markup.All(markup.Parse(src)...) {
		switch shown := decodeSource(n.Attr("src")); {
		case n.Tag != "img", shown != source && shown != decodeSource(source):
		case title == "", title == collapse(n.Attr("alt")), title == collapse(n.Attr("title")):
			return n.Raw
		default:
			return Image(shown, title)
		}
	}
	return ""
}

var attachmentScheme = regexp.MustCompile(`^(workitemimg|attachment):`)

func encodeSource(src string) string {
	scheme := attachmentScheme.FindString(src)
	return scheme + strings.ReplaceAll(url.QueryEscape(src[len(scheme):]), "+", "%20")
}

func decodeSource(src string) string {
	if decoded, err := url.PathUnescape(src); err == nil {
		return decoded
	}
	return src
}
