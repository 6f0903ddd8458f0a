package richtext

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	maxMarkdown = 2 << 20     // bytes; Polarion takes no larger request
	maxLines    = 100_000     // of Markdown, each of which takes about 2 KB to convert
	maxGrowth   = 16 << 20    // bytes of HTML that one edit can add
	maxURL      = 2048        // bytes; a longer address stays text
	maxDepth    = 32          // elements; stored HTML that is deeper becomes a placeholder
	maxCells    = 100_000     // in all tables, where short rows are padded to their header
	maxNumber   = 999_999_999 // of a list item, as in CommonMark
	maxWork     = 1e9         // see meter
)

var (
	errTooLong  = fmt.Errorf("the text would grow by more than %d MiB: split it up, and make fewer copies of placeholders", maxGrowth>>20)
	errTooDeep  = errors.New("the Markdown is nested too deeply: use fewer levels of lists, quotes and emphasis")
	errTooDense = errors.New("the Markdown has very long paragraphs with too many of the characters * _ ~ ` [ ] <: split them with empty lines, or use a fenced code block")
)

func checkSource(markdown string) error {
	switch {
	case len(markdown) > maxMarkdown:
		return fmt.Errorf("the Markdown has %d bytes, and the limit is %d: split it up", len(markdown), maxMarkdown)
	case !utf8.ValidString(markdown):
		return errors.New("the Markdown is not valid UTF-8")
	case strings.Count(markdown, "\n") > maxLines:
		return fmt.Errorf("the Markdown has more than %d lines: split it up", maxLines)
	case countCells(markdown) > maxCells:
		return fmt.Errorf("the tables have more than %d cells: split them up", maxCells)
	}
	return checkCharacters(markdown)
}

func checkCharacters(s string) error {
	i := strings.IndexFunc(s, forbidden)
	if i < 0 {
		return nil
	}
	r, _ := utf8.DecodeRuneInString(s[i:])
	return fmt.Errorf("the text has the control character %U, which Polarion cannot store, at %.20q: remove it", r, s[i:])
}

// countCells returns at least the number of cells in the tables of markdown.
func countCells(markdown string) int {
	var cells, columns int
	for line := range strings.Lines(markdown) {
		if strings.Trim(line, " \t\n") == "" {
			columns = 0
		} else if strings.Trim(line, "|-:> \t\n") == "" {
			columns = max(columns, strings.Count(line, "|")+1)
		}
		cells += columns
	}
	return cells
}

// meter bounds the time of inline parsing, in which each delimiter can cause a
// search of its whole paragraph. It charges that much, and parses nothing
// until maxWork is spent; from then on it skips everything.
type meter struct{}

func (meter) Trigger() []byte { return []byte("*_~`[]<!") }

func (meter) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	r, lines := renderingOf(pc), parent.Lines()
	if r.work += lines.At(lines.Len()-1).Stop - lines.At(0).Start; r.work <= maxWork {
		return nil
	}
	r.fail(errTooDense)
	block.AdvanceLine()
	return literal("")
}

// shallow keeps a kind of block from nesting without end.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > 2*maxDepth {
		renderingOf(pc).fail(errTooDeep)
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}
