package policy

import (
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// A memo has the values of the rules that one evaluation has worked out. Most
// need only a handful, for which OPA's own tree of maps costs more than the
// rules did. So the first few go in a list, and only the rest in such a tree.
type memo struct {
	few   [6]memoEntry
	used  int
	withs int                  // how many "with" are in force, each of which starts afresh
	more  topdown.VirtualCache // nil until needed
}

type memoEntry struct {
	rule  ast.Ref
	terms [6]*ast.Term // the memory of rule, as OPA reuses its own
	value *ast.Term    // nil if undefined
}

var memos = sync.Pool{New: func() any { return new(memo) }}

func newMemo() *memo { return memos.Get().(*memo) } //nolint:errcheck // the pool has nothing else

func (m *memo) release() {
	*m = memo{}
	memos.Put(m)
}

func (m *memo) tree() topdown.VirtualCache {
	if m.more == nil {
		m.more = topdown.NewVirtualCache()
	}
	return m.more
}

func (m *memo) Push() {
	m.withs++
	m.tree().Push()
}

func (m *memo) Pop() {
	m.withs--
	m.more.Pop()
}

func (m *memo) listed() []memoEntry {
	if m.withs > 0 {
		return nil
	}
	return m.few[:m.used]
}

func (m *memo) find(rule ast.Ref) *memoEntry {
	for i := range m.listed() {
		if ast.RefEqual(m.few[i].rule, rule) {
			return &m.few[i]
		}
	}
	return nil
}

func (m *memo) Get(rule ast.Ref) (_ *ast.Term, undefined bool) {
	switch e := m.find(rule); {
	case e != nil:
		return e.value, e.value == nil
	case m.more != nil:
		return m.more.Get(rule)
	default:
		return nil, false
	}
}

func (m *memo) Put(rule ast.Ref, value *ast.Term) {
	switch e := m.find(rule); {
	case e != nil:
		e.value = value
	case m.withs > 0 || m.used == len(m.few):
		m.tree().Put(rule, value)
	default:
		e = &m.few[m.used]
		e.rule, e.value = append(e.terms[:0], rule...), value
		m.used++
	}
}

func (m *memo) Keys() []ast.Ref {
	keys := m.tree().Keys()
	for _, e := range m.listed() {
		if e.value != nil {
			keys = append(keys, e.rule)
		}
	}
	return keys
}
