package polarion

import (
	"context"
	"time"
)

// TestRecord is the result of one test case in a test run. Polarion fills in nothing, and checks nothing.
type TestRecord struct {
	TestCase   string    `json:"-"`
	ExecutedBy string    `json:"-"`
	Result     string    `json:"result"`
	Comment    Text      `json:"comment,omitzero"`
	Executed   time.Time `json:"executed,omitzero"`
}

// CreateTestRun makes a test run with no records.
func (p Project) CreateTestRun(ctx context.Context, id, title string) error {
	type run struct {
		ID       string `json:"id"`
		Title    string `json:"title"`
		SelectBy string `json:"selectTestCasesBy"`
	}
	_, err := create(ctx, p.client, p.at("testruns"), resource[run]{Type: "testruns", Attributes: run{id, title, "automatedProcess"}})
	return err
}

// AddTestRecords adds records to a test run.
func (p Project) AddTestRecords(ctx context.Context, run string, records []TestRecord) error {
	_, err := create(ctx, p.client, p.at("testruns", run, "testrecords"), each(records, func(r TestRecord) resource[TestRecord] {
		r.Executed = r.Executed.UTC().Truncate(time.Second)
		related := map[string]relationship{"testCase": to("workitems", p.full(r.TestCase))}
		if r.ExecutedBy != "" {
			related["executedBy"] = to("users", r.ExecutedBy)
		}
		return resource[TestRecord]{Type: "testrecords", Attributes: r, Relationships: related}
	})...)
	return err
}

// TestRecords returns a test run's records. A test case of another project is named as project/id.
func (p Project) TestRecords(ctx context.Context, run string) ([]TestRecord, error) {
	found, err := getAll[resource[TestRecord]](ctx, p.client, p.at("testruns", run, "testrecords").fields("testrecords", all))
	return each(found, func(r resource[TestRecord]) TestRecord {
		r.Attributes.TestCase, _ = p.local(r.Relationships["testCase"].id())
		r.Attributes.ExecutedBy = r.Relationships["executedBy"].id()
		return r.Attributes
	}), err
}
