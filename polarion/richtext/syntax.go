package richtext

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

var referenceSyntax = regexp.MustCompile(`^(!?)\[\[(` + referencePattern + `)\]\]`)

// atomParser reads [[PU-3]] and {{keep:3f2a hint}}.
type atomParser struct{}

func (atomParser) Trigger() []byte { return []byte("[{!") }

func (atomParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	r := renderingOf(pc)
	line, _ := block.PeekLine()
	if r.err != nil {
		return nil
	}
	if rest, ok := bytes.CutPrefix(line, []byte(placeholderOpen)); ok {
		inner, _, closed := bytes.Cut(rest, []byte(placeholderClose))
		if !closed {
			r.fail(fmt.Errorf("the placeholder %.20q is not closed: end it with }} on the same line", line))
			return nil
		}
		block.Advance(len(placeholderOpen) + len(inner) + len(placeholderClose))
		name, hint, _ := strings.Cut(string(inner), " ")
		return r.place(r.atoms.kept(name, hint))
	}
	match := referenceSyntax.FindSubmatch(line)
	if match == nil {
		return nil
	}
	if len(match[1]) > 0 { // the end of a sentence, not the start of an image
		block.Advance(1)
		return literal("!")
	}
	block.Advance(len(match[0]))
	return r.place(r.atoms.reference(string(match[2])))
}

func (r *rendering) place(a *atom, err error) ast.Node {
	if err != nil {
		r.fail(err)
		return literal("")
	}
	return marker(a)
}

// delimiters departs from CommonMark's emphasis where that misreads technical
// or East Asian text.
type delimiters struct{ parser.InlineParser }

func (p delimiters) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, _ := block.PeekLine()
	d, ok := p.InlineParser.Parse(parent, block, pc).(*parser.Delimiter)
	if !ok {
		return nil
	}
	after, _ := utf8.DecodeRune(line[d.Length:])
	switch {
	case d.Char == '~' && d.Length == 1: // 5~10 or 20~30
		d.CanOpen, d.CanClose = false, false
	case inWord(before) && inWord(after): // 2*3*4 is not 234
		d.CanOpen = false
	case d.Char != '_' && (isUnspaced(before) || isUnspaced(after)): // **注意：**这是
		d.CanOpen, d.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
	}
	return d
}
