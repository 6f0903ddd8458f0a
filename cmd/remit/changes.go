package main

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"remit/gateway/plain"
	"remit/gateway/wire"
)

// printChanges prints old and new values. Every line of one is labelled, so
// that no text of an agent's can pass for a heading or for the other value.
func printChanges(p *printer, heading string, changes []wire.Change) {
	if len(changes) > 0 {
		p.line("%s:", heading)
	}
	for _, c := range changes {
		before, after, remark := c.Old, c.New, ""
		switch {
		case c.Pinned:
			remark = " (the call runs only if this is still so)"
		case c.Context && before == "":
			continue
		case c.Context:
			remark = " (as it reads now; the call does not change it)"
		case before == after && c.OldExact != c.NewExact:
			before, after, remark = c.OldExact, c.NewExact, " (only the markup differs, so these are the exact values)"
		case before == after && len(c.Images) == 0:
			remark = " (stays as it is)"
		}
		p.line("  %s, %s%s", c.Target, c.Field, remark)
		p.block(compare(before, after))
		for _, handle := range c.Images {
			p.line("    adds the image %s", handle)
		}
	}
}

const (
	oldLine  = "old | "
	newLine  = "new | "
	sameLine = "    | "
)

// compare labels the lines of two texts. Of long ones, it gives those that differ and their neighbours.
func compare(before, after string) string {
	const context = 3
	if before == after {
		return labelled(sameLine, before)
	}
	diff, err := udiff.ToUnifiedDiff("", "", before+"\n", udiff.Lines(before+"\n", after+"\n"), context)
	if err != nil || before == "" || after == "" {
		return labelled(oldLine, before) + labelled(newLine, after)
	}
	labels := map[udiff.OpKind]string{udiff.Delete: oldLine, udiff.Insert: newLine, udiff.Equal: sameLine}
	var text strings.Builder
	last, next := strings.Count(before, "\n")+1, 1
	skip := func(lines int) {
		if lines > 0 {
			text.WriteString("    … " + plain.Count(lines, "unchanged line") + "\n")
		}
	}
	for _, hunk := range diff.Hunks {
		skip(hunk.FromLine - next)
		next = hunk.FromLine
		for _, line := range hunk.Lines {
			if text.WriteString(labelled(labels[line.Kind], line.Content)); line.Kind != udiff.Insert {
				next++
			}
		}
	}
	skip(last - next + 1)
	return text.String()
}

func labelled(label, text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(label + strings.TrimSuffix(line, "\n") + "\n")
	}
	return lines.String()
}
