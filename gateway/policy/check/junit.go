package check

import (
	"cmp"
	"encoding/xml"
	"io"
	"strconv"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Skipped *struct{}     `xml:"skipped"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report for a CI server. Each check beyond the tests is a
// test case too, so the file shows a failure whenever the report is not OK.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: "policy", Time: seconds(r.Seconds)}
	for _, t := range r.Tests {
		suite.add(t)
	}
	for _, check := range append(r.checks(), outcome{"lint", stringsOf(r.Problems)}) {
		result := Result{Name: check.name, Status: Passed, Details: check.failures}
		if len(check.failures) > 0 {
			result.Status = Failed
		}
		suite.add(result)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}

func (s *junitSuite) add(r Result) {
	c := junitCase{Name: r.Name, Class: cmp.Or(r.File, s.Name), File: r.File, Line: r.Line, Time: seconds(r.Seconds)}
	switch r.Status {
	case Failed:
		s.Failures++
		text := strings.Join(r.Details, "\n")
		first, _, _ := strings.Cut(text, "\n")
		c.Failure = &junitFailure{Message: excerpt(first, maxSentence), Text: text}
	case Skipped:
		s.Skipped++
		c.Skipped = &struct{}{}
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}

// seconds avoids exponents, which the format does not allow.
func seconds(s float64) string { return strconv.FormatFloat(s, 'f', 3, 64) }
