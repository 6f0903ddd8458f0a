package demo

import (
	"context"
	"slices"
	"strings"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// Model is what the sample agents are to use from now on. The zero value is the scripted one.
type Model struct {
	Format, Name string
	URL          string // empty for the maker's own
	Key          string
	Prices       roster.Model
	Budget       roster.USD // for each engagement, what it has spent already included
}

const (
	scriptedPath   = "/scripted-model"
	scriptedPrefix = "scripted-" // of the providers' ids in sample/team.yaml
	keySecret      = "model-key"
)

func scriptedURL(address string) string { return "http://" + address + scriptedPath }

// OpenAI's base URLs have the version in them.
func scriptedURLv1(address string) string { return scriptedURL(address) + "/v1" }

// IsScripted reports whether a provider:model is the demo's scripted one.
func IsScripted(model string) bool { return strings.HasPrefix(model, scriptedPrefix) }

// useModel changes the models and the budgets in one step, so that a real model never has a sample's budget.
func (d *Demo) useModel(ctx context.Context, admin *client.Client, m Model) error {
	sample, err := roster.Parse("the demo's team", d.sampleTeam())
	if err != nil {
		return err
	}
	active, err := admin.Roster(ctx, wire.Active)
	if err != nil {
		return err
	}
	changed := roster.Team{Providers: sample.Team.Providers}
	if m.Format != "" {
		if _, err := admin.SetSecret(ctx, keySecret, m.Key); err != nil {
			return err
		}
		changed.Providers = []roster.Provider{{ID: m.Format, Format: m.Format, URL: m.URL, Secret: keySecret, Models: map[string]roster.Model{m.Name: m.Prices}}}
	}
	for _, a := range active.Roster.Team.Agents {
		i := slices.IndexFunc(sample.Team.Agents, func(s roster.Agent) bool { return s.ID == a.ID })
		if i < 0 {
			continue // it is the user's own
		}
		if a.Model = sample.Team.Agents[i].Model; m.Format != "" {
			a.Model = m.Format + ":" + m.Name
			changed.Engagements = append(changed.Engagements, withBudget(active.Roster.Team.Engagements, a.ID, m.Budget)...)
		}
		changed.Agents = append(changed.Agents, a)
	}
	return apply(ctx, admin, wire.Apply{Name: "the demo's model", Force: true}, changed)
}

func withBudget(all []roster.Engagement, agent string, budget roster.USD) (its []roster.Engagement) {
	for _, e := range all {
		if e.Budget = budget; e.Agent == agent {
			its = append(its, e)
		}
	}
	return its
}

// models returns each agent's provider:model.
func (d *Demo) models() map[string]string {
	models := map[string]string{}
	for _, a := range d.Server.Gateway.Roster().Roster.Team.Agents {
		if a.Model != "" {
			models[a.ID] = a.Model
		}
	}
	return models
}
