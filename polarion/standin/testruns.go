package standin

import (
	"regexp"
	"slices"
	"strings"

	"remit/polarion/standin/internal/lucene"
)

type testRun struct {
	record
	ID       string
	Template string `json:",omitempty"`
	Records  []*testRecord
}

func (r *testRun) identity() ref { return ref{"testruns", r.Project + "/" + r.ID} }

func (r *testRun) view(c *call) view {
	attrs := r.attributes()
	attrs["id"] = r.ID
	return view{attrs, []relation{
		toOne("project", projectRef(r.Project)),
		toOne("author", userRef(r.Author)),
		toOne("template", ref{"testruns", r.Template}),
	}, links{Self: c.url(r.identity()), Portal: c.base + portal(r.Project, "testrun", r.ID)}}
}

func (c *call) getRun() (response, error) { return c.one(c.run) }

func (c *call) listRuns() (response, error) {
	templates := c.query.Get("templates") == "true"
	runs := slices.DeleteFunc(inKeyOrder(c.project.Runs), func(r *testRun) bool {
		return (r.Fields["isTemplate"].String() == "true") != templates
	})
	return listMatching(c, runs, func(r *testRun) index {
		return func(name string) lucene.Field {
			if strings.TrimSuffix(name, sortSuffix) == "id" {
				return keys(r.ID)
			}
			return c.indexed(&r.record, "testruns", name)
		}
	})
}

var plainRunID = regexp.MustCompile(`^[\w-]+$`)

func (c *call) createRuns() (response, error) {
	type newRun struct {
		ID     string `json:"id"`
		Fields values `json:",embed"` //nolint:staticcheck // it does not know this option yet
	}
	return createEach(c, "testruns", func(in envelope, attrs newRun) (*testRun, error) {
		template, err := in.related("template", "testruns")
		r := &testRun{record: c.newRecord(), ID: attrs.ID, Template: template}
		switch {
		case err != nil:
			return nil, err
		case r.ID == "":
			return nil, in.missing("id")
		case !plainRunID.MatchString(r.ID) && !c.opts.Quirks.AnyRunID:
			return nil, badBody(in.attribute("id"), "The id '%s' has characters that are not allowed.", r.ID)
		case c.project.Runs[r.ID] != nil:
			return nil, conflict(in.at, r.identity(), "The Test Run '%s' already exists.", r.ID)
		}
		r.Fields.setDefault("status", "open")
		put(c, c.project.Runs, r.ID, r)
		return r, c.changeRun(r, in, attrs.Fields)
	})
}

func (c *call) patchRun() (response, error) {
	c.edit(&c.run.record)
	return patchOne(c, c.run, func(in envelope, attrs values) error { return c.changeRun(c.run, in, attrs) })
}

var caseSelections = []string{
	"", "manualSelection", "staticQueryResult", "dynamicQueryResult", "staticLiveDoc", "dynamicLiveDoc", "automatedProcess",
}

func (c *call) changeRun(r *testRun, in envelope, attrs values) (err error) {
	if by := attrs["selectTestCasesBy"].String(); !slices.Contains(caseSelections, by) {
		return badBody(in.attribute("selectTestCasesBy"), "Unknown way to select test cases: '%s'.", by)
	}
	r.Fields, err = c.project.schema("testruns", r.kind()).merge(in, r.Fields, attrs)
	return err
}
