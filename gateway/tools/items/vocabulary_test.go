package items_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/polarion/richtext"
	"remit/polarion/standin"
)

func TestEachUsualTypeRoleAndResultCanBeWritten(t *testing.T) {
	s := open(t, standin.Options{})
	made := map[string]string{}
	for itemType := range strings.FieldsSeq("requirement testcase risk task issue userstory design") {
		made[itemType] = s.make(s.Analyst, itemType)
		item := s.Item(made[itemType])
		servertest.Same(t, "the type and the mark", item.Type+" "+string(item.Values["aiGenerated"].JSON), itemType+" true")
	}

	for _, link := range [][3]string{
		{"userstory", "refines", "requirement"}, {"testcase", "verifies", "requirement"}, {"issue", "relates_to", "task"},
		{"task", "depends_on", "design"}, {"requirement", "mitigates", "risk"}, {"task", "parent", "userstory"}, {"design", "implements", "requirement"},
	} {
		from, role, to := made[link[0]], link[1], made[link[2]]
		s.run("link_work_items", `{"from":%s,"role":%s,"to":%s}`, from, role, to)
		mentions(t, s.run("read_work_item", `{"ids":[%s]}`, from), role+" "+to)
	}
	for role := range strings.FieldsSeq("tracked_in implemented_in verified_by other") {
		s.run("add_hyperlink", `{"id":%s,"url":%s,"role":%s}`, made["issue"], "https://example.com/"+role, role)
		mentions(t, s.run("read_work_item", `{"ids":[%s]}`, made["issue"]), role+": https://example.com/"+role)
	}

	var records, want []string
	for _, result := range []string{"passed", "failed", "blocked"} {
		id := s.make(s.Analyst, "testcase")
		records = append(records, args(`{"test_case":%s,"result":%s,"evidence":%s}`, id, result, "It was "+result))
		want = append(want, fmt.Sprint(id, " ", result, ": It was ", result))
	}
	run := regexp.MustCompile(`AI-analyst-[\w-]+`).FindString(s.run("record_test_run", `{"records":[`+strings.Join(records, ",")+`]}`))
	var got []string
	for _, r := range servertest.Must(s.PU.TestRecords(t.Context(), run))(t) {
		got = append(got, fmt.Sprint(r.TestCase, " ", r.Result, ": ", strings.TrimSpace(richtext.Text(r.Comment.Value))))
	}
	servertest.Same(t, "the records", strings.Join(got, ", "), strings.Join(want, ", "))

	s.run("create_document", `{"name":"Report","chapters":[{"heading":"Hazards","items":[{"type":"risk","title":"Air"}]}]}`)
	servertest.Same(t, "the mark of a document's item", string(s.Item(s.parts("_default/Report")[2].Item).Values["aiGenerated"].JSON), "true")
}

func TestPolarionsOwnPermissionsBindAnAgentToo(t *testing.T) {
	s := open(t, standin.Options{})
	own := s.make(s.Analyst, "requirement")
	held := s.Analyst.Hold("update_field", args(`{"id":%s,"field":"title","value":"New"}`, s.Write("requirement", "Alarm", "")))
	servertest.Must(s.As("service").Project("PU").RemoveRoles(t.Context(), "bot-analyst"))(t)

	lacks(t, s.fails("read_work_item", `{"ids":[%s]}`, own), "As made")
	mentions(t, s.fails("update_field", `{"id":%s,"field":"title","value":"New"}`, own), "no permission")
	_, err := s.Approve(s.Lead, held)
	mentions(t, fmt.Sprint(err), "no permission") // an approval lends it nobody's rights
	s.Tester.Expect("ran", "read_work_item", args(`{"ids":[%s]}`, own))
}
