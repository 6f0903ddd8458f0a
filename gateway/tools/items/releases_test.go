package items_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/polarion/standin/openapitest"
)

// Every tool works on both releases, whichever way the open questions about
// Polarion fall, and each exchange keeps to Siemens' OpenAPI document.
func TestEveryToolOnEveryRelease(t *testing.T) {
	t.Parallel()
	otherwise := standin.Quirks{
		AppendTestSteps: true, AnyStepKeys: true, ClampPageSize: true, AcceptEmptyAttributes: true, AnyoneReviews: true, AnyRunID: true,
		EnforceSignatures: true, EnforceLinkRules: true, OneRecordPerCase: true, IndexLag: true, BacklinkBug: true,
	}
	for name, opts := range map[string]standin.Options{
		"2512": {Version: "2512"}, "2512, otherwise": {Version: "2512", Quirks: otherwise, PageSize: 2},
		"2606": {Version: "2606"}, "2606, otherwise": {Version: "2606", Quirks: otherwise, MaxIncluded: 1, MaxRelationship: 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, opts)
			proxy := httputil.NewSingleHostReverseProxy(servertest.Must(url.Parse(strings.TrimSuffix(s.PolarionURL, "/polarion")))(t))
			proxy.Transport = openapitest.Watch(t, servertest.Must(strconv.Atoi(opts.Version))(t), http.DefaultTransport)
			watched := httptest.NewServer(proxy)
			t.Cleanup(watched.Close)
			s.Apply(strings.Replace(s.Team(), s.PolarionURL, watched.URL+"/polarion", 1))
			s.useEveryTool()
			for _, tool := range s.Analyst.Tools() {
				if tool != "check_held_call" && tool != "propose_memory" && len(s.Ledger(wire.LedgerFilter{Name: tool})) == 0 {
					t.Errorf("%s was not used", tool)
				}
			}
		})
	}
}

func (s *shop) useEveryTool() {
	const plan = "_default/Plan"
	requirement, image := s.Write("requirement", "Alarm", ""), s.handle(picture(1))
	id := s.make(s.Analyst, "testcase")
	s.run("create_document", `{"name":"Plan","type":"test_specification","introduction":"Stray","chapters":[
		{"heading":"Alarms","text":"One\n\n- two","items":[{"type":"testcase","title":"A","steps":[{"step":"Press"}]},{"type":"risk","title":"B"}]},
		{"heading":"Empty","level":3}]}`)
	parts := s.parts(plan)
	s.run("move_to_document", `{"ids":[%s],"document":%s,"chapter":%s}`, id, plan, parts[2].ID)
	s.run("extend_document", `{"document":%s,"chapters":[{"heading":"Again","items":[%s]},{"heading":"End","text":"Done"}]}`, plan, parts[5].Item)
	s.run("edit_document_text", `{"document":%s,"part":%s,"text":"Uno"}`, plan, parts[3].ID)
	s.run("remove_document_part", `{"document":%s,"part":%s}`, plan, parts[1].ID)
	s.run("remove_document_part", `{"document":%s,"part":%s}`, plan, parts[7].ID)
	mentions(s.t, s.fails("remove_document_part", `{"document":%s,"part":%s}`, plan, parts[2].ID), "not empty")
	s.fails("remove_document_part", `{"document":%s,"part":%s}`, plan, parts[6].ID)
	servertest.Same(s.t, "the document", strings.ReplaceAll(s.outline(plan), "\n", ""),
		strings.Join([]string{"h1 Plan", "h2 Alarms", "Uno", "<li>two</li>", parts[6].Item, id, "h2 Again", parts[5].Item, "h2 End", "Done"}, " | "))
	s.run("comment_document", `{"document":%s,"text":"Ready"}`, plan)

	s.run("update_field", `{"id":%s,"field":"description","value":"Checks [[`+requirement+`]]"}`, id)
	s.run("update_fields", `{"id":%s,"fields":{"testType":"manual"}}`, id)
	s.run("update_fields", `{"id":%s,"fields":{"severity":"major","assignee":["lead","author"],"dueDate":null}}`, id)
	s.run("link_work_items", `{"from":%s,"role":"verifies","to":%s}`, id, requirement)
	s.run("add_hyperlink", `{"id":%s,"url":"https://example.com"}`, id)
	s.run("add_image", `{"id":%s,"image":%s}`, id, image)
	s.run("set_images", `{"id":%s,"images":[{"image":%s}]}`, id, image)
	s.run("set_test_steps", `{"id":%s,"steps":[{"step":"a"},{"step":"b"},{"step":"c"}]}`, id)
	s.run("set_test_steps", `{"id":%s,"steps":[{"step":"d"}]}`, id)
	s.run("request_review", `{"id":%s}`, id)
	s.run("comment", `{"id":%s,"text":"Ready"}`, id)
	s.run("workflow_action", `{"id":%s,"action":"send_to_review"}`, id)
	const record = `{"records":[{"test_case":%s,"result":"blocked","evidence":"No pump"}]}`
	if runs := []string{s.run("record_test_run", record, id), s.run("record_test_run", record, id)}; len(slices.Compact(runs)) != 2 {
		s.t.Errorf("two runs have one name: %s", runs[0])
	}

	mentions(s.t, s.run("read_work_item", `{"ids":[%s,%s]}`, id, requirement), "whose: your own", id+" verifies this", "verifies "+requirement, "1. step: d\nlinks")
	mentions(s.t, s.run("read_document", `{"document":%s}`, plan), "(test_specification, draft)", "whose: your own", "Ready", id+" (testcase, in_review)")
	mentions(s.t, s.run("list_documents", `{}`), plan)
	mentions(s.t, s.run("describe_type", `{"type":"testcase"}`), "manual, automated")
	s.Polarion.FlushIndex()
	mentions(s.t, s.run("query_work_items", `{"query":"status:in_review","sort":"-updated"}`), "1–1 of 1 hits.\n"+id)
}
