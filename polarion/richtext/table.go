package richtext

import (
	"cmp"
	"slices"

	"remit/polarion/richtext/markup"
)

// table returns nil unless n is a plain grid.
func (r *reader) table(n *markup.Node) *block {
	t := &block{kind: "table"}
	if !r.rows(t, n.Children, &frame{}) || len(t.children) == 0 {
		return nil
	}
	first := t.children[0]
	for _, row := range t.children {
		if len(row.children) != len(first.children) || slices.ContainsFunc(row.children, isMerged) {
			return nil
		}
	}
	switch titled := slices.ContainsFunc(first.children, hasContent); {
	case titled && !slices.ContainsFunc(first.children, func(cell *block) bool { return cell.node.Tag != "th" }):
		first.kind = headerBlock
		first.keyed()
	case !titled && r.fresh && len(t.children) > 1:
		t.children = t.children[1:] // Markdown has no table without a header, so an empty one stands for none
	}
	return t.keyed()
}

// rows adds the rows among nodes to t, and reports whether that was all they held.
func (r *reader) rows(t *block, nodes []*markup.Node, in *frame) bool {
	for _, n := range nodes {
		switch {
		case isFiller(n):
			r.pass(t, n, in)
		case n.Tag == "tr":
			row := r.members("tr", n.Children, func(cell *markup.Node) *block { return r.oneLine(cellBlock, cell) }, "td", "th")
			if row == nil {
				return false
			}
			t.add(row, n, in)
		case n.Tag != "thead" && n.Tag != "tbody" && n.Tag != "tfoot", !r.rows(t, n.Children, in.enter(n)):
			return false
		}
	}
	return true
}

func isMerged(cell *block) bool {
	return cmp.Or(cell.node.Attr("colspan"), "1") != "1" || cmp.Or(cell.node.Attr("rowspan"), "1") != "1"
}

func hasContent(cell *block) bool { return cell.lines[0].key != "" }

const (
	tableStyle  = "width: 100%;max-width: 1280px;margin-left: 0px;margin-right: auto;border: 1px solid #CCCCCC;empty-cells: show;border-collapse: collapse;"
	cellStyle   = "vertical-align: top;border: 1px solid #CCCCCC;padding: 5px;"
	headerStyle = "font-weight: bold;background-color: #F0F0F0;"
)

// applyHouseStyle gives sanitised HTML the tags that Polarion's editor would
// have written. Polarion has no style sheet for a bare table.
func applyHouseStyle(nodes []*markup.Node) {
	for n := range markup.All(nodes...) {
		align := "text-align: " + cmp.Or(n.Attr("align"), "left") + ";"
		switch n.Tag {
		case "table":
			n.Start = `<table class="polarion-Document-table" style="` + tableStyle + `">`
		case "th":
			n.Start = `<th style="` + headerStyle + align + cellStyle + `">`
		case "td":
			n.Start = `<td style="` + align + cellStyle + `">`
		case "del":
			n.Start, n.End = `<span style="text-decoration: line-through;">`, "</span>"
		}
	}
}
