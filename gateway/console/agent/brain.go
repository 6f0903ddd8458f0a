package agent

import (
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/policy/diff/outlook"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

type brainPage struct {
	*ops.Placement
	View, Mode, Search string
	Moves              []offeredMove
	MayEdit, MayMend   bool
	MayRemove          bool
	Chats              *chats // nil for someone who may not chat

	// Only those of the view are set.
	Equipment    *ops.Equipment
	Groups       []*toolGroup
	Pager        frame.Pager
	Instructions string
	Memories     []wire.Memory
	Standing     *standingTable
}

// A toolGroup is the tools of one system, or the built-in ones.
type toolGroup struct {
	Connection        string
	Offered, Withheld []ops.MarkedTool
}

func showBrain(v *frame.Visit) (*brainPage, error) {
	agent, project := named(v)
	placement, err := v.Placement(v.Context(), agent, project)
	if err != nil {
		return nil, err
	}
	v.Project = project
	v.Watch(ops.Interest{Project: project})
	placement.ToDo = slices.DeleteFunc(placement.ToDo, func(c ops.Chore) bool { return c.Unchecked })
	query := v.URL.Query()
	p := &brainPage{Placement: placement, View: query.Get("view"), Mode: wire.ModeWork, Search: query.Get("tool"), Moves: movesFor(v, placement)}
	if query.Get("mode") == wire.ModeChat {
		p.Mode = wire.ModeChat
	}
	p.MayMend = v.May(v.Context(), "roster.read", "")
	p.MayEdit = p.MayMend && v.MayOnEngagement(v.Context(), "engagement.edit", agent, project)
	p.MayRemove = placement.Own == roster.Ended && v.May(v.Context(), "roster.apply", "")
	if p.Chats, err = chatsWith(v, placement); err != nil {
		return nil, err
	}
	return p, p.loadView(v)
}

func (p *brainPage) loadView(v *frame.Visit) (err error) {
	switch p.View {
	case "instructions":
		p.Instructions, err = v.Instructions(v.Context(), p.Agent, p.Project, p.Mode)
	case "memories":
		p.Memories, err = v.MemoriesOf(v.Context(), p.Agent, p.Project)
		p.Memories, p.Pager = frame.Paged(v, p.Memories)
	case "standing":
		p.Standing, err = standingOf(v, p.Agent, p.Project)
	default:
		p.View = ""
		if p.Equipment, err = v.Equipment(v.Context(), p.Agent, p.Project, ops.ToolQuery{Mode: p.Mode, Text: p.Search, Skip: v.Skipped(), Limit: frame.PageSize}); err == nil {
			p.Groups, p.Pager = grouped(p.Equipment.Tools), v.PagerOf(p.Equipment.Total)
		}
	}
	return err
}

func grouped(tools []ops.MarkedTool) (groups []*toolGroup) {
	for i, tool := range tools {
		if i == 0 || tool.Connection != tools[i-1].Connection {
			groups = append(groups, &toolGroup{Connection: tool.Connection})
		}
		if g := groups[len(groups)-1]; tool.Mark == outlook.Unoffered {
			g.Withheld = append(g.Withheld, tool)
		} else {
			g.Offered = append(g.Offered, tool)
		}
	}
	return groups
}
