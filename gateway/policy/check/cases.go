package check

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

// Case is an input and what the policy should make of it.
type Case struct {
	Name   string
	File   string
	Line   int
	Input  ast.Value
	Expect Expectation
}

// caseFile is a file of cases as it is written.
type caseFile struct {
	Roster jsontext.Value `json:"roster"` // read by package roster instead
	State  state          `json:"state"`
	Caller input.Caller   `json:"caller"` // for the cases that name none
	Cases  []caseEntry    `json:"cases"`
}

type caseEntry struct {
	Name   string         `json:"name"`
	State  *state         `json:"state"` // on top of the file's
	Caller *input.Caller  `json:"caller"`
	Call   *call          `json:"call"`
	Input  jsontext.Value `json:"input"` // instead of the three above
	Expect Expectation    `json:"expect"`
}

// ReadCases reads a file of cases; name appears in messages. Its error is [Problems].
//
//	roster: …                 # as in a team file
//	state:                    # what people have decided since; a case may add its own
//	  paused: [analyst/PU]    # also ended, and retired agents and disabled connections
//	  standing: {analyst/PU: [tracker__create_issue]}
//	  reviews: {tracker__merge: changed}    # the others count as accepted
//	caller: {agent: analyst, project: PU}   # or {person: lead}; a case may name its own
//	cases:
//	  - name: a write waits
//	    call: {tool: tracker__create_issue, args: {repo: acme/app}}
//	    expect: {effect: hold, rules: [connection.approve]}
//	  - name: so does a change to a person's item
//	    call: {tool: update_field, polarion: {targets: [{type: risk}], users: [lead]}}
//	    expect: {effect: hold, including: [write.persons_held]}
//
// A call names a tool, an offer, an operation, a model, git, web, a resource, a prompt or the kind run.
// It may give a time and any other member of [input.Facts]; work: {} puts it in a task.
// A target takes its access and kind from the
// tool and its project from the caller. A case may give a whole input instead.
// The expected rules are all of them; to name only some, write including instead.
func ReadCases(name string, data []byte) ([]Case, error) {
	doc := &document{name: name}
	var file caseFile
	if !doc.read(data, &file) {
		return nil, doc.err()
	}
	team := doc.team()
	if len(file.Cases) == 0 {
		doc.at("cases").report("the file has no cases")
	}
	if err := doc.err(); err != nil {
		return nil, err
	}
	file.State.apply(team, doc.at("state"))
	cases := make([]Case, len(file.Cases))
	for i, entry := range file.Cases {
		cases[i] = entry.read(doc.at("cases", strconv.Itoa(i)), team, file.Caller)
	}
	if err := doc.err(); err != nil {
		return nil, err
	}
	return cases, nil
}

func (e caseEntry) read(at spot, team *roster.Roster, caller input.Caller) Case {
	c := Case{Name: e.Name, File: at.doc.name, Line: at.line, Expect: e.Expect.read(at.in("expect"))}
	if e.Name == "" {
		at.report("the case needs a name")
	}
	switch {
	case e.Input != nil && (e.Call != nil || e.Caller != nil || e.State != nil):
		at.in("input").report("a case with an input takes no call, caller or state")
	case e.Input != nil:
		c.Input = readInput(e.Input, at.in("input"))
	case e.Call == nil:
		at.report("the case needs a call or an input")
	default:
		if e.Caller != nil {
			caller = *e.Caller
		}
		if e.State != nil {
			team = team.Clone()
			e.State.apply(team, at.in("state"))
		}
		c.Input = e.Call.input(roster.NewSnapshot(0, team), caller, at.in("call"))
	}
	return c
}

// readInput reads a whole input. Its facts may be missing or of the wrong type,
// as a test of just that would have them, but not misspelt.
func readInput(data jsontext.Value, at spot) ast.Value {
	in, err := policy.ParseInput(data)
	if err != nil {
		at.report("%v", err)
		return nil
	}
	for _, f := range fieldsOf(in) {
		if _, stray := schemaAt(f.path); stray != nil && stray.index == len(f.path)-1 {
			at.in(keysAlong(f.path)...).report("%v", stray)
		}
	}
	return in
}

func keysAlong(path ast.Ref) []string {
	keys := make([]string, len(path))
	for i, step := range path {
		keys[i] = unquoted(step.Value)
	}
	return keys
}

// casesOf reads all the cases in a bundle.
func casesOf(files policy.Files) (cases []Case, problems []Problem) {
	for _, name := range files.Paths() {
		if IsCases(name) {
			read, err := ReadCases(name, files[name])
			if err != nil {
				problems = append(problems, problemsOf(err)...)
			}
			cases = append(cases, read...)
		}
	}
	return cases, problems
}

// run judges the case. The tracer may be nil.
func (c Case) run(ctx context.Context, b *policy.Bundle, tracer topdown.QueryTracer) Result {
	start := time.Now()
	d := b.WithTimeout(timeLimit).DecideValue(ctx, c.Input, tracer)
	result := Result{Name: c.Name, File: c.File, Line: c.Line, Status: Passed, Seconds: time.Since(start).Seconds()}
	if got := verdictOf(d); !c.Expect.metBy(got) {
		result.Status = Failed
		result.Details = []string{fmt.Sprintf("expected %v, got %v", c.Expect, got), policy.Reasons(d.Findings)}
	}
	return result
}
