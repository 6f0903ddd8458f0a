// Package richtext translates between Polarion's HTML and the Markdown that
// agents read and write.
//
// Markdown says less than HTML, so an edit is not a conversion but a merge. The
// old HTML and the rendered Markdown are both read into the same model: blocks,
// which hold lines, which hold pieces. Whatever reads the same in both is written
// from the old bytes; only the rest comes from the agent, and has been sanitised.
// What Markdown cannot say at all is an atom: the agent sees a name for it, and
// may keep, move or drop it, but not make one.
package richtext

// Markdown returns compact Markdown for html. An item reference shows as
// [[PU-3]] or [[OTHER/X-1]], an attached image as ![title](workitemimg:1-a.png),
// and anything that Markdown cannot say as a placeholder that is named after its
// bytes, such as {{keep:3f2a formula: E=mc^2}}.
func Markdown(html string) string {
	root, _ := readStored(html)
	return root.markdown()
}

// HTML returns sanitised HTML for markdown that replaces nothing.
func HTML(markdown string) (string, error) { return Edit("", markdown) }

// Edit returns the HTML for markdown, written by an agent that was shown
// Markdown(old). What the agent left alone keeps its bytes, and if it changed
// nothing the result is old.
//
// Raw HTML in markdown becomes visible text, as do links other than http, https
// and mailto. An image that is not in old becomes a link or text. An error is
// always about markdown, and is worded for the agent.
func Edit(old, markdown string) (string, error) {
	before, atoms := readStored(old)
	if markdown == before.markdown() {
		return old, nil
	}
	after, err := readMarkdown(markdown, atoms)
	if err != nil {
		return "", err
	}
	if after.key == before.key {
		return old, nil
	}
	m := merger{dropped: map[string][]string{}}
	merged := m.block(before, after)
	w := newWriter(m.dropped, len(old)+maxGrowth)
	if w.children(merged); w.err != nil {
		return "", w.err
	}
	return string(w.out), nil
}
