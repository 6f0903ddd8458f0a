package livedoc

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"remit/polarion/richtext/markup"
)

const (
	title   = `<h1 id="polarion_wiki macro name=module-workitem;params=id=PU-1"></h1>`
	chapter = `<h2 id="polarion_wiki macro name=module-workitem;params=id=PU-2"></h2>`
	item    = `<div id="polarion_wiki macro name=module-workitem;params=id=X-3|external=true|project=OTHER"></div>`
	text    = `<p id="polarion_7" style='margin: 0'>a&#160;b</p>`
	blank   = `<p id="polarion_8"> <br/></p>`
	table   = `<table id="polarion_wiki macro name=table;params=width=50%|uid=21"><tr><td>c</td></tr></table>`
	toc     = `<div id="polarion_wiki macro name=toc"></div>`
	anchor  = `<span id="polarion-comment:1"></span>`
)

func TestPartsAreNamedAsPolarionNamesThem(t *testing.T) {
	want := []Part{
		{ID: "heading_PU-2", Kind: Heading, Level: 2, Item: "PU-2", HTML: chapter},
		{ID: "workitem_X-3", Kind: Item, Item: "X-3", Project: "OTHER", External: true, HTML: item},
		{ID: "polarion_7", Kind: Text, HTML: text},
		{Kind: Text, HTML: "<b>bare</b> <i>text</i>"},
		{ID: "table_21", Kind: Table, HTML: table},
		{ID: "toc", Kind: Macro, HTML: toc},
		{ID: "pagebreak_6", Kind: Macro, HTML: `<div id="polarion_wiki macro name=page_break;params=uid=6"></div>`},
		{ID: "wikiblock_46", Kind: Macro, HTML: `<div id="polarion_46" class="polarion-dle-wiki-block">x</div>`},
	}
	var src strings.Builder
	for _, p := range want {
		src.WriteString("\n  " + p.HTML)
	}
	b := Parse(src.String())
	if diff := cmp.Diff(want, b.Parts); diff != "" {
		t.Error(diff)
	}
	if got := []int{b.Index("toc"), b.Index("none"), b.Index("")}; !slices.Equal(got, []int{5, -1, -1}) {
		t.Errorf("got the indexes %v", got)
	}
}

func TestChapters(t *testing.T) {
	b := Parse(title + blank + chapter + blank + chapter + item)
	if got := []int{b.ChapterEnd(0), b.ChapterEnd(2), b.ChapterEnd(4)}; !slices.Equal(got, []int{2, 4, 6}) {
		t.Errorf("the chapters end at %v", got)
	}
	if got := []bool{b.IsEmptyChapter(0), b.IsEmptyChapter(2), b.IsEmptyChapter(4)}; !slices.Equal(got, []bool{false, true, false}) {
		t.Errorf("the chapters are empty: %v", got)
	}
}

func TestEditsAreSplices(t *testing.T) {
	for name, c := range map[string]struct {
		old  string
		edit func(*Body)
		want string
	}{
		"append": {
			table + "\n", func(b *Body) { b.AppendText("a<table></table>") },
			table + "\n" + `<p id="polarion_22">a</p><table id="polarion_wiki macro name=table;params=uid=23"></table>`,
		},
		"append after an open tag": {
			"<ul><li>a", func(b *Body) { b.AppendText("<p>b</p>") }, `<ul><li>a</li></ul><p id="polarion_1">b</p>`,
		},
		"heading": {"", func(b *Body) { b.AppendHeading(9, "<é>\n日本\x00") }, "<h6>&lt;é&gt; 日本\ufffd</h6>"},
		"replace": {
			title + "\n" + text + " " + toc, func(b *Body) { b.Replace(1, "<ul><li>a</li></ul><p>b</p>") },
			title + "\n" + `<ul id="polarion_7"><li>a</li></ul><p id="polarion_8">b</p> ` + toc,
		},
		"the id stays with its block": {text, func(b *Body) { b.Replace(0, "<p>a</p>"+text) }, `<p id="polarion_8">a</p>` + text},
		"a copy gets a new id": {
			text, func(b *Body) { b.Replace(0, text+text) }, text + `<p id="polarion_8" style="margin: 0">a&#160;b</p>`,
		},
		"a removed id is not used again": {
			title + " " + text + "\n", func(b *Body) { b.Remove(1); b.AppendText("a") }, title + " \n" + `<p id="polarion_8">a</p>`,
		},
		"anchor twice": {
			blank + text, func(b *Body) { b.AnchorComment("1"); b.AnchorComment("1") }, blank + strings.Replace(text, "</p>", anchor+"</p>", 1),
		},
		"anchor without text": {
			title + item, func(b *Body) { b.AnchorComment("1") }, title + `<p id="polarion_1">` + anchor + "</p>" + item,
		},
	} {
		b := Parse(c.old)
		if c.edit(b); b.String() != c.want {
			t.Errorf("%s:\ngot  %q\nwant %q", name, b, c.want)
		}
	}
}

func TestProseRefusesOnlyNewHeadings(t *testing.T) {
	const old = "<blockquote><h3>a</h3>b</blockquote>"
	for markdown, want := range map[string]error{
		"> ### a\n>\n> c": nil, "> ### c\n>\n> b": errHeading, "# a": errHeading, "a\n---": errHeading, "- # a": errHeading,
	} {
		if got, err := Prose(old, markdown); !errors.Is(err, want) {
			t.Errorf("%q: got %q, %v, want %v", markdown, got, err, want)
		}
	}
}

func TestEditsKeepIDsUniqueAndOtherPartsAlone(t *testing.T) {
	markdown := rapid.SampledFrom([]string{"a", "a b\n\nc", "c\n\na b", "- a\n\n> b\n\n---", "|c|\n|-|\n|d|", "```\na\n```", "[[PU-3]]", ""})
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfDistinct(rapid.SampledFrom([]string{title, chapter, item, text, blank, table, toc}), rapid.ID).Draw(t, "parts")
		b := Parse(strings.Join(parts, "\n"))
		for range rapid.IntRange(1, 8).Draw(t, "edits") {
			before := slices.Clone(b.Parts)
			i := rapid.IntRange(0, len(before)).Draw(t, "part")
			var old string
			if i < len(before) {
				old = before[i].HTML
			}
			src, err := Prose(old, markdown.Draw(t, "markdown"))
			if err != nil {
				t.Fatal(err)
			}
			if old == "" {
				b.AppendText(src)
			} else {
				b.Replace(i, src)
			}
			rest := before[min(i+1, len(before)):]
			if !slices.Equal(b.Parts[:i], before[:i]) || !slices.Equal(b.Parts[len(b.Parts)-len(rest):], rest) {
				t.Fatalf("%v became %v", before, b.Parts)
			}
			if again := Parse(b.String()); !slices.Equal(again.Parts, b.Parts) {
				t.Fatalf("%v is read back as %v", b.Parts, again.Parts)
			}
			for i, p := range b.Parts {
				if b.Index(p.ID) != i {
					t.Fatalf("part %d has no id of its own in %s", i, b)
				}
			}
		}
	})
}

func FuzzBody(f *testing.F) {
	for _, src := range []string{"", title + "\n" + text + table, title + item, "<p>a", "a</p><!-- b", "<h1><b>", "<script>"} {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		b := Parse(src)
		if b.String() != src {
			t.Fatalf("got %q", b)
		}
		content := b.Content()
		if b.AnchorComment("1"); b.Content() != content {
			t.Fatalf("a comment turned %q into %q", content, b.Content())
		}
		b.AppendText("<p>new</p>")
		nodes := markup.Parse(b.String())
		if last := nodes[len(nodes)-1]; last.Inner() != "new" || b.Index(last.Attr("id")) != len(b.Parts)-1 {
			t.Fatalf("the new paragraph is no part of its own in %q", b)
		}
	})
}

func BenchmarkEditOnePart(b *testing.B) {
	for _, parts := range []int{200, 2000, 20_000} {
		var src strings.Builder
		for i := range parts / 2 {
			fmt.Fprintf(&src, "<p id=\"polarion_%d\">The pump shall stop when it finds air.</p>\n%s\n", i, strings.Replace(item, "X-3", fmt.Sprint("X-", i), 1))
		}
		b.Run(fmt.Sprint(parts), func(b *testing.B) {
			for b.Loop() {
				body := Parse(src.String())
				body.Replace(body.Index("polarion_99"), "<p>new</p>")
				b.SetBytes(int64(len(body.String())))
			}
		})
	}
}
