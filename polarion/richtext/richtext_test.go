package richtext

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
)

const (
	red       = `<span style="color: red;">`
	reference = `<span class="polarion-rte-link" data-type="workItem" id="fake" data-item-id="PU-3" data-option-id="short"></span>`
	picture   = `<img src="workitemimg:1-a.png" title="Pump" style="width: 90px;"/>`
	formula   = `<img class="polarion-rte-formula" data-source="E=mc^2" src="data:image/svg+xml;base64,AAAA"/>`
	anchor    = `<span id="polarion-comment:1"></span>`
	toc       = `<div id="polarion_wiki macro name=toc"></div>`
)

// withoutHouseStyle keeps the tables in expectations short.
var withoutHouseStyle = strings.NewReplacer(
	` class="polarion-Document-table" style="`+tableStyle+`"`, "",
	` style="`+headerStyle+`text-align: left;`+cellStyle+`"`, "",
	` style="text-align: left;`+cellStyle+`"`, "",
)

func TestMarkdownAsModelsWriteIt(t *testing.T) {
	newReference := strings.Replace(reference, "short", "long", 1)
	for markdown, want := range map[string]string{
		"":                                     "",
		"a\nb\n\nc":                            "<p>a<br/>b</p><p>c</p>",
		"a\r\nb\r\n\r\nc\r\n":                  "<p>a<br/>b</p><p>c</p>",
		"a\n\\\nb":                             "<p>a<br/><br/>b</p>",
		"## Scope\ntext":                       "<h2>Scope</h2><p>text</p>",
		"Steps:\n1. a\n2. b\n   - c\n3. d":     "<p>Steps:</p><ol><li>a</li><li>b<ul><li>c</li></ul></li><li>d</li></ol>",
		"3. a\n4. b":                           `<ol start="3"><li>a</li><li>b</li></ol>`,
		"- [ ] a":                              "<ul><li>[ ] a</li></ul>",
		"> a\n\n---":                           "<blockquote><p>a</p></blockquote><hr/>",
		"```go\nif a < b {\n\n\t*c\n```":       "<pre>if a &lt; b {\n\n\t*c</pre>",
		"| a |\n|---|\n| `b\\|c` |":            "<table><thead><tr><th>a</th></tr></thead><tbody><tr><td><code>b|c</code></td></tr></tbody></table>",
		"| |\n|---|\n| a |":                    "<table><tbody><tr><td>a</td></tr></tbody></table>",
		"**a** *b* _c_ `d` **un**done":         "<p><strong>a</strong> <em>b</em> <em>c</em> <code>d</code> <strong>un</strong>done</p>",
		"**注意：**这是":                            "<p><strong>注意：</strong>这是</p>",
		"~~a~~":                                `<p><span style="text-decoration: line-through;">a</span></p>`,
		"Stop![[PU-3]] `[[PU-3]]`":             "<p>Stop!" + newReference + " <code>[[PU-3]]</code></p>",
		"[a](https://x.example/?b=1&c=2)":      `<p><a href="https://x.example/?b=1&amp;c=2">a</a></p>`,
		`[a](https://x.example "tip")`:         `<p><a href="https://x.example">a</a> (tip)</p>`,
		"[![a](http://a)<http://b>](http://c)": `<p><a href="http://c">![a](http://a)&lt;http://b&gt;</a></p>`,
		"a[ ](https://x.example)b":             "<p>a b</p>",
		"![a](https://x.example/a.png)":        `<p><a href="https://x.example/a.png">a</a></p>`,
	} {
		if got, err := HTML(markdown); withoutHouseStyle.Replace(got) != want || err != nil {
			t.Errorf("%q: got %q, %v, want %q", markdown, got, err, want)
		}
	}
}

func TestWhatIsNotMarkdownArrivesAsText(t *testing.T) {
	for _, text := range []string{
		`"Größe" l'été 日本語 🙂`, "a < b > c & d", "List<String>", "snake_case_names", "2 * 3 * 4", "2*3*4", "x**2+y**2", "5~10 or 20~30",
		"<script>alert(1)</script>", `<img src="http://x.example/a.png">`, "<!-- hidden -->", toc, anchor, reference, `<wbr key="00"/>`,
		"[a](javascript:alert(1))", "[a](data:text/html,x)", "[a](/polarion/logout)", "<javascript:alert(1)>",
		"![a](workitemimg:9-not-there.png)", "[1]: http://x.example", "[a](http://x.example/" + strings.Repeat("a", maxURL) + ")",
	} {
		if got, err := HTML(text); got != "<p>"+html.EscapeString(text)+"</p>" {
			t.Errorf("%.80q: got %.200q, %v", text, got, err)
		}
	}
}

func TestStoredTextIsShownCompactly(t *testing.T) {
	for src, want := range map[string]string{
		"a<br/>\n b<br/><br/>c&nbsp;&lt;d&gt;":                     "a\nb\n\nc <d>",
		`<span style="font-weight: bold;">a </span>` + red + "b":   "**a** b",
		"1. not a list, *not* [[PU-3]] {{keep:1234}}":              `1\. not a list, \*not\* \[\[PU-3]] \{{keep:1234}}`,
		reference + " " + picture:                                  "[[PU-3]] ![Pump](workitemimg:1-a.png)",
		formula + anchor:                                           "{{formula: E=mc^2}}{{comment anchor}}",
		"a<!-- b -->" + toc:                                        "a{{hidden markup: <!-- b -->}}\n\n{{toc}}",
		"<ol><li>a</li>\n<ul><li>b</li></ul><li>c</li></ol>":       "1. a\n   - b\n2. c",
		"<ul><li><ul><li></ul>a":                                   "- - &nbsp;\n\n  a",
		"<ul><li><pre>a\n \nb":                                     "- ```\n  a\n\n  b\n  ```",
		`<ol start="123456789"><li>a</li></ol>`:                    "123456789. a",
		"<table><tr><td>a|b<td><ul><li>c<li>d</ul></table>":        "| | |\n|---|---|\n| a\\|b | {{content: c • d}} |",
		`<table><tr><td colspan="2">a<tr><td>b<td>c</table>`:       "{{table: a // b | c}}",
		`<a href="http://x.example">a<br/>b</a>`:                   "[a b](http://x.example)",
		`<a href="javascript:x">a</a><img src="http://x.example">`: "{{link: a javascript:x}}{{image: http://x.example}}",
	} {
		if got := regexp.MustCompile(`keep:\w{4} `).ReplaceAllString(Markdown(src), ""); got != want {
			t.Errorf("%q: got %q, want %q", src, got, want)
		}
	}
}

// keep returns the placeholder for markup, without its hint.
func keep(markup string) string { return Markdown(markup)[:len("{{keep:1234")] + "}}" }

func TestWhatIsNotTouchedSurvives(t *testing.T) {
	long := strings.Repeat("more words, ", 40)
	small := strings.Replace(picture, "90px", "10px", 1)
	for name, c := range map[string]struct{ old, markdown, want string }{
		"a word beside atoms": {
			"<P class=x>a&#160;" + reference + " " + picture + formula + " b</P>", "a [[PU-3]] ![](workitemimg:1-a.png)" + keep(formula) + " c",
			"<P class=x>a&#160;" + reference + " " + picture + formula + " c</P>",
		},
		"a word in a style":   {"a " + red + "5 ml</span>", "a 6 ml", "a " + red + "6 ml</span>"},
		"a word after it":     {red + "a</span> b", "a b c", red + "a</span> b c"},
		"bold inside a style": {red + "a b</span>", "a **b**", red + "a <strong>b</strong></span>"},
		"CJK":                 {red + "最大</span>流量", "最大速度", red + "最大</span>速度"},
		"long text on both sides": {
			"a " + red + "b</span> c", long + "a b c " + long + "d", long + "a " + red + "b</span> c " + long + "d",
		},
		"a paragraph that grows, and a new one": {
			`<p id="1">` + red + "Stop</span> it</p>", "new\n\nStop it when the door is open or air is found",
			`<p>new</p><p id="1">` + red + "Stop</span> it when the door is open or air is found</p>",
		},
		"a new paragraph like the edited one": {
			`<p id="1">The pump shall stop</p>`, "The pump shall beep\n\nThe pump shall stop now",
			`<p>The pump shall beep</p><p id="1">The pump shall stop now</p>`,
		},
		"moved blocks": {`<p id="1">a</p>` + toc + `<p id="2">b</p>`, "b\n\na\n\n" + keep(toc), `<p id="2">b</p><p id="1">a</p>` + toc},
		"one of two like images moved": {
			"<p>a " + picture + "</p><p>b " + small + "</p>", "a ![](workitemimg:1-a.png)\n\nb\n\n- ![](workitemimg:1-a.png)",
			"<p>a " + picture + "</p><p>b</p><ul><li>" + small + "</li></ul>",
		},
		"a removed macro": {"<p>a</p>" + toc, "a", "<p>a</p>"},
		"a new row": {
			`<table id="t"><tbody><tr><td width="9">a</td></tr></tbody></table>`, "| |\n|-|\n|a|\n|b|",
			`<table id="t"><tbody><tr><td width="9">a</td></tr><tr><td>b</td></tr></tbody></table>`,
		},
		"a sublist beside its item": {
			"<ul><li>a</li><ul><li>b</li></ul><li>c</li></ul>", "- a\n  - b\n- d", "<ul><li>a</li><ul><li>b</li></ul><li>d</li></ul>",
		},
		"an edited sublist": {"<ul><li>a</li><ul><li>b</li></ul></ul>", "- a\n  - c", "<ul><li>a<ul><li>c</li></ul></li></ul>"},
		"open tags":         {"<ul><li><b>a", "- **a**\n\nb", "<ul><li><b>a</b></li></ul><p>b</p>"},
	} {
		if got, err := Edit(c.old, c.markdown); withoutHouseStyle.Replace(got) != c.want {
			t.Errorf("%s:\ngot  %q, %v\nwant %q", name, got, err, c.want)
		}
	}
}

func TestAPlaceholderDoesNotHideANewLink(t *testing.T) {
	const merged = `<table><tr><td colspan="2">a</td></tr></table>`
	got, err := Edit(merged, "| |\n|-|\n|"+keep(merged)+" [b](http://x.example)|")
	if shown := Markdown(got); !strings.Contains(shown, "content: a b http://x.example}}") {
		t.Errorf("%q is shown as %q, %v", got, shown, err)
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	large := `<img src="data:` + strings.Repeat("A", 1<<16) + `"/>`
	for want, c := range map[string]struct{ old, markdown string }{
		"is not in the text":      {formula, keep(toc)},
		"cannot be edited":        {formula, strings.Replace(Markdown(formula), "^2", "^3", 1)},
		"moved but not copied":    {anchor, keep(anchor) + keep(anchor)},
		"is not closed":           {"", "{{keep:1234"},
		"names a project":         {"", "[[OTHER/X-1]]"},
		"more cells than":         {"", "|a|\n|-|\n|b|c|"},
		"not valid UTF-8":         {"", "\xff"},
		"character U+0000":        {"", "a\x00"},
		"character U+001B":        {"", "a&#27;"},
		"the limit is":            {"", strings.Repeat("a", maxMarkdown+1)},
		"more than 100000 lines":  {"", strings.Repeat("a\r", maxLines+1)},
		"more than 100000 cells":  {"", strings.Repeat("|a", 999) + "\n" + strings.Repeat("|-", 999) + strings.Repeat("\na", 999)},
		"nested too deeply":       {"", strings.Repeat("> - ", 100_000) + "a"},
		"levels of lists, quotes": {"", strings.Repeat("*", 999) + "a" + strings.Repeat("*", 999)},
		"very long paragraphs":    {"", strings.Repeat("[", 1<<20)},
		"would grow by more":      {large, strings.Repeat(keep(large), 999)},
	} {
		if got, err := Edit(c.old, c.markdown); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.80q, %v, want an error with %q", got, err, want)
		}
	}
}

func TestDeepStoredTextIsKept(t *testing.T) {
	for _, open := range []string{"<div>", "<b>", "<table><tr><td>"} {
		old := strings.Repeat(open, 10_000) + "a"
		got, err := Edit(old, "new\n\n"+Markdown(old))
		if !strings.HasPrefix(got, "<p>new</p>"+old) {
			t.Errorf("%s: got %.80q, %v", open, got, err)
		}
	}
}

func TestLookingIntoStoredText(t *testing.T) {
	foreign := strings.Replace(reference, `id="fake"`, `data-scope="OTHER"`, 1)
	image := Image("workitemimg:2-a b+é.png", `"x"`)
	for _, c := range [][2]string{
		{fmt.Sprint(References(reference + foreign + reference)), "[PU-3]"},
		{image, `<img src="workitemimg:2-a%20b%2B%C3%A9.png" title="&#34;x&#34;" style="max-width: 650px;"/>`},
		{KeepImage(picture+image, "workitemimg:1-a.png", ""), picture},
		{KeepImage(picture+image, "workitemimg:2-a b+é.png", `"x"`), image},
		{KeepImage(picture+image, "workitemimg:2-a%20b%2B%C3%A9.png", "y"), Image("workitemimg:2-a b+é.png", "y")},
		{KeepImage(picture+image, "workitemimg:3-a.png", ""), ""},
		{Text("<p>a<b>b</b></p>\n<p>&lt;c" + foreign + formula + "</p>"), "ab <c [[OTHER/PU-3]] E=mc^2"},
		{FromPlain("<a>\r\nb\x00"), "&lt;a&gt;<br/>b\ufffd"},
		{WithoutCommentAnchors("<P >a" + anchor + "b"), "<P >ab"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
