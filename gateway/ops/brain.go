package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/dispatch"
	"remit/gateway/memory"
	"remit/gateway/policy/diff/outlook"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// aboutBrain judges a read of an engagement, and returns the roster that has it.
func (s Session) aboutBrain(ctx context.Context, operation, agent, project string) (*roster.Snapshot, error) {
	snapshot, facts := s.Gateway.Roster(), aboutEngagement(operation, agent, project)
	if e, _ := snapshot.Engagement(agent, project); e == nil {
		facts.Malformed = notFound("engagement", facts.Target)
	}
	facts.Read = true
	return snapshot, s.allow(ctx, facts)
}

// Instructions returns what an agent's next run would be told before a task or a chat, as mode says.
func (s Session) Instructions(ctx context.Context, agent, project, mode string) (string, error) {
	snapshot, err := s.aboutBrain(ctx, "team.read", agent, project)
	if err == nil { // they quote the memories
		_, err = s.aboutBrain(ctx, "memory.read", agent, project)
	}
	if err != nil {
		return "", err
	}
	return dispatch.Instructions(s.Gateway.Store, snapshot, s.newTask(wire.NewTask{Agent: agent, Project: project}, mode))
}

// MemoriesOf returns the memories that are in an agent's instructions, oldest first.
func (s Session) MemoriesOf(ctx context.Context, agent, project string) ([]wire.Memory, error) {
	if _, err := s.aboutBrain(ctx, "memory.read", agent, project); err != nil {
		return nil, err
	}
	return memory.For(s.Gateway.Store, agent, project)
}

// System is a connection as one engagement has it.
type System struct {
	ID      string
	Status  roster.Status
	InPool  bool // whether the agent's entry in the pool lists it
	Granted bool
	Scoped  bool // whether calls there name a place
	roster.Grant
	Git      bool
	Branches []string // the patterns in force
	Branched bool     // whether anything there names a branch
}

// ToolQuery selects a page of an engagement's tools.
type ToolQuery struct {
	Mode        string // of the work that they are used in
	Text        string // a part of the name
	Skip, Limit int
}

// Equipment is what an agent has to work with in a project.
type Equipment struct {
	Bundle  string // the revision that gave the marks
	Systems []System
	Tools   []MarkedTool // the built-in ones, then those of each system
	Total   int          // of all pages
}

// MarkedTool is a tool with what the active policy would do with its calls.
type MarkedTool struct {
	Connection  string
	Name        string // as it is listed for the agent
	Description string
	outlook.Prospect
}

// Equipment returns an engagement's systems and a page of its tools. Only that page is judged.
func (s Session) Equipment(ctx context.Context, agent, project string, q ToolQuery) (*Equipment, error) {
	snapshot, err := s.aboutBrain(ctx, "team.read", agent, project)
	if err != nil {
		return nil, err
	}
	bundle := s.Gateway.Bundle()
	ahead, err := outlook.New(bundle, snapshot, agent, project, q.Mode, s.Gateway.Now())
	if err != nil {
		return nil, err
	}
	kit := &Equipment{Bundle: bundle.Revision, Systems: systemsOf(snapshot, agent, project)}
	for i, system := range kit.Systems {
		if c, _ := snapshot.Connection(system.ID); system.Branched {
			kit.Systems[i].Branches = ahead.Branches(c)
		}
	}
	all := kit.choose(s.Gateway.Catalogue(snapshot, agent), q.Text)
	kit.Total, all = len(all), all[min(max(q.Skip, 0), len(all)):]
	for _, tool := range all[:min(len(all), q.Limit)] {
		marked, err := describeTool(tool)
		if err != nil {
			return nil, err
		}
		marked.Prospect = ahead.For(ctx, tool.Facts)
		kit.Tools = append(kit.Tools, marked)
	}
	return kit, ctx.Err()
}

// choose keeps the tools that are built in or of the engagement's systems, and have text in their name.
func (kit *Equipment) choose(tools []gateway.Tool, text string) []gateway.Tool {
	text = strings.ToLower(strings.TrimSpace(text))
	tools = slices.DeleteFunc(tools, func(t gateway.Tool) bool {
		known := t.Facts.Connection == "" || slices.ContainsFunc(kit.Systems, func(s System) bool { return s.ID == t.Facts.Connection })
		return !known || text != "" && !strings.Contains(strings.ToLower(t.Facts.ToolName()), text)
	})
	slices.SortStableFunc(tools, func(a, b gateway.Tool) int { return cmp.Compare(a.Facts.Connection, b.Facts.Connection) })
	return tools
}

func describeTool(tool gateway.Tool) (MarkedTool, error) {
	var listed struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	definition, err := tool.Definition()
	if err == nil {
		_ = json.Unmarshal(definition, &listed) // a description that is not text is only left out
	}
	return MarkedTool{Connection: tool.Facts.Connection, Name: cmp.Or(listed.Name, tool.Facts.ToolName()), Description: listed.Description}, err
}

// systemsOf returns the connections that the agent or its engagement names.
func systemsOf(snapshot *roster.Snapshot, agent, project string) (systems []System) {
	a, _ := snapshot.Agent(agent)
	e, _ := snapshot.Engagement(agent, project)
	ids := slices.AppendSeq(slices.Clone(a.Connections), maps.Keys(e.Connections))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		c, status := snapshot.Connection(id)
		grant, granted := e.Connections[id]
		system := System{ID: id, Status: status, InPool: slices.Contains(a.Connections, id), Granted: granted, Grant: grant, Git: c.Git != ""}
		system.Scoped, system.Branched = c.TakesScope(), system.Git || c.AnyTerms(func(t roster.Tool) bool { return len(t.Branch) > 0 })
		systems = append(systems, system)
	}
	return systems
}
