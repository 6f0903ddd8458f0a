package richtext

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

// htmlScraps and markdownScraps are joined at random into text that is mostly malformed.
var (
	htmlScraps = []string{
		"a", "bc", "12", "日本", " ", "\n", "&nbsp;", "&amp;", "&", "<", "&lt;", ">", "*", "_", "`", "~", "[", "]", "(", ")", "!", "#",
		"-", "+", "=", ":", "|", `\`, ".", `"`, "{", "}", "{{keep:", "[[PU-3]]", "@", "http://x.example",
		"<br/>", "<br/>", "<p>", "</p>", "<div>", "</div>", "<b>", "</b>", "<i>", "</i>", "<s>", "</s>", "<code>", "</code>",
		red, "</span>", `<a href="http://x.example/(a)">`, "</a>", "<ul><li>", "<ol><li>", "<li>", "</li>", "</ul>", "</ol>", "<ul>",
		"<table><tr><td>", "<table><tr><th>", "<td>", "<tr><td>", "</td>", "</table>", "<h2>", "</h2>", "<pre>", "</pre>",
		"<blockquote>", "</blockquote>", "<hr>", "<!-- c -->", "<sub>2</sub>", "<script>", "<p/>", reference, picture, formula, anchor, toc,
	}
	markdownScraps = []string{
		"a", "bc", "12", "日本", "é", " ", " ", "  ", "\t", "\n", "\n", "\n\n", "\r\n", "*", "**", "_", "~~", "~", "`", "\n```\n", `\`, "!", ".",
		"\n- ", "\n  - ", "\n1. ", "\n3) ", "\n> ", "\n# ", "\n---\n", "|", "\n|a|b|\n|-|-|\n", "[", "]", "(", ")", "<", ">", `"`, "&", "&nbsp;", "&#10;",
		"](http://x.example)", `](http://x.example "tip")`, "](javascript:alert(1))", "](workitemimg:1-a.png)", "![", "![a](http://y.example)", "<mailto:a@x.example>",
		"<script>", "<!--", `<wbr key="00"/>`, toc, "[[PU-3]]", "{{keep:", "}}",
	}
)

func jumble(scraps []string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(scraps), 0, 30), func(s []string) string { return strings.Join(s, "") })
}

// wellFormed draws HTML as Polarion's editor writes it. Its words are w1, w2 and so on.
var wellFormed = rapid.Custom(func(t *rapid.T) string {
	count := 0
	var expand func(symbol string, depth int) string
	expand = func(symbol string, depth int) string {
		choices := grammar[symbol]
		if depth > 4 {
			choices = choices[:1]
		}
		return symbols.ReplaceAllStringFunc(rapid.SampledFrom(choices).Draw(t, symbol), func(s string) string {
			if s == "$W" {
				count++
				return fmt.Sprint("w", count)
			}
			return expand(s, depth+1)
		})
	}
	return expand("$B", 0) + expand("$B", 0)
})

var (
	symbols = regexp.MustCompile(`\$[WIB]`)
	grammar = map[string][]string{
		"$I": {
			"$W", "$I $I", "$I, $I", "$I&nbsp;\n $I", "$I<br/>\n$I", red + "$I</span>", `<span style="font-weight: bold;">$I</span>`,
			"<i>$I</i>", `<a href="https://x.example/" target="_top">$I</a>`, "$I " + reference, "$I " + picture, formula + " $I",
		},
		"$B": {
			`<p style="margin: 0;">$I</p>`, "$B\n$B", "$I<br/>\n<br/>\n", "<h3>$W</h3>", "<blockquote>$B</blockquote>", "<div>$B</div>",
			"<ul>\n<li>$I</li>\n<li>$B</li></ul>", `<ol type="a"><li>$I<ul><li>$I</li></ul></li></ol>`,
			`<table class="t"><tbody><tr><th>$W</th><th>$W</th></tr> <tr><td style="width: 9px;">$I</td><td>$B</td></tr></tbody></table>`,
		},
	}
	stored = rapid.OneOf(wellFormed, jumble(htmlScraps))
)

// content returns the text of b and of the atoms in it, without white space.
func content(b *block) string {
	texts := []string{b.code}
	for _, l := range b.lines {
		for _, p := range l.pieces {
			if p.kind == atomPiece {
				p.text = Text(p.atom.raw)
			}
			texts = append(texts, p.text)
		}
	}
	for _, child := range b.children {
		texts = append(texts, content(child))
	}
	return printable(strings.Join(strings.Fields(strings.Join(texts, "")), ""))
}

// unsettled matches what an edit may show differently: bold and italics cannot
// always be said, and a row of th is a header only while it is the first.
var unsettled = regexp.MustCompile(`(?m)[*\\ ]|^[ >+\d.)-]*(\| |\|---)+\|$\n?`)

// sameReading reports whether two texts say the same. A placeholder may be read
// differently in a new place, so then only the content is compared.
func sameReading(a, b *block) bool {
	first, second := unsettled.ReplaceAllString(a.markdown()+"\n", ""), unsettled.ReplaceAllString(b.markdown()+"\n", "")
	return content(a) == content(b) && (first == second || strings.Contains(first+second, placeholderOpen))
}

// checkUnchanged adds a newline too, so that the Markdown has to be parsed.
func checkUnchanged(t rapid.TB, old string) {
	shown := Markdown(old)
	for _, markdown := range []string{shown, shown + "\n"} {
		if got, err := Edit(old, markdown); got != old {
			t.Fatalf("old: %q\nshown: %q\ngot: %q, %v", old, shown, got, err)
		}
	}
}

// checkEdit checks that the result says what markdown does, and has no markup
// but that of old and Markdown's own.
func checkEdit(t rapid.TB, old, markdown string) {
	got, err := Edit(old, markdown)
	if err != nil || got == old {
		return
	}
	_, atoms := readStored(old)
	written, _ := readMarkdown(markdown, atoms)
	if shown, _ := readStored(got); !sameReading(shown, written) {
		t.Fatalf("old: %q\nmarkdown: %q\ngot: %q\nreads as %q\nand not  %q", old, markdown, got, shown.markdown(), written.markdown())
	}
	before := markupOf(old)
	for _, m := range markupOf(got) {
		if !ownMarkup.MatchString(m) && !slices.Contains(before, m) {
			t.Fatalf("old: %q\nmarkdown: %q\ngot: %q\nwhich has %s", old, markdown, got, m)
		}
	}
}

var ownMarkup = regexp.MustCompile(`^(<(p|br|hr|h[1-6]|blockquote|pre|code|strong|em|span|a|ul|ol|li|table|thead|tbody|tr|th|td)>` +
	`|href=(https?|mailto):.*|start=\d+|style=[\w:;#% -]+|class=polarion-(Document-table|rte-link)` +
	`|id=fake|data-type=workItem|data-option-id=long|data-item-id=[\w.-]+)$`)

// markupOf lists the tags, attributes and comments in src.
func markupOf(src string) (list []string) {
	for z := html.NewTokenizer(strings.NewReader(src)); z.Next() != html.ErrorToken; {
		if token := z.Token(); token.Type != html.TextToken && token.Type != html.EndTagToken {
			list = append(list, "<"+token.Data+">")
			for _, a := range token.Attr {
				list = append(list, a.Key+"="+a.Val)
			}
		}
	}
	return list
}

func TestUnchangedMarkdownChangesNoByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkUnchanged(t, stored.Draw(t, "old")) })
}

func TestNewTextIsSafeAndShownInFull(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		markdown := jumble(markdownScraps).Draw(t, "markdown")
		checkEdit(t, "", markdown)
		written, _ := HTML(markdown)
		shown := Markdown(written)
		for _, m := range markupOf(written) {
			if link, ok := strings.CutPrefix(m, "href="); ok && !strings.Contains(strings.ReplaceAll(shown, `\`, ""), link) {
				t.Fatalf("%q is shown as %q, without its link", written, shown)
			}
		}
		rest := shown
		for _, r := range strings.ReplaceAll(Text(written), " ", "") {
			var found bool
			if _, rest, found = strings.Cut(rest, string(r)); !found {
				t.Fatalf("%q is shown as %q, without its %q", written, shown, r)
			}
		}
	})
}

func TestAnEditSaysWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := stored.Draw(t, "old")
		parts := regexp.MustCompile(`\{\{keep:.*?\}\}|\w+|(?s:.)`).FindAllString(Markdown(old), -1)
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			from := rapid.IntRange(0, len(parts)).Draw(t, "from")
			to := rapid.IntRange(from, len(parts)).Draw(t, "to")
			switch rapid.IntRange(0, 2).Draw(t, "how") {
			case 0:
				parts = slices.Insert(parts, from, rapid.SampledFrom(markdownScraps).Draw(t, "scrap"))
			case 1:
				parts = slices.Delete(parts, from, to)
			default:
				parts = slices.Concat(parts[:from], parts[to:], parts[from:to])
			}
		}
		checkEdit(t, old, strings.Join(parts, ""))
	})
}

func TestChangingAWordChangesOnlyItsBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := wellFormed.Draw(t, "old")
		shown := regexp.MustCompile(`\{\{keep:(\w+).*?\}\}`).ReplaceAllString(Markdown(old), "{{keep:$1}}")
		editable := regexp.MustCompile(`\bw\d+\b`).FindAllString(shown, -1)
		word := regexp.MustCompile(`\b` + rapid.SampledFrom(editable).Draw(t, "word") + `\b`)
		got, err := Edit(old, word.ReplaceAllString(shown, "new"))
		if want := word.ReplaceAllString(old, "new"); got != want {
			t.Fatalf("shown: %q\ngot  %q, %v\nwant %q", shown, got, err, want)
		}
	})
}

func TestAddingAParagraphKeepsEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := wellFormed.Draw(t, "old")
		got, err := Edit(old, Markdown(old)+"\n\nnew")
		if strings.Replace(got, "<p>new</p>", "", 1) != old || got == old {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzEdit(f *testing.F) {
	f.Add(strings.Join(htmlScraps, ""), strings.Join(markdownScraps, ""))
	f.Add("<p>a "+red+"b</span> "+reference+"</p>"+picture, "a c [[PU-3]]\n\n- ![](workitemimg:1-a.png)")
	f.Add("<table><tr><td>a<br>b</td></tr></table>", "| |\n|-|\n|**a**|\n|`\\|`|")
	f.Add("a<br/><br/><b>b", "> a\n\n1. [b](http://x.example)")
	f.Fuzz(func(t *testing.T, old, markdown string) {
		checkUnchanged(t, old)
		checkEdit(t, old, markdown)
		checkEdit(t, old, Markdown(old)+markdown)
	})
}
