package preset_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"remit/gateway/preset"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

var commit, nextCommit = strings.Repeat("a", 40), strings.Repeat("b", 40)

// A shop is a gateway with every preset. One stand-in serves them all: it has each tool that a
// preset names, takes any arguments, and answers for a pull request as the real servers do.
type shop struct {
	*st.Office
	pull atomic.Pointer[pull]
}

type pull struct{ head, target string }

const shopTeam = `people: [{id: lead}]
agents: [{id: coder, connections: [github, gitlab, gitea]}]
engagements:
  - agent: coder
    project: PU
    supervisor: lead
    connections: {github: {scope: [acme/app, "docs/*"]}, gitlab: {scope: [acme/app, "docs/*"]}, gitea: {scope: [acme/app, "docs/*"]}}
`

func openShop(t *testing.T) *shop {
	t.Parallel()
	s := &shop{Office: st.StartOffice(t, server.Options{})}
	s.pull.Store(&pull{commit, "main"})
	tools := map[string]string{"newcomer": st.OfficeTool("newcomer", "No preset knows it.")}
	for _, p := range preset.All {
		for name := range filled(t, p).Tools {
			tools[name] = st.OfficeTool(name, "A stand-in.")
		}
	}
	delete(tools, "get_file_blame")
	s.Tracker.SetToolsQuietly(slices.Collect(maps.Values(tools))...)
	for _, name := range []string{"pull_request_read", "get_merge_request"} {
		s.Tracker.Handle(name, func(r *upstreamtest.Request) string {
			p := s.pull.Load()
			if p == nil {
				return r.Fail(-32603, "the host is down")
			}
			return upstreamtest.Text(fmt.Sprintf(`{"head":{"sha":%q},"base":{"ref":%q},"targetBranch":%[2]q}`, p.head, p.target))
		})
	}
	for _, p := range preset.All {
		s.Apply(string(st.Must(p.TeamFile(roster.Connection{ID: p.Name, URL: s.Tracker.URL}))(t)), p.Name)
	}
	s.Apply(shopTeam)
	s.Analyst = s.Agent("coder", "PU")
	return s
}

func filled(t *testing.T, p preset.Preset) *roster.Connection {
	t.Helper()
	c := &roster.Connection{ID: p.Name, Command: []string{"server"}}
	st.Same(t, "filling in "+p.Name, p.Fill(c), nil)
	return c
}

// sent returns how many calls of a tool the server has seen.
func (s *shop) sent(tool string) int {
	return len(slices.DeleteFunc(s.Tracker.Calls(), func(r upstreamtest.Request) bool { return r.Tool != tool }))
}

func pins(h wire.Held) (found []string) {
	for _, c := range h.Changes {
		found = append(found, c.Target+" "+c.Field+" "+c.New)
	}
	return found
}

// inApp returns arguments that name acme/app to a connection's tool, with more of them in JSON.
func inApp(tool, more string) string {
	if strings.HasPrefix(more, "{") {
		return more
	}
	place := `"owner":"acme","repo":"app"`
	if strings.HasPrefix(tool, "gitlab") {
		place = `"project_id":"acme/app"`
	}
	return "{" + strings.TrimSuffix(place+","+more, ",") + "}"
}
