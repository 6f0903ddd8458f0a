package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/memory"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Memories lists the memories that the person may see, oldest first.
func (s Session) Memories(ctx context.Context, f wire.MemoryFilter) ([]wire.Memory, error) {
	reach, err := s.reach(ctx, "memory.read", f.Project)
	if err != nil {
		return nil, err
	}
	found, err := memory.List(s.Gateway.Store, f)
	return slices.DeleteFunc(found, func(m wire.Memory) bool { return !reach.includes(m.Project) }), err
}

// ApproveMemory puts a memory, as edited, in its agents' instructions from their next run on.
func (s Session) ApproveMemory(ctx context.Context, id string, edit wire.MemoryEdit) (*wire.Memory, error) {
	return s.decideMemory(ctx, id, "memory.approve", func(m *wire.Memory) {
		m.Status, m.For = wire.MemoryApproved, cmp.Or(edit.For, m.For)
		m.Text = strings.Join(strings.Fields(cmp.Or(edit.Text, m.Text)), " ")
	})
}

// RejectMemory turns a memory down, or takes an approved one out of use.
func (s Session) RejectMemory(ctx context.Context, id string) (*wire.Memory, error) {
	return s.decideMemory(ctx, id, "memory.reject", func(m *wire.Memory) { m.Status = wire.MemoryRejected })
}

func (s Session) decideMemory(ctx context.Context, id, operation string, decide func(*wire.Memory)) (*wire.Memory, error) {
	m, err := memory.Get(s.Gateway.Store, id)
	if err != nil {
		return nil, err
	}
	decide(&m)
	m.DecidedBy, m.Decided = s.caller.Person, s.Gateway.Now()
	facts := with(about(operation, m.ID), wire.MemoryEdit{Text: m.Text, For: m.For})
	facts.Agent, facts.Project, facts.Malformed = m.Agent, m.Project, cmp.Or(facts.Malformed, checkText("a memory", m.Text, memory.MaxText))
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Memory, error) {
		return &m, p.Author().Commit("", func(tx *store.Tx) error { return memory.Put(tx, m) })
	})
}
