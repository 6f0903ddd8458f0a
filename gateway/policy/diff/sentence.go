package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"remit/gateway/input"
	"remit/gateway/policy"
)

// Sentence puts a widening in a few plain words: who could then do what, and where.
func (g Group) Sentence() string { return g.gist() + g.others() }

func (g Group) gist() string {
	var in struct {
		Kind      input.Kind     `json:"kind"`
		Project   string         `json:"project"`
		Tool      string         `json:"tool"`
		Operation string         `json:"operation"`
		Agent     input.Agent    `json:"agent"`
		Person    *input.Person  `json:"person"`
		Call      input.Call     `json:"call"`
		Polarion  input.Polarion `json:"polarion"`
	}
	_ = json.Unmarshal(g.Example.Input, &in) // a fact of another type is only left unsaid
	who, anyone, verb, project := in.Agent.ID, "an agent", "call", in.Project
	if in.Person != nil {
		who, anyone, verb = in.Person.ID, "a person", "perform"
	} else if in.Kind == input.KindOffer {
		verb = "see"
	}
	if g.Example.Source == FromGenerator { // its callers are made up
		who, in.Project = anyone, ""
	}
	text := fmt.Sprintf("%s could %s %s", who, verb, cmp.Or(in.Operation, in.Tool, string(in.Kind)))
	if len(in.Call.Scope.Named) > 0 {
		text += " on " + strings.Join(in.Call.Scope.Named, ", ")
	}
	if in.Project != "" {
		text += " in " + in.Project
	}
	return text + g.terms() + deeds(in.Polarion, in.Agent.ID, project)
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
