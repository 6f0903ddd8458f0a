package roster

import (
	"fmt"
	"slices"
	"strings"
)

// references checks that whatever an entry names is on the team.
type references struct {
	team   directory
	before directory // the team before a file was applied, to explain what pruning took

	people map[string]string // by their Polarion users, in lower case
}

func newReferences(team, before []located) references {
	r := references{newDirectory(team), newDirectory(before), map[string]string{}}
	for _, e := range team {
		if p, ok := e.entry.(Person); ok && p.PolarionUser != "" {
			r.people[strings.ToLower(p.PolarionUser)] = p.ID
		}
	}
	return r
}

func (r references) check(at place, e entry) {
	switch e := e.(type) {
	case Agent:
		r.checkAgent(at, e)
	case Engagement:
		r.checkEngagement(at, e)
	}
}

func (r references) checkAgent(at place, a Agent) {
	at.in("model").ifSet(a.Model, r.model)
	r.checkHarness(at.in("harness"), a)
	each(at.in("skills"), a.Skills, r.exists(KindSkill))
	each(at.in("connections"), a.Connections, r.exists(KindConnection))
	if a.Unprefixed != "" && !slices.Contains(a.Connections, a.Unprefixed) {
		at.in("unprefixed").errorf("%s is not one of the agent's connections", quote(a.Unprefixed))
	}
	if a.Polarion != nil {
		r.checkBot(at.in("polarion"), *a.Polarion)
	}
}

// spoken has the one format of each harness that does not speak them all.
var spoken = map[string]string{HarnessClaudeCode: FormatAnthropic, HarnessCodex: FormatOpenAIResponses}

func (r references) checkHarness(at place, a Agent) {
	id, _, _ := strings.Cut(a.Model, ":")
	provider, found := r.team[key{KindProvider, id}].entry.(Provider)
	switch want := spoken[a.Harness]; {
	case want == "":
	case a.Model == "":
		at.errorf("%s needs a model, from a provider of the format %s", a.Harness, want)
	case found && provider.Format != want:
		at.errorf("%s needs a model of the format %s, and provider %s has the format %s", a.Harness, want, quote(id), quote(provider.Format))
	}
}

// checkBot keeps an agent from working under another's name, and that user
// from losing their roles when the agent is let go.
func (r references) checkBot(at place, bot BotUser) {
	if person, taken := r.people[strings.ToLower(bot.User)]; taken {
		at.in("user").errorf("%s is the polarion_user of the person %s; give the agent a user of its own", quote(bot.User), person)
	}
	if service, ok := r.team[key{kind: KindPolarion}].entry.(Polarion); ok && service.Secret == bot.Secret {
		at.in("secret").errorf("%s is the service account's token; give the agent one of its own", quote(bot.Secret))
	}
}

func (r references) checkEngagement(at place, e Engagement) {
	at.in("agent").ifSet(e.Agent, r.exists(KindAgent))
	at.in("supervisor").ifSet(e.Supervisor, r.exists(KindPerson))
	each(at.in("deputies"), e.Deputies, r.exists(KindPerson))
	each(at.in("delegates_to"), e.DelegatesTo, r.exists(KindAgent))
	for _, id := range sortedKeys(e.Connections) {
		at.in("connections").in(id).must(id, r.exists(KindConnection))
	}
}

func (r references) exists(kind string) rule {
	return func(id string) error {
		switch k := (key{kind, id}); {
		case r.team.has(k), k == key{KindPerson, Admin}:
			return nil
		case r.before.has(k):
			return fmt.Errorf("%s %s is not in the file, so --prune would remove it", kind, quote(id))
		}
		return fmt.Errorf("there is no %s %s", kind, quote(id))
	}
}

func (r references) model(name string) error {
	id, model, _ := strings.Cut(name, ":")
	provider, ok := r.team[key{KindProvider, id}].entry.(Provider)
	if !ok {
		return r.exists(KindProvider)(id)
	}
	if _, ok := provider.Models[model]; !ok {
		return fmt.Errorf("provider %s has no model %s", quote(id), quote(model))
	}
	return nil
}
