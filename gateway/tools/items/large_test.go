//go:build !race

// This makes hundreds of calls, which the race detector would draw out to a third of a minute.

package items_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/polarion/standin"
)

func TestALargeChangeSetTakesOneReview(t *testing.T) {
	s := open(t, standin.Options{})
	task := s.Assign("analyst", "Rework")
	s.Analyst = s.Worker(task)
	document := s.writeDocument("_default", plainBody)
	var requirements []string
	for i := range 40 {
		id := s.Write("requirement", fmt.Sprint("Requirement ", i), "<p>It should.</p>")
		s.must(s.PU.Move(t.Context(), id, nameOf(document), ""))
		s.holdEdit(id, "description", fmt.Sprintf("It shall, %d times.", i))
		requirements = append(requirements, id)
	}
	for i := range 60 {
		reply := s.Analyst.Expect("hold write.persons_held", "create_work_item",
			args(`{"type":"testcase","title":%s,"document":%s,"chapter":"Scope"}`, fmt.Sprint("Test ", i), document))
		s.run("link_work_items", `{"from":%s,"role":"verifies","to":%s}`, created.FindStringSubmatch(reply.Text())[1], requirements[i%40])
	}
	servertest.Same(t, "the statuses", s.review(task)+" ", strings.Repeat("done ", 100))
	servertest.Same(t, "the document's parts", len(s.parts(document)), 103)
	mentions(t, s.html(requirements[39], "description"), "It shall, 39 times.")
	s.Settle(s.t)
	servertest.Same(t, "the decisions on the task's item", len(s.Item(s.Task(task).Item).Comments), 100)
}

func TestTenThousandHitsArePaged(t *testing.T) {
	s := open(t, standin.Options{})
	want := s.populate(10_000)
	var got []string
	hit := regexp.MustCompile(`(?m)^PU-\d+`)
	for page, more := 1, true; more; page++ {
		text := s.run("query_work_items", fmt.Sprintf(`{"query":"type:requirement","page":%d}`, page))
		mentions(t, text, " of 10000 hits")
		got, more = append(got, hit.FindAllString(text, -1)...), strings.Contains(text, fmt.Sprintf("go on with page %d.", page+1))
	}
	servertest.Same(t, "each hit once", slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))), true)
	mentions(t, s.run("query_work_items", `{"query":"type:requirement","page":101}`), "the list ends before it")
}
