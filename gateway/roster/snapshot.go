package roster

import (
	"cmp"
	"slices"
)

// Snapshot is one revision of the roster. It is shared between goroutines, so
// neither it nor anything that its methods return may be changed.
type Snapshot struct {
	Revision int64
	Roster   *Roster

	people      map[string]*Person
	agents      map[string]*Agent
	connections map[string]*Connection
	engagements map[engagementKey]*Engagement
	standing    map[standingKey]bool
	supervised  map[string][]string // projects, by person
}

type engagementKey struct{ agent, project string }

type standingKey struct{ agent, project, connection, tool string }

// NewSnapshot indexes r, which the caller must not change afterwards.
func NewSnapshot(revision int64, r *Roster) *Snapshot {
	s := &Snapshot{
		Revision:    revision,
		Roster:      r,
		people:      index(r.Team.People, func(p *Person) string { return p.ID }),
		agents:      index(r.Team.Agents, func(a *Agent) string { return a.ID }),
		connections: index(r.Team.Connections, func(c *Connection) string { return c.ID }),
		engagements: index(r.Team.Engagements, func(e *Engagement) engagementKey { return engagementKey{e.Agent, e.Project} }),
		standing:    make(map[standingKey]bool, len(r.Standing)),
		supervised:  supervisedBy(r.Team.Engagements),
	}
	for _, a := range r.Standing {
		s.standing[standingKey{a.Agent, a.Project, a.Connection, a.Tool}] = true
	}
	admin := *cmp.Or(s.people[Admin], &Person{ID: Admin})
	if !slices.Contains(admin.Roles, RoleAdmin) {
		admin.Roles = append([]string{RoleAdmin}, admin.Roles...)
	}
	s.people[Admin] = &admin
	return s
}

func supervisedBy(engagements []Engagement) map[string][]string {
	projects := map[string][]string{}
	for _, e := range engagements {
		for _, person := range append([]string{e.Supervisor}, e.Deputies...) {
			projects[person] = append(projects[person], e.Project)
		}
	}
	for person, all := range projects {
		slices.Sort(all)
		projects[person] = slices.Clip(slices.Compact(all))
	}
	return projects
}

func index[K comparable, V any](entries []V, key func(*V) K) map[K]*V {
	m := make(map[K]*V, len(entries))
	for i := range entries {
		m[key(&entries[i])] = &entries[i]
	}
	return m
}

// Person returns the person with that id, or nil.
func (s *Snapshot) Person(id string) *Person { return s.people[id] }

// Supervised returns in order the projects in which a person is some agent's supervisor or deputy.
func (s *Snapshot) Supervised(person string) []string { return s.supervised[person] }

// Agent returns the agent with that id and its status, or nil and [Missing].
func (s *Snapshot) Agent(id string) (*Agent, Status) {
	return withStatus(s.agents[id], s.Roster.Agents[id])
}

// Connection returns the connection with that id and its status, or nil and [Missing].
func (s *Snapshot) Connection(id string) (*Connection, Status) {
	return withStatus(s.connections[id], s.Roster.Connections[id])
}

// Engagement returns an agent's engagement in a project and its status, or nil and [Missing].
func (s *Snapshot) Engagement(agent, project string) (*Engagement, Status) {
	return withStatus(s.engagements[engagementKey{agent, project}], s.Roster.Engagements[EngagementID(agent, project)])
}

func withStatus[T any](entry *T, stopped Status) (*T, Status) {
	if entry == nil {
		return nil, Missing
	}
	return entry, cmp.Or(stopped, Active)
}

// HasStanding reports whether the engagement has a standing approval for the tool.
func (s *Snapshot) HasStanding(agent, project, connection, tool string) bool {
	return s.standing[standingKey{agent, project, connection, tool}]
}

// Review returns the review of a connection's tool. Its status is [New] if there is none.
func (s *Snapshot) Review(connection, tool string) Review {
	review := s.Roster.Reviews[connection][tool]
	review.Status = cmp.Or(review.Status, New)
	return review
}
