package standin

import "slices"

// A journal undoes the changes of a request that fails midway, which makes
// every batch all-or-nothing. A remembered value is copied shallowly, so its
// slices may be appended to or replaced, and its maps only replaced.
type journal []func()

func (j journal) rollBack() {
	for _, undo := range slices.Backward(j) {
		undo()
	}
}

// remember must precede a change to *p.
func remember[T any](c *call, p *T) {
	old := *p
	c.journal = append(c.journal, func() { *p = old })
}

// put sets m[key], or deletes it if v is nil.
func put[K comparable, V any](c *call, m map[K]*V, key K, v *V) {
	set := func(v *V) {
		if m[key] = v; v == nil {
			delete(m, key)
		}
	}
	old := m[key]
	c.journal = append(c.journal, func() { set(old) })
	set(v)
}

// edit must precede a change to r that counts as an update.
func (c *call) edit(r *record) {
	remember(c, r)
	r.touch(c.now)
}

// editItem is edit for a change to any part of an item.
func (c *call) editItem(it *item) {
	remember(c, it)
	it.touch(c.now)
}

// without returns a copy of list that lacks the elements that pass test.
func without[T any](list []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), test)
}
