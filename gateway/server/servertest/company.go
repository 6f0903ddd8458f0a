package servertest

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/server"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// Scale is the size of a [Company].
type Scale struct {
	Name                       string
	Agents, Connections, Tools int // tools of each connection
	Tasks, Holds, Decisions    int // the holds are pending; one decision in five was about another, which has ended
}

// Scales are a first team, and ten times a usual company.
var Scales = []Scale{{"small", 10, 2, 20, 10, 10, 1000}, {"large", 1000, 50, 200, 1000, 1000, 100_000}}

// Company is a gateway of some scale, for benchmarks. Each of its agents a0, a1, … has one of the
// connections c0, c1, …, and the agent "everywhere" has them all. All work in the project P.
type Company struct {
	*Gateway
	Scale
	Team string // its team file
}

// companyTool is about as long as a tool of GitHub's server.
const companyTool = `{"name":"tool%d","description":"Lists or changes the issues of a repository. %s","inputSchema":{"type":"object","required":["repo"],` +
	`"properties":{"repo":{"type":"string","description":"The repository, as owner/name."},"title":{"type":"string","description":"The issue's title."},` +
	`"state":{"type":"string","enum":["open","closed"]},"labels":{"type":"array","items":{"type":"string"}},"page":{"type":"number","minimum":1}}}}`

// StartCompany starts a company whose tools are all accepted. Those with an odd number need approval.
func StartCompany(t testing.TB, s Scale) *Company {
	t.Helper()
	var terms, ids, grants, connections, agents, engagements []string
	for n := range s.Tools {
		terms = append(terms, fmt.Sprintf("tool%d: %s", n, []string{"read", "approve"}[n%2]))
	}
	for n := range s.Connections {
		upstream, definitions := upstreamtest.New(t, upstreamtest.Options{}), make([]string, s.Tools)
		for tool := range definitions {
			definitions[tool] = fmt.Sprintf(companyTool, tool, strings.Repeat(fmt.Sprintf("Server %d answers a page at a time. ", n), 10))
		}
		upstream.SetToolsQuietly(definitions...)
		ids, grants = append(ids, fmt.Sprint("c", n)), append(grants, fmt.Sprintf("c%d: {scope: [acme/app]}", n))
		connections = append(connections, fmt.Sprintf("  - {id: c%d, url: %q, scope: ['{repo}'], tools: {%s}}\n", n, upstream.URL, strings.Join(terms, ", ")))
	}
	engage := func(id, connections, grants string) {
		agents = append(agents, fmt.Sprintf("  - {id: %s, connections: [%s]}\n", id, connections))
		engagements = append(engagements, fmt.Sprintf("  - {agent: %s, project: P, supervisor: admin, connections: {%s}}\n", id, grants))
	}
	for n := range s.Agents {
		engage(fmt.Sprint("a", n), ids[n%len(ids)], grants[n%len(ids)])
	}
	engage("everywhere", strings.Join(ids, ", "), strings.Join(grants, ", "))
	c := &Company{Gateway: Start(t, server.Options{}), Scale: s}
	c.Team = "connections:\n" + strings.Join(connections, "") + "agents:\n" + strings.Join(agents, "") + "engagements:\n" + strings.Join(engagements, "")
	c.Apply(c.Team, ids...)
	return c
}

// Work gives the company its tasks, held calls and past decisions.
func (c *Company) Work() *Company {
	c.t.Helper()
	c.FillLedger(c.Decisions, 200, c.Gateway.Gateway.Now())
	for n := range c.Tasks {
		Must(c.Admin.CreateTask(c.t.Context(), wire.NewTask{Agent: fmt.Sprint("a", n%c.Agents), Project: "P", Title: "Prüfung der Pumpe"}))(c.t)
	}
	Must(0, c.Gateway.Gateway.Store.Write(c.addEndedHolds))(c.t)
	agents := []*Agent{c.Agent("a0", "P"), c.Agent("everywhere", "P")} // one alone would pass its rate
	for n := range c.Holds {
		agents[n%2].Hold("c0__tool1", fmt.Sprintf(`{"repo":"acme/app","title":"Issue %d"}`, n))
	}
	return c
}

func (c *Company) addEndedHolds(tx *store.Tx) (err error) {
	g, args := c.Gateway.Gateway, store.NewPayload([]byte(InScope))
	call := holds.Call{Caller: gateway.Caller{Agent: "a2", Project: "P"}, Connection: "c0", Tool: "tool1"}
	for n := 0; n < c.Decisions/5 && err == nil; n++ {
		err = g.Holds.Add(tx, &holds.Hold{ID: store.NewID(), Status: holds.Done, Call: call, Args: args.Digest, Created: g.Now(), Ended: g.Now()}, args)
	}
	return err
}
