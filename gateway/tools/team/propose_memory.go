package team

import (
	"cmp"
	"fmt"

	"remit/gateway/memory"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/tools"
	"remit/gateway/wire"
)

func init() { register(proposeMemory) }

func proposeMemory(d *desk) tools.Builtin {
	return define(d, tools.Spec{
		Name: "propose_memory", Required: []string{"text"},
		Description: "Proposes a short rule for future work in this project, drawn from your supervisor's feedback. It is used only once a person approves it.",
		Arguments: `"text": {"type": "string", "description": "The rule, in a sentence or two."},
			"for": {"type": "string", "enum": ["agent", "team"], "description": "For you alone, the default, or for every agent in the project."}`,
	}, false, planProposeMemory)
}

func planProposeMemory(c *call, args wire.MemoryEdit) (step, error) {
	proposed, err := memory.List(c.g.Store, wire.MemoryFilter{Project: c.caller.Project, Status: wire.MemoryProposed})
	for _, m := range proposed {
		if m.Agent == c.caller.Agent {
			c.teamwork.Proposed++
		}
	}
	m := wire.Memory{
		ID: store.NewID(), Status: wire.MemoryProposed, Project: c.caller.Project, Agent: c.caller.Agent, Task: c.caller.Task,
		For: cmp.Or(args.For, wire.ForAgent), Text: line(args.Text), Proposed: c.g.Now(),
	}
	return step{
		fmt.Sprintf("Memory %s is proposed, and awaits a person's approval.", m.ID),
		func(tx *store.Tx) error { return memory.Put(tx, m) },
	}, cmp.Or(err, tasks.CheckText("text", m.Text, memory.MaxText))
}
