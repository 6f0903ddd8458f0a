package check

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// Trial is a call that is only imagined. Its input is built as a case's is.
type Trial struct {
	Kind           input.Kind // a tool call, git or web
	Agent, Project string
	InTask         bool
	Time           time.Time

	Tool   string
	Args   *input.Args
	Target TrialTarget // for a Polarion tool

	Connection, Repository string
	Refs                   []input.Ref // none for a fetch

	Method, URL string

	// Facts is YAML with the keys of a case's call, for what the fields above cannot say.
	Facts string
}

// TrialTarget is the item or document that a trial acts on.
type TrialTarget struct {
	Type   string
	Maker  string // an agent, or "" for a person
	Edited bool   // by someone else since
	Status string // where a workflow action takes it
}

// Input returns what the policy would be given under a roster.
func (t Trial) Input(s *roster.Snapshot) (ast.Value, error) {
	var c call
	doc := &document{}
	if strings.TrimSpace(t.Facts) != "" {
		if doc.parse([]byte(t.Facts), "the further facts as keys with values"); doc.root == nil || !decode(doc, doc.root, &c) {
			return nil, inWords(doc.problems)
		}
	}
	t.fill(&c)
	in := c.input(s, input.Caller{Agent: t.Agent, Project: t.Project}, spot{doc: doc})
	return in, inWords(doc.problems)
}

func inWords(problems []Problem) error {
	var faults []error
	for _, p := range tidy(problems) {
		faults = append(faults, errors.New(p.Message))
	}
	return errors.Join(faults...)
}

func (t Trial) fill(c *call) {
	c.Kind, c.Time = t.Kind, t.Time.Format(time.RFC3339Nano)
	if t.InTask {
		c.Work = cmp.Or(c.Work, &work{})
	}
	switch t.Kind {
	case input.KindGit:
		c.Connection, c.Git = t.Connection, cmp.Or(c.Git, &gitCall{})
		c.Git.Repository = t.Repository
		for _, r := range t.Refs {
			c.Git.Refs = append(c.Git.Refs, ref(r))
		}
	case input.KindWeb:
		c.Web = cmp.Or(c.Web, &webCall{})
		c.Web.Method, c.Web.URL = t.Method, t.URL
	default:
		c.Tool, c.Args = t.Tool, cmp.Or(t.Args, c.Args)
		if tool := input.BuiltinNamed(t.Tool); tool.InPolarion() {
			if c.Polarion = cmp.Or(c.Polarion, &polarionCall{}); c.Polarion.Targets == nil {
				c.Polarion.Targets = []target{t.Target.of(tool)}
			}
		}
	}
}

func (t TrialTarget) of(tool input.Builtin) target {
	filled := target{Target: input.Target{Type: t.Type}}
	if tool.Access != input.Create {
		filled.Maker, filled.Intact = t.Maker, new(t.Maker != "" && !t.Edited)
	}
	if tool.Access == input.RunAction {
		filled.Transition = &input.Transition{To: t.Status}
	}
	return filled
}
