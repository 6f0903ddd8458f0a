package richtext

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"html"
	"regexp"
	"strings"

	"remit/polarion/richtext/markup"
)

const (
	placeholderOpen  = "{{keep:"
	placeholderClose = "}}"
	referencePattern = `(?:[\w.-]{1,100}/)?\w[\w.-]{0,100}-\d{1,20}`
)

var validTarget = regexp.MustCompile(`^` + referencePattern + `$`)

// An atom is markup that an agent can name but not look into: an item
// reference, an attached image, or whatever stands behind a placeholder.
type atom struct {
	key      string // the same for all atoms that the Markdown cannot tell apart
	markdown string
	raw      string
	hint     string // of a placeholder
	block    bool   // it cannot be inside a paragraph
	unique   bool   // it holds an id, so it cannot be copied
}

func (a *atom) piece(in *frame) piece { return piece{kind: atomPiece, raw: a.raw, in: in, atom: a} }

// An atomSet holds the atoms of one stored text by key.
type atomSet map[string]*atom

func referenceKey(target string) string { return "[[" + target + "]]" }
func imageKey(src string) string        { return "![](" + decodeSource(src) + ")" }
func placeholderKey(name string) string { return placeholderOpen + name + placeholderClose }

// namedAtom returns n as a reference or an attached image, or nil if it is neither.
func namedAtom(n *markup.Node) *atom {
	if target := referenceTarget(n); validTarget.MatchString(target) && !hasLabel(n) {
		return &atom{key: referenceKey(target), markdown: referenceKey(target), raw: n.Closed()}
	}
	src := n.Attr("src")
	if n.Tag != "img" || !attachmentScheme.MatchString(src) || isFormula(n) {
		return nil
	}
	title := escape(printable(collapse(cmp.Or(n.Attr("alt"), n.Attr("title")))), true)
	return &atom{key: imageKey(src), markdown: "![" + title + "](" + encodeSource(decodeSource(src)) + ")", raw: n.Raw}
}

// hasLabel reports whether a reference says more than its id.
func hasLabel(n *markup.Node) bool {
	inner := strings.TrimSpace(n.Inner())
	return n.Attr("data-custom-label") != "" || inner != "" && inner != n.Attr("data-item-id")
}

func isFormula(n *markup.Node) bool { return strings.Contains(n.Attr("class"), "polarion-rte-formula") }

// placeholder adds the atom that stands for raw. Its name is the shortest
// prefix of a hash that no different markup in the set has taken.
func (s atomSet) placeholder(raw, hint string) *atom {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(raw)))
	name := sum[:4]
	for s[placeholderKey(name)] != nil && s[placeholderKey(name)].raw != raw {
		name = sum[:len(name)+1]
	}
	key := placeholderKey(name)
	if s[key] == nil {
		hint = fitHint(hint)
		s[key] = &atom{key: key, raw: raw, hint: hint, markdown: placeholderOpen + name + " " + hint + placeholderClose}
		for n := range markup.All(markup.Parse(raw)...) {
			s[key].block = s[key].block || n.IsBlock()
			s[key].unique = s[key].unique || hasID(n)
		}
	}
	return s[key]
}

// hasID reports whether n has an id other than the one that all links share.
func hasID(n *markup.Node) bool { return n.Attr("id") != "" && n.Attr("id") != "fake" }

// fitHint makes sure that nothing in a hint ends its placeholder.
func fitHint(hint string) string {
	hint = collapse(printable(hint))
	for range 2 { // one pass leaves every second pair of a longer run
		hint = strings.ReplaceAll(hint, "}}", "} }")
	}
	if strings.HasSuffix(hint, "}") {
		return hint + " "
	}
	return hint
}

// kept returns the atom of a placeholder that an agent wrote. A hint may be cut
// short. One that is altered is refused, or the agent would believe that it had
// edited the content.
func (s atomSet) kept(name, hint string) (*atom, error) {
	key := placeholderKey(name)
	a := s[key]
	if a == nil {
		return nil, fmt.Errorf("%s is not in the text being edited: read that text again and copy its placeholders exactly, or leave this one out", key)
	}
	if !strings.HasPrefix(hintNoise.Replace(a.hint), strings.TrimRight(hintNoise.Replace(hint), ".…")) {
		return nil, fmt.Errorf("the text inside %s cannot be edited: write just %[1]s to keep it as it is, or remove it and write new content in its place", key)
	}
	return a, nil
}

var hintNoise = strings.NewReplacer(" ", "", `\`, "")

// reference returns the atom for [[target]], which is new if the text had none.
func (s atomSet) reference(target string) (*atom, error) {
	key := referenceKey(target)
	if s[key] != nil {
		return s[key], nil
	}
	if strings.Contains(target, "/") {
		return nil, fmt.Errorf("%s names a project, and a new reference can only be to an item of this one: write the id alone, as in [[PU-3]], or leave out the brackets", key)
	}
	raw := `<span class="polarion-rte-link" data-type="workItem" id="fake" data-item-id="` + html.EscapeString(target) + `" data-option-id="long"></span>`
	s[key] = &atom{key: key, markdown: key, raw: raw}
	return s[key], nil
}
