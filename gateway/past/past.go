// Package past remembers what agents were lately allowed to do, for rules that look back.
//
// It stores nothing: all that it knows is in the ledger, from which each
// task's and engagement's share is read when a call first needs it. So a restart,
// or forgetting a share to save memory, loses nothing.
package past

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"remit/gateway/input"
	"remit/gateway/store"
)

// Call is a call as the ledger names it.
type Call struct {
	Agent, Project string
	Task           string // the one at the top, a label, or ""
	Time           time.Time
	Kind           input.Kind
	Name           string
	Source         string // a website's host, or the connection of a resource or prompt
}

func (c *Call) taskKey() key {
	if c.Task == "" {
		return key{c.Agent, c.Project, "", lastDay}
	}
	return key{"", c.Project, c.Task, forever}
}

func (c *Call) hourKey() key { return key{c.Agent, c.Project, "", lastHour} }

// maxShares is how many tasks and engagements are kept in memory.
const maxShares = 2048

// Memory holds the shares of the past that are in use.
type Memory struct {
	store *store.Store

	mu     sync.Mutex // never held while waiting for a share's
	shares *simplelru.LRU[key, *share]
	inUse  atomic.Bool // whether there are any; read without the lock
}

// New returns a memory of the ledger in s. It reads nothing yet.
func New(s *store.Store) *Memory {
	shares, _ := simplelru.NewLRU[key, *share](maxShares, nil) // it fails only for a size below 1
	return &Memory{store: s, shares: shares}
}

// InUse reports whether anything may be remembered, which calls must then be added to.
func (m *Memory) InUse() bool { return m.inUse.Load() }

// Forget drops all that is remembered.
func (m *Memory) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shares.Purge()
	m.inUse.Store(false)
}

// lock returns a share as it is now, with its lock held.
func (m *Memory) lock(k key, now time.Time) (*share, error) {
	m.mu.Lock()
	s, ok := m.shares.Get(k)
	if !ok {
		s = &share{key: k}
		m.shares.Add(k, s)
		m.inUse.Store(true)
	}
	m.mu.Unlock()
	s.mu.Lock()
	if err := s.catchUp(m.store, now); err != nil {
		s.mu.Unlock()
		return nil, fmt.Errorf("reading the caller's past from the ledger: %w", err)
	}
	return s, nil
}

// Ticket stands for a call that was counted before it was judged. The zero value is one that was not.
type Ticket struct{ task, hour place }

type place struct {
	share *share
	slot  int64
}

// Look returns some parts of a call's past.
func (m *Memory) Look(c *Call, parts input.PastParts) (*input.Past, error) {
	return m.look(c, parts, func(_, _ *share) {})
}

// Take is [Memory.Look], and counts the call in the same step, so that no two calls see the same room.
func (m *Memory) Take(c *Call, parts input.PastParts) (*input.Past, Ticket, error) {
	var t Ticket
	seen, err := m.look(c, parts, func(task, hour *share) {
		if t.task = task.count(c); hour != nil {
			t.hour = hour.count(c)
		}
	})
	return seen, t, err
}

func (m *Memory) look(c *Call, parts input.PastParts, then func(task, hour *share)) (*input.Past, error) {
	task, err := m.lock(c.taskKey(), c.Time)
	if err != nil {
		return nil, err
	}
	defer task.mu.Unlock()
	var hour *share
	if parts&(input.PastSameTool|input.PastTools) != 0 {
		if hour, err = m.lock(c.hourKey(), c.Time); err != nil {
			return nil, err
		}
		defer hour.mu.Unlock()
	}
	seen := new(input.Past)
	if parts&input.PastRead != 0 {
		seen.Read = task.described().systems
	}
	if parts&input.PastWebsites != 0 {
		seen.Websites = task.described().websites
	}
	if parts&input.PastSameTool != 0 {
		seen.SameTool = new(input.Calls)
		if c.Kind == input.KindTool {
			*seen.SameTool = input.Calls{Task: task.calls[c.Name].sum(), Hour: hour.calls[c.Name].sum()}
		}
	}
	if parts&input.PastTools != 0 {
		seen.Tools = byTool(task, hour)
	}
	then(task, hour)
	return seen, nil
}

func byTool(task, hour *share) []input.ToolCalls {
	tools := make([]input.ToolCalls, 0, max(len(task.calls), len(hour.calls)))
	for name, calls := range task.calls {
		tools = append(tools, input.ToolCalls{Name: name, Task: calls.sum(), Hour: hour.calls[name].sum()})
	}
	for name, calls := range hour.calls {
		if task.calls[name] == nil {
			tools = append(tools, input.ToolCalls{Name: name, Hour: calls.sum()})
		}
	}
	slices.SortFunc(tools, func(a, b input.ToolCalls) int { return cmp.Compare(a.Name, b.Name) })
	return tools
}

// GiveBack takes a call that was not allowed, or not recorded, out of the counts.
func (t *Ticket) GiveBack(c *Call) {
	for _, p := range [...]place{t.task, t.hour} {
		if p.share != nil && c.Kind == input.KindTool {
			p.share.uncount(c.Name, p.slot)
		}
	}
	*t = Ticket{}
}

// Add notes a call that is in the ledger as allowed, and has yet to run.
//
// A share that the ticket does not name may have been read from the ledger just
// before the call got there, so it is told too. At worst the call counts twice.
func (m *Memory) Add(c *Call, t Ticket) {
	m.add(c, c.taskKey(), t.task.share)
	if c.Kind == input.KindTool {
		m.add(c, c.hourKey(), t.hour.share)
	}
}

func (m *Memory) add(c *Call, k key, counted *share) {
	m.mu.Lock()
	s, ok := m.shares.Peek(k)
	m.mu.Unlock()
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls == nil { // it has yet to be read
		return
	}
	if s.advance(c.Time); s != counted {
		s.count(c)
	}
	s.mark(c, s.slot)
}
