package polarion_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remit/polarion"
	"remit/polarion/livedoc"
	"remit/polarion/standin"
)

// fillAndSearch makes n items, and finds them all again page by page.
func fillAndSearch(t testing.TB, n int) (pu polarion.Project, ids []string) {
	pu = newRig(t, standin.Options{}).pu
	for titles := range slices.Chunk(numbered("Alarm %d", n), 500) {
		ids = append(ids, must(pu.CreateItems(t.Context(), each(titles, func(title string) polarion.Values { return titled("task", title) })...))(t)...)
	}
	var found []string
	for page, more := 1, true; more; page++ {
		hits := must(pu.Search(t.Context(), polarion.Search{Query: "alarm", Page: page}))(t)
		found, more = append(found, each(hits.Items, itemID)...), hits.More
		same(t, "the total", hits.Total, n)
	}
	if !slices.Equal(found, ids) {
		t.Fatalf("the %d hits are not the %d items", len(found), n)
	}
	return pu, ids
}

// writeAndRead makes a document of n parts, half of them headings, and reads every part and heading.
func writeAndRead(t testing.TB, pu polarion.Project, n int) {
	d := &polarion.Document{
		DocumentName: polarion.DocumentName{Space: polarion.DefaultSpace, Name: "Long"},
		Body:         strings.Join(numbered(`<h2>Chapter %d</h2><p id="polarion_%[1]d">Text</p>`, n/2), ""),
	}
	check(t, pu.CreateDocument(t.Context(), d))
	parts := livedoc.Parse(must(pu.Document(t.Context(), d.DocumentName))(t).Body).Parts
	if listed := must(pu.PartIDs(t.Context(), d.DocumentName))(t); len(parts) != n || !slices.Equal(listed, each(parts, partID)) {
		t.Fatalf("of %d parts, the body has %d and the list %d, or they differ", n, len(parts), len(listed))
	}
	headings := must(pu.Items(t.Context(), each(parts, func(p livedoc.Part) string { return p.Item }), polarion.Summary))(t)
	same(t, "the number of headings", len(headings), n/2)
}

func TestALargeProjectIsReadWhole(t *testing.T) {
	pu, _ := fillAndSearch(t, 10_000)
	writeAndRead(t, pu, 2000)
}

// BenchmarkScale shows whether the time per item or part stays the same as their number grows.
func BenchmarkScale(b *testing.B) {
	for name, job := range map[string]func(*testing.B, int){
		"search":   func(b *testing.B, n int) { fillAndSearch(b, n) },
		"document": func(b *testing.B, n int) { writeAndRead(b, newRig(b, standin.Options{}).pu, n) },
		"batch": func(b *testing.B, n int) {
			pu, ids := fillAndSearch(b, n)
			same(b, "the number of items", len(must(pu.Items(b.Context(), ids, polarion.Everything))(b)), n)
		},
	} {
		for _, n := range []int{2000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				for b.Loop() {
					job(b, n)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/each")
			})
		}
	}
}
