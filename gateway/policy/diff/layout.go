package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/plain"
	"remit/gateway/roster"
)

// A page is a report as blocks of text, each of which is complete in itself.
type page struct {
	style
	blocks []string
}

func layOut(r *Report, s style) []string {
	p := &page{style: s}
	p.blocks = append(p.blocks, p.summary(r))
	section(p, "Widenings", r.Widenings, p.widening)
	section(p, "Widenings read from the roster, with no call judged", r.Grants, p.grant)
	section(p, "Narrowings", r.Narrowings, p.group)
	section(p, "Same effect, by other rules or on other terms", r.OtherRules, p.group)
	section(p, "What was tried", p.coverage(r.Coverage), func(line string) string { return p.lines(line) })
	section(p, "Rules", r.Rules, p.rule)
	section(p, "Data", r.Data, p.data)
	section(p, "Roster", r.Roster, p.rosterChange)
	section(p, "Text", r.Files, p.file)
	return p.blocks
}

func section[T any](p *page, title string, items []T, block func(T) string) {
	heading := p.heading(title)
	for _, item := range items {
		p.blocks, heading = append(p.blocks, heading+block(item)), ""
	}
}

func (p *page) lines(item string, details ...string) string {
	return p.item + strings.Join(append([]string{item}, details...), "\n"+p.detail) + "\n"
}

func (p *page) list(texts []string) string {
	const most = 20
	var words []string
	for _, text := range texts[:min(len(texts), most)] {
		words = append(words, p.code(text))
	}
	if len(texts) > most {
		words = append(words, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return strings.Join(words, ", ")
}

func (p *page) summary(r *Report) string {
	found := "nothing is decided differently"
	if r.Widens() || len(r.Narrowings)+len(r.OtherRules) > 0 {
		found = fmt.Sprintf("%s, %s and %s", plain.Count(len(r.Widenings)+len(r.Grants), "widening"),
			plain.Count(len(r.Narrowings), "narrowing"), plain.Count(len(r.OtherRules), "other difference"))
	}
	return fmt.Sprintf("From %s to %s: %s.\n%s\n", p.code(r.Old.String()), p.code(r.New.String()), found, r.Coverage.Caveat())
}

// Caveat says on how many calls a report rests.
func (c Coverage) Caveat() string {
	calls := 0
	for _, tried := range c.Sources {
		calls += tried.Compared
	}
	return fmt.Sprintf("That rests on %s, and is no proof about any other.", plain.Count(calls, "call"))
}

// Lines says what was tried, and what was not.
func (c Coverage) Lines() []string { return (&page{style: plainText}).coverage(c) }

func (p *page) widening(g Group) string {
	if gained := g.Gained(); gained != "" {
		return p.group(g) + p.detail + "in short: " + p.code(gained) + "\n"
	}
	return p.group(g)
}

// Calls says how many calls the group has from each source.
func (g Group) Calls() string {
	var counts []string
	for _, source := range preferred {
		if n := g.Counts[source]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d from the %s", n, source))
		}
	}
	return strings.Join(counts, ", ")
}

func (p *page) group(g Group) string {
	head := fmt.Sprintf("%s → %s: %s", g.From, g.To, cmp.Or(p.list(g.Rules), "various rules"))
	if g.Entry != "" {
		head += ", for " + p.code(g.Entry)
	}
	e := g.Example
	details := []string{
		"example: " + p.code(e.Facts.String()),
		"was: " + p.code(e.Old.String()),
		"now: " + p.code(e.New.String()),
		"calls: " + g.Calls(),
	}
	if e.Source == FromLedger || e.Source == FromTests {
		details[0] += ", shrunk from " + p.code(e.Origin)
	}
	if len(g.Tools) > 1 {
		details = append(details, "built-in tools: "+p.list(g.Tools))
	}
	if e.Implausible {
		details = append(details, "found only with inputs that the gateway does not build today")
	}
	return p.lines(head, details...)
}

func (p *page) grant(g Grant) string {
	return p.lines(fmt.Sprintf("%s: %s %s", p.code(g.Entry), g.What, p.code(g.Value)))
}

func (p *page) coverage(c Coverage) []string {
	var lines []string
	for _, t := range c.Sources {
		line := fmt.Sprintf("%s: %s compared, %d decided differently", t.Source, plain.Count(t.Compared, "call"), t.Differing)
		if t.Pruned+t.OtherVersion > 0 {
			line += fmt.Sprintf("; not compared: %d pruned, %d of another input version", t.Pruned, t.OtherVersion)
		}
		if t.NoPast > 0 {
			line += fmt.Sprintf("; %d had no record of the past that the rules read, so the gateway might decide those otherwise", t.NoPast)
		}
		lines = append(lines, line)
	}
	if len(c.Unreached) > 0 {
		lines = append(lines, "rules that decided none of these calls: "+p.list(c.Unreached))
	}
	if len(c.CutShort) > 0 {
		lines = append(lines, fmt.Sprintf("the limit of %d calls left some untried for: %s", MaxRosterCalls, p.list(c.CutShort)))
	}
	return lines
}

var pastTense = map[string]string{roster.ActionAdd: "added", roster.ActionChange: "changed", roster.ActionRemove: "removed"}

func (p *page) rule(c RuleChange) string {
	return p.lines(fmt.Sprintf("%s %s at %s", pastTense[c.Action], p.code(c.Rule), p.code(fmt.Sprintf("%s:%d", c.File, c.Line))))
}

func (p *page) data(c DataChange) string {
	var parts []string
	if len(c.Removed) > 0 {
		parts = append(parts, "loses "+p.list(c.Removed))
	}
	if len(c.Added) > 0 {
		parts = append(parts, "gains "+p.list(c.Added))
	}
	return p.lines(p.code(c.Path) + " " + strings.Join(parts, " and "))
}

func (p *page) rosterChange(c roster.Change) string {
	words := slices.DeleteFunc([]string{c.Kind, c.ID, c.Field}, func(word string) bool { return word == "" })
	line := pastTense[c.Action] + " " + p.code(strings.Join(words, " "))
	switch {
	case c.Action == roster.ActionChange:
		line += ": " + p.code(cmp.Or(c.Old, "unset")) + " → " + p.code(cmp.Or(c.New, "unset"))
	case c.Old+c.New != "":
		line += ": " + p.code(c.Old+c.New)
	}
	return p.lines(line)
}

func (p *page) file(c FileChange) string {
	return p.listing(cmp.Or(c.Diff, pastTense[c.Action]+" the empty file "+c.Path))
}
