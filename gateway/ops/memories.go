package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/gateway"
	"remit/gateway/memory"
	"remit/gateway/plain"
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
	return s.DecideMemory(ctx, id, MemoryDecision{Approve: true, MemoryEdit: edit})
}

// RejectMemory turns a memory down, or takes an approved one out of use.
func (s Session) RejectMemory(ctx context.Context, id string) (*wire.Memory, error) {
	return s.DecideMemory(ctx, id, MemoryDecision{})
}

// MemoryDecision approves a memory as edited, or rejects it.
type MemoryDecision struct {
	wire.MemoryEdit
	Approve bool
	Seen    string // the status that the person saw, if it is to be decided only while it has that
}

// DecideMemory approves or rejects a memory.
func (s Session) DecideMemory(ctx context.Context, id string, d MemoryDecision) (*wire.Memory, error) {
	m, err := memory.Get(s.Gateway.Store, id)
	if err != nil {
		return nil, err
	}
	seen, operation := cmp.Or(d.Seen, m.Status), "memory.reject"
	if m.Status = wire.MemoryRejected; d.Approve {
		operation, m.Status, m.For = "memory.approve", wire.MemoryApproved, cmp.Or(d.For, m.For)
		m.Text = plain.Collapse(cmp.Or(d.Text, m.Text))
	}
	m.DecidedBy, m.Decided = s.caller.Person, s.Gateway.Now()
	facts := with(about(operation, m.ID), wire.MemoryEdit{Text: m.Text, For: m.For})
	facts.Agent, facts.Project, facts.Malformed = m.Agent, m.Project, cmp.Or(facts.Malformed, checkText("a memory", m.Text, memory.MaxText))
	if m.For != wire.ForAgent && m.For != wire.ForTeam {
		facts.Malformed = invalid("a memory is for the %s or for the %s", wire.ForAgent, wire.ForTeam)
	}
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Memory, error) {
		err := p.Author().Commit("", func(tx *store.Tx) error { return memory.Replace(tx, m, seen) })
		if errors.Is(err, memory.ErrDecided) {
			err = fmt.Errorf("%w: %w", ErrConflict, err)
		}
		return &m, err
	})
}
