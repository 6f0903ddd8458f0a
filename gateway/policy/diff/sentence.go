package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"remit/gateway/input"
	"remit/gateway/policy"
)

// Sentence puts a widening in a few plain words: who could then do what, and where.
func (g Group) Sentence() string { return g.gist("could", g.terms()) + g.others() }

// Gained puts a widening's example in plain words. It is "" if the example is withheld, or no real call is like it.
func (g Group) Gained() string { return g.ifReal("could", g.terms()) }

// Lost is [Group.Gained] for a narrowing.
func (g Group) Lost() string {
	switch {
	case g.To != policy.Hold:
		return g.ifReal("could no longer", "")
	case g.From == policy.Hold:
		return g.ifReal("would need more approval to", "")
	default:
		return g.ifReal("would need approval to", "")
	}
}

func (g Group) ifReal(verb, terms string) string {
	if g.Example.Input == nil || g.Example.Implausible {
		return ""
	}
	return g.gist(verb, terms)
}

// told is the part of an input that a sentence tells of.
type told struct {
	Kind      input.Kind       `json:"kind"`
	Project   string           `json:"project"`
	Tool      string           `json:"tool"`
	Operation string           `json:"operation"`
	Agent     input.Agent      `json:"agent"`
	Person    *input.Person    `json:"person"`
	Call      input.Call       `json:"call"`
	Polarion  input.Polarion   `json:"polarion"`
	Work      *input.Work      `json:"work"`
	Teamwork  input.Teamwork   `json:"teamwork"`
	Model     input.Model      `json:"model"`
	Git       input.Git        `json:"git"`
	Web       input.Web        `json:"web"`
	Workspace *input.Workspace `json:"workspace"`

	Content    input.Content    `json:"content"`
	Connection input.Connection `json:"connection"`
}

func (g Group) gist(verb, terms string) string {
	var in told
	_ = json.Unmarshal(g.Example.Input, &in) // a fact of another type is only left unsaid
	madeUp := g.Example.Source == FromGenerator
	who, anyone, deed := in.Agent.ID, "an agent", "call "+cmp.Or(in.Tool, string(in.Kind))
	switch {
	case in.Person != nil:
		who, anyone, deed = in.Person.ID, "a person", "perform "+cmp.Or(in.Operation, in.Tool, string(in.Kind))
	case in.Kind == input.KindOffer:
		deed = "see " + in.Tool
	case in.Kind == input.KindRun:
		deed = "start a run"
	case in.Kind == input.KindModel:
		deed = modelCall(in.Model, in.Agent.Model)
	case in.Kind == input.KindGit:
		deed = overGit(in.Git, g.Rules)
	case in.Kind == input.KindWeb:
		deed = onTheWeb(in.Web, g.Rules)
	case in.Kind.IsContent():
		deed = ofContent(in)
	}
	if madeUp {
		who = anyone
	}
	text := who + " " + verb + " " + deed
	if len(in.Call.Scope.Named) > 0 {
		text += " on " + strings.Join(in.Call.Scope.Named, ", ")
	}
	if len(in.Call.Branches.Named) > 0 && slices.ContainsFunc(g.Rules, func(rule string) bool { return strings.HasPrefix(rule, "branch.") }) {
		text += " for the branch " + strings.Join(in.Call.Branches.Named, ", ")
	}
	if in.Project != "" && !madeUp {
		text += " in " + in.Project
	}
	if in.Person != nil {
		return text + g.capacity(in.Person)
	}
	return text + stage(in.Work) + terms + deeds(in.Polarion, in.Agent.ID, in.Project) + teamwork(in, madeUp) + fromWorkspace(in.Workspace)
}

func ofContent(in told) string {
	verb := map[input.Use]string{input.UseRead: "read", input.UseSubscribe: "subscribe to", input.UseComplete: "complete"}[in.Content.Operation]
	if verb == "" {
		return fmt.Sprintf("list the %ss of %s", in.Kind, in.Connection.ID)
	}
	return fmt.Sprintf("%s the %s %s of %s", verb, in.Kind, in.Content.Name, in.Connection.ID)
}

// capacity says as what a person acts, unless a roster's own person shows that.
func (g Group) capacity(p *input.Person) string {
	if g.Example.Source == FromRoster || len(g.Rules) == 0 {
		return ""
	}
	return map[string]string{
		"person.role":       " with the role " + strings.Join(p.Roles, " or "),
		"person.supervisor": " as a supervisor",
		"person.member":     " as a member of the project",
		"person.requester":  " as the one who asked for the work",
	}[g.Rules[0]]
}

func (g Group) terms() string {
	switch {
	case g.From == policy.Hold && g.To == policy.Hold:
		return " with less approval"
	case g.From == policy.Hold:
		return " without approval"
	case g.To == policy.Hold:
		return " with approval"
	default:
		return ""
	}
}

func (g Group) others() string {
	calls := 0
	for _, n := range g.Counts {
		calls += n
	}
	if calls < 2 {
		return ""
	}
	return fmt.Sprintf(" (and %d more like it)", calls-1)
}
