package richtext

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkText runs at two sizes: the same MB/s in both means linear time.
func BenchmarkText(b *testing.B) {
	const sentence = "The pump shall stop within %d ms when it finds air in the line, and raise an alarm. "
	for _, shape := range []struct{ name, start, unit string }{
		{"paragraphs", "", "<p>" + sentence + "<b>See</b> " + reference + "</p>\n"},
		{"line", "", sentence},
		{"list", "<ol>", "<li>" + sentence + "</li>"},
		{"table", "<table>", "<tr><td>Air</td><td>" + sentence + "</td></tr>"},
		{"nested", "", "<table><tr><td>" + sentence},
	} {
		for _, size := range []int{10_000, 1_000_000} {
			src := []byte(shape.start)
			for i := 0; len(src) < size; i++ {
				src = fmt.Appendf(src, shape.unit, i)
			}
			old := string(src)
			shown := Markdown(old)
			run := func(name string, f func() (string, error)) {
				b.Run(fmt.Sprintf("%s/%s/%dKB", name, shape.name, size/1000), func(b *testing.B) {
					b.SetBytes(int64(len(old)))
					for b.Loop() {
						if _, err := f(); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
			run("show", func() (string, error) { return Markdown(old), nil })
			run("add", func() (string, error) { return Edit(old, shown+"\n\nnew") })
			if everywhere := strings.ReplaceAll(shown, "alarm", "alert"); shape.name != "nested" {
				run("rewrite", func() (string, error) { return Edit(old, everywhere) })
			}
		}
	}
}
