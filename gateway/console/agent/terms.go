package agent

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/roster"
)

// A wizard takes an engagement's terms through a review to the roster.
type wizard struct {
	Hire bool
	root string
}

var (
	hiring  = wizard{true, "/hire"}
	editing = wizard{false, "/agents"}
)

// terms is the form as it was typed, so that each step can hand it to the next.
type terms struct {
	Supervisor  string
	Deputies    []string
	Budget      string `form:"budget_usd"`
	Rate        string `form:"calls_per_minute"`
	Connections []string
	Scope       map[string]string // by connection, a value a line
	Resources   map[string]string // likewise
	Prompts     map[string]string // likewise
	Websites    string
	DelegatesTo []string `form:"delegates_to"`
	Reviewed    int64    // the roster's revision
}

func termsOf(e *roster.Engagement) terms {
	t := terms{
		Supervisor: e.Supervisor, Deputies: e.Deputies, Budget: e.Budget.String(), Websites: strings.Join(e.Websites, "\n"), DelegatesTo: e.DelegatesTo,
		Connections: slices.Sorted(maps.Keys(e.Connections)), Scope: map[string]string{},
		Resources: map[string]string{}, Prompts: map[string]string{},
	}
	if e.CallsPerMinute != nil {
		t.Rate = strconv.Itoa(*e.CallsPerMinute)
	}
	for id, grant := range e.Connections {
		t.Scope[id] = strings.Join(grant.Scope, "\n")
		t.Resources[id], t.Prompts[id] = strings.Join(grant.Resources, "\n"), strings.Join(grant.Prompts, "\n")
	}
	return t
}

func (t terms) engagement(agent, project string) (e roster.Engagement, err error) {
	e = roster.Engagement{Agent: agent, Project: project, Supervisor: t.Supervisor, Deputies: t.Deputies, DelegatesTo: t.DelegatesTo}
	e.Websites = lines(strings.ToLower(strings.NewReplacer(",", "\n", " ", "\n").Replace(t.Websites)))
	if e.Budget, err = roster.ParseUSD(cmp.Or(strings.TrimPrefix(strings.TrimSpace(t.Budget), "$"), "0")); err != nil {
		return e, frame.Invalid("budget_usd", "%v", err)
	}
	if rate := strings.TrimSpace(t.Rate); rate != "" {
		n, err := strconv.Atoi(rate)
		if e.CallsPerMinute = &n; err != nil {
			return e, frame.Invalid("calls_per_minute", "Give a whole number")
		}
	}
	for _, id := range t.Connections {
		if e.Connections == nil {
			e.Connections = map[string]roster.Grant{}
		}
		e.Connections[id] = roster.Grant{Scope: lines(t.Scope[id]), Resources: lines(t.Resources[id]), Prompts: lines(t.Prompts[id])}
	}
	return e, nil
}

// lines returns those that are not blank, each once.
func lines(text string) (values []string) {
	seen := map[string]bool{"": true}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !seen[line] {
			seen[line], values = true, append(values, line)
		}
	}
	return values
}

type termsPage struct {
	wizard
	Agent   *roster.Agent
	Project string
	Path    string // of the wizard's steps
	Terms   terms

	People, Deputies, Teammates, Systems []option

	Offer  ops.Offer
	Review *ops.OfferReview
}

type option struct {
	ID, Note string
	Chosen   bool
	Scoped   bool // for a system
}

// page starts a step, and refuses someone who could not finish.
func (w wizard) page(v *frame.Visit) (*termsPage, *roster.Snapshot, error) {
	agent, project := named(v)
	team, err := v.Candidates(v.Context(), agent, project, w.Hire)
	if err != nil {
		return nil, nil, err
	}
	v.Project = project
	p := &termsPage{wizard: w, Project: project, Path: under(w.root, agent, project)}
	if p.Agent, _ = team.Agent(agent); p.Agent == nil {
		return nil, nil, frame.Fail(http.StatusNotFound, "The pool has no agent %.80q.", agent)
	}
	p.Offer = ops.Offer{Engagement: roster.Engagement{Agent: agent, Project: project}, Hire: w.Hire}
	return p, team, p.Offer.Fits(team)
}

func (w wizard) open(v *frame.Visit) (*termsPage, error) {
	p, team, err := w.page(v)
	if err != nil {
		return nil, err
	}
	if e, _ := team.Engagement(named(v)); e != nil {
		p.Terms = termsOf(e)
	}
	p.offerChoices(team)
	return p, nil
}

// reopen goes back from the review.
func (w wizard) reopen(v *frame.Visit, t terms) (*termsPage, error) {
	p, team, err := w.page(v)
	if err != nil {
		return nil, err
	}
	p.Terms = t
	p.offerChoices(team)
	return p, nil
}

func (p *termsPage) offerChoices(team *roster.Snapshot) {
	// What is chosen comes first and in its own order, so that an untouched list is no change.
	options := func(chosen, others []string, note func(id string) string) (list []option) {
		for _, id := range lines(strings.Join(slices.Concat(chosen, others), "\n")) {
			list = append(list, option{ID: id, Note: note(id), Chosen: slices.Contains(chosen, id)})
		}
		return list
	}
	var people, teammates []string
	for _, person := range team.Roster.Team.People {
		people = append(people, person.ID)
	}
	for _, e := range team.Roster.Team.Engagements {
		if e.Project == p.Project && e.Agent != p.Agent.ID {
			teammates = append(teammates, e.Agent)
		}
	}
	people = append(people, roster.Admin)
	member := func(id string) string {
		if person := team.Person(id); person != nil && slices.Contains(person.Projects, p.Project) {
			return "member of " + p.Project
		}
		return ""
	}
	p.People, p.Deputies = options([]string{p.Terms.Supervisor}, people, member), options(p.Terms.Deputies, people, member)
	p.Teammates = options(p.Terms.DelegatesTo, teammates, func(id string) string {
		a, _ := team.Agent(id)
		return cmp.Or(a, new(roster.Agent)).Role
	})
	for _, system := range options(p.Terms.Connections, p.Agent.Connections, func(string) string { return "" }) {
		if c, _ := team.Connection(system.ID); c != nil {
			system.Scoped = c.TakesScope() || p.Terms.Scope[c.ID] != ""
			p.Systems = append(p.Systems, system)
		}
	}
}

func (w wizard) offer(v *frame.Visit, t terms) (*termsPage, error) {
	p, _, err := w.page(v)
	if err != nil {
		return nil, err
	}
	p.Terms, p.Offer.Roster = t, t.Reviewed
	p.Offer.Engagement, err = t.engagement(named(v))
	return p, err
}

func (w wizard) review(v *frame.Visit, t terms) (*termsPage, error) {
	p, err := w.offer(v, t)
	if err != nil {
		return nil, err
	}
	p.Review, err = v.ReviewOffer(v.Context(), p.Offer)
	return p, besideItsField(p.Offer, err)
}

func (w wizard) save(v *frame.Visit, t terms) (frame.Done, error) {
	p, err := w.offer(v, t)
	if err != nil {
		return frame.Done{}, err
	}
	done := frame.Done{To: p.Path, Notice: "The new terms are in force."}
	if w.Hire {
		done = frame.Done{To: p.Path + "/done"}
	}
	return done, besideItsField(p.Offer, v.MakeOffer(v.Context(), p.Offer))
}

// besideItsField places the roster's first complaint, which reads "engagement ID: FIELD: fault".
func besideItsField(o ops.Offer, err error) error {
	if _, invalid := errors.AsType[ops.InvalidError](err); !invalid {
		return err
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	field, fault, found := strings.Cut(strings.TrimPrefix(first, fmt.Sprintf("engagement %s: ", o.ID())), ": ")
	if !found || !slices.Contains([]string{"supervisor", "budget_usd", "calls_per_minute", "websites"}, field) {
		return err
	}
	return frame.Invalid(field, "%s", fault)
}

// labelOf words a field of a team file as the form does.
func labelOf(field string) string {
	if system, ok := strings.CutPrefix(field, "connections."); ok {
		for suffix, label := range map[string]string{".scope": "Scope in ", ".resources": "Resources of ", ".prompts": "Prompts of "} {
			if system, ok := strings.CutSuffix(system, suffix); ok {
				return label + system
			}
		}
		return "The system " + system
	}
	return cmp.Or(map[string]string{
		"supervisor": "Supervisor", "deputies": "Deputies", "budget_usd": "Budget in US dollars", "calls_per_minute": "Tool calls a minute",
		"websites": "Websites", "delegates_to": "May delegate to",
	}[field], field)
}
