package standin

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// A testRecord holds only what was sent: the real server fills in nothing, not
// even who ran the test or when, and takes any result and any defect.
type testRecord struct {
	Run                      ref
	Case, ExecutedBy, Defect string
	Iteration                int
	outcome
}

type outcome struct {
	Result       string    `json:"result,omitempty"`
	Comment      *text     `json:"comment,omitempty"`
	Executed     time.Time `json:"executed,omitzero"`
	Duration     *float64  `json:"duration,omitempty"`
	CaseRevision string    `json:"testCaseRevision,omitempty"`
}

func (t *testRecord) key() string   { return t.Case + "/" + strconv.Itoa(t.Iteration) }
func (t *testRecord) identity() ref { return ref{"testrecords", t.Run.ID + "/" + t.key()} }

func (t *testRecord) view(c *call) view {
	attrs := attributes{"iteration": t.Iteration, "result": t.Result, "testCaseRevision": t.CaseRevision}
	if t.Comment != nil {
		attrs["comment"] = t.Comment
	}
	if t.Duration != nil {
		attrs["duration"] = t.Duration
	}
	if !t.Executed.IsZero() {
		attrs["executed"] = timestamp(t.Executed)
	}
	return view{attrs, []relation{
		toOne("testCase", itemRef(t.Case)),
		toOne("executedBy", userRef(t.ExecutedBy)),
		toOne("defect", itemRef(t.Defect)),
	}, links{Self: c.url(t.Run, strings.Split("testrecords/"+t.key(), "/")...)}}
}

func (c *call) getTestRecord() (response, error) {
	key := c.param("caseProject") + "/" + c.param("case") + "/" + c.param("iteration")
	if t := find(c.run.Records, func(t *testRecord) bool { return t.key() == key }); t != nil {
		return c.one(t)
	}
	return response{}, notFound("Test Record", key)
}

func (c *call) listTestRecords() (response, error) {
	differs := func(param, actual string) bool { return cmp.Or(c.query.Get(param), actual) != actual }
	return list(c, without(c.run.Records, func(t *testRecord) bool {
		project, id, _ := strings.Cut(t.Case, "/")
		return differs("testCaseProjectId", project) || differs("testCaseId", id) || differs("testResultId", t.Result)
	}))
}

func (c *call) createTestRecords() (response, error) {
	remember(c, c.run)
	c.run.touch(c.now)
	iterations := map[string]int{}
	for _, t := range c.run.Records {
		iterations[t.Case]++
	}
	return createEach(c, "testrecords", func(in envelope, attrs outcome) (*testRecord, error) {
		testCase, err1 := in.required("testCase", "workitems")
		executedBy, err2 := in.related("executedBy", "users")
		defect, err3 := in.related("defect", "workitems")
		t := &testRecord{c.run.identity(), testCase, executedBy, defect, iterations[testCase], attrs}
		switch err := cmp.Or(err1, err2, err3); {
		case err != nil:
			return nil, err
		case c.resolve(itemRef(testCase)) == nil:
			return nil, badReference(in.relationship("testCase"), "workitems", testCase)
		case t.Comment != nil && !t.Comment.valid():
			return nil, in.missing("comment.type")
		case t.Iteration > 0 && c.opts.Quirks.OneRecordPerCase:
			return nil, conflict(in.at, itemRef(testCase), "The Test Case '%s' is already in this Test Run.", testCase)
		}
		iterations[testCase]++
		c.run.Records = append(c.run.Records, t)
		return t, nil
	})
}
