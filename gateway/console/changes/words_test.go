//go:build !race

package changes

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWordsAreComparedWhole(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"within 10 seconds.", "within 15 seconds.", "within <del>10</del><ins>15</ins> seconds."},
		{"at 0.5 ml", "at 0.55 ml", "at <del>0.5</del><ins>0.55</ins> ml"},
		{"a short time", "a full minute", "a <del>short time</del><ins>full minute</ins>"},
		{"a <b>", "a <i>", "a &lt;<del>b</del><ins>i</ins>&gt;"},
		{"pay", "pa\u200by", `<del>pay</del><ins>pa<span class="unseen">U+200B</span>y</ins>`},
		{"a\nb", "a\n\nb", "a\n<ins>¶\n</ins>b"},
	} {
		if got := string(new(room).words(c.before, c.after)); got != c.want {
			t.Errorf("%q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestBothTextsCanBeReadFromTheComparison(t *testing.T) {
	text := rapid.StringOf(rapid.SampledFrom([]rune("ab1. \n<é語")))
	without := func(tag, shown string) string {
		shown = regexp.MustCompile("(?s)<"+tag+">.*?</"+tag+">").ReplaceAllString(shown, "")
		return html.UnescapeString(regexp.MustCompile(`</?(ins|del)>|¶`).ReplaceAllString(shown, ""))
	}
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		if shown := string(new(room).words(before, after)); without("ins", shown) != before || without("del", shown) != after {
			t.Fatalf("got %q", shown)
		}
	})
}

func TestASmallChangeInALongTextIsShown(t *testing.T) {
	long, r := strings.Repeat("The pump shall stop.\n", 50_000), new(room)
	shown := string(r.words(long+"After 5 s.\n"+long, long+"After 9 s.\n"+long))
	if !strings.Contains(shown, "After <del>5</del><ins>9</ins> s.") || !strings.Contains(shown, "unchanged characters") || r.cut || len(shown) > 4000 {
		t.Errorf("cut is %t, and %d bytes are shown: %.4000s", r.cut, len(shown), shown)
	}
}

func BenchmarkRewritingALongText(b *testing.B) {
	before, after := strings.Repeat("The pump shall stop.\n", 200_000), strings.Repeat("It must go on and on.\n", 200_000)
	for b.Loop() {
		new(room).words(before, after)
	}
}
