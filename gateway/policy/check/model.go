package check

import (
	"cmp"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// modelCall is [input.Model] as a case writes it: by default, a plain request to the agent's own model.
type modelCall struct {
	input.Model

	Priced *bool `json:"priced"` // by default, as the roster has it
}

// spending gives a model call or a run the facts that only those have.
func (c *call) spending(f *input.Facts, s *roster.Snapshot, agent string, at spot) {
	if f.Kind == input.KindModel {
		f.Model = cmp.Or(c.Model, &modelCall{}).filled(s, agent, at.in("model"))
	} else if c.Model != nil {
		at.in("model").report("a model call takes no tool, offer, operation or other kind")
	}
	if f.Kind != input.KindModel && f.Kind != input.KindRun {
		if f.Spend != nil {
			at.in("spend").report("only a model call or a run has a spend")
		}
		return
	}
	if f.Spend = cmp.Or(f.Spend, &input.Spend{}); f.Tool != "" || f.Args != nil {
		at.report("a model call or a run takes no tool or args")
	}
}

func (m *modelCall) filled(s *roster.Snapshot, agent string, at spot) *input.Model {
	f := m.Model
	if a, _ := s.Agent(agent); a != nil {
		f.Name = cmp.Or(f.Name, a.Model)
	}
	if f.Name == "" {
		at.report("%s has no model on the roster, so the call needs model: {name: …}", agent)
	}
	provider, name, _ := strings.Cut(f.Name, ":")
	for _, p := range s.Roster.Team.Providers {
		if p.ID == provider {
			_, f.Priced = p.Models[name]
			f.Format = cmp.Or(f.Format, p.Format)
		}
	}
	f.Priced, f.Format = *cmp.Or(m.Priced, &f.Priced), cmp.Or(f.Format, roster.FormatOpenAIChat)
	if known := inputSchema().Properties["model"].Properties["format"].Enum; !slices.Contains(known, f.Format) {
		at.in("format").report("%q is not a format%s", f.Format, oneOf(f.Format, known))
	}
	return &f
}
