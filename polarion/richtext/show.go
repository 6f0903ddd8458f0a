package richtext

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// markdown returns the Markdown for the blocks in b.
func (b *block) markdown() string {
	var out strings.Builder
	alternate := false // two lists in a row are one list unless their markers differ
	for i, child := range b.children {
		if i > 0 {
			previous := b.children[i-1]
			alternate = previous.kind == child.kind && !alternate
			out.WriteByte('\n')
			if b.kind != "li" || previous.kind != paragraphBlock || !child.interruptsParagraph() {
				out.WriteByte('\n')
			}
		}
		out.WriteString(child.show(alternate))
	}
	return out.String()
}

// interruptsParagraph reports whether b is a list that needs no empty line before it.
func (b *block) interruptsParagraph() bool {
	return b.kind == "ul" || b.kind == "ol" && b.start == 1
}

func (b *block) show(alternate bool) string {
	switch b.kind {
	case paragraphBlock, atomBlock:
		lines := make([]string, len(b.lines))
		for i, l := range b.lines {
			lines[i] = l.markdown()
		}
		return strings.Join(lines, "\n")
	case "blockquote":
		return indent(b.markdown(), "> ", "> ")
	case "ul", "ol":
		return b.showList(alternate)
	case "table":
		return b.showTable()
	case "pre":
		fence := strings.Repeat("`", max(3, longestBackticks(b.code)+1))
		return fence + "\n" + b.code + "\n" + fence
	case "hr":
		return "___" // dashes could be taken for list markers
	}
	text := b.lines[0].inline()
	if before, ok := strings.CutSuffix(text, "#"); ok {
		text = before + `\#`
	}
	return strings.TrimSpace(strings.Repeat("#", b.node.HeadingLevel()) + " " + text)
}

func (b *block) showList(alternate bool) string {
	bullet, dot := "- ", ". "
	if alternate {
		bullet, dot = "+ ", ") "
	}
	items := make([]string, len(b.children))
	for i, item := range b.children {
		marker := bullet
		if b.kind == "ol" {
			marker = strconv.Itoa(min(b.start+i, maxNumber)) + dot
		}
		text := cmp.Or(item.markdown(), "&nbsp;") // a bare marker can end the list around it
		items[i] = indent(text, marker, strings.Repeat(" ", len(marker)))
	}
	return strings.Join(items, "\n")
}

func (b *block) showTable() string {
	columns := len(b.children[0].children)
	var rows []string
	if b.children[0].kind != headerBlock {
		rows = append(rows, strings.Repeat("| ", columns)+"|")
	}
	for _, row := range b.children {
		cells := make([]string, columns)
		for i, cell := range row.children {
			cells[i] = strings.ReplaceAll(cell.lines[0].inline(), "|", `\|`)
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
	}
	return strings.Join(slices.Insert(rows, 1, strings.Repeat("|---", columns)+"|"), "\n")
}

// indent puts first before the first line of text, and rest before the others.
func indent(text, first, rest string) string {
	lines := strings.Split(text, "\n")
	prefix := first
	for i, l := range lines {
		if l == "" {
			prefix = strings.TrimRight(prefix, " ")
		}
		lines[i], prefix = prefix+l, rest
	}
	return strings.Join(lines, "\n")
}
