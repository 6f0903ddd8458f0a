package items_test

import (
	"strings"
	"testing"
	"time"

	"remit/gateway/server/servertest"
	"remit/polarion/standin"
)

// BenchmarkRoundTrips times calls through /mcp with 50 ms added to each request to Polarion.
func BenchmarkRoundTrips(b *testing.B) {
	const latency = 50 * time.Millisecond
	for _, release := range []string{"2512", "2606"} {
		s := &shop{Workshop: servertest.StartWorkshop(b, standin.Options{Version: release, Latency: latency}), t: b}
		requirements, document := s.populate(10), s.makeDocument(s.Analyst)
		var ids []string
		for _, requirement := range requirements {
			id := created.FindStringSubmatch(s.run("create_work_item", `{"type":"testcase","title":"New","description":"Words","steps":[{"step":"a"},{"step":"b"}],"document":%s}`, document))[1]
			s.run("link_work_items", `{"from":%s,"role":"verifies","to":%s}`, id, requirement)
			s.run("comment", `{"id":%s,"text":"Ready"}`, id)
			s.run("request_review", `{"id":%s}`, id)
			ids = append(ids, id)
		}
		for _, c := range [][3]string{
			{"read 10 items", "read_work_item", `{"ids":["` + strings.Join(ids, `","`) + `"]}`},
			{"read 1 item", "read_work_item", args(`{"ids":[%s]}`, ids[0])},
			{"search", "query_work_items", `{"query":"type:testcase"}`},
			{"read a document", "read_document", args(`{"document":%s}`, document)},
			{"update the title", "update_field", args(`{"id":%s,"field":"title","value":"NAME"}`, ids[0])},
			{"update a custom field", "update_fields", args(`{"id":%s,"fields":{"component":"NAME"}}`, ids[0])},
			{"update an option", "update_fields", args(`{"id":%s,"fields":{"severity":"OPTION"}}`, ids[0])},
			{"create an item", "create_work_item", `{"type":"risk","title":"New"}`},
		} {
			b.Run(release+"/"+c[0], func(b *testing.B) {
				for b.Loop() {
					changing := strings.NewReplacer("NAME", s.newName(), "OPTION", []string{"major", "minor"}[s.names%2])
					s.Analyst.Expect("ran", c[1], changing.Replace(c[2]))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(latency), "trips/op")
			})
		}
	}
}

// BenchmarkLargeProject times calls through /mcp, with the stand-in's own work, on 10,000 items and 2,000 parts.
func BenchmarkLargeProject(b *testing.B) {
	s := &shop{Workshop: servertest.StartWorkshop(b, standin.Options{}), t: b}
	document, own := s.longDocument(), s.make(s.Analyst, "requirement")
	s.populate(9000)
	newItems := strings.Repeat(`,{"type":"testcase","title":"New","steps":[{"step":"Press"}]}`, 100)[1:]
	for _, c := range [][4]string{
		{"update a title", "ran", "update_field", args(`{"id":%s,"field":"title","value":"NAME"}`, own)},
		{"a page of hits", "ran", "query_work_items", `{"query":"type:requirement","page":50}`},
		{"a page of a document", "ran", "read_document", args(`{"document":%s,"from":1000}`, document)},
		{"hold an edit of a document", "hold write.persons_held", "edit_document_text", args(`{"document":%s,"part":"polarion_500","text":"New"}`, document)},
		{"a document of 100 new items", "ran", "create_document", `{"name":"NAME","chapters":[{"heading":"All","items":[` + newItems + `]}]}`},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				s.Analyst.Expect(c[1], c[2], strings.Replace(c[3], "NAME", s.newName(), 1))
			}
		})
	}
}
