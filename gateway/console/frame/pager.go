package frame

import "strconv"

// PageSize bounds a list, and with it the decisions that a page asks of the policy.
const PageSize = 100

// Pager is a page's place in a list of known length, for the template "page-of".
type Pager struct {
	First, Last, Total int
	Previous, Next     string // addresses
}

// Skipped returns how much of a list comes before the page that was asked for.
func (v *Visit) Skipped() int {
	n, _ := strconv.Atoi(v.URL.Query().Get("skip")) // anything else is the first page
	return max(n, 0)
}

// PagerOf places the page that was asked for in a list of that length.
func (v *Visit) PagerOf(total int) Pager {
	skip := min(v.Skipped(), total)
	p := Pager{First: skip + 1, Last: min(skip+PageSize, total), Total: total}
	at := func(n int) string { return Address(v.URL.RequestURI(), "skip", strconv.Itoa(n)) }
	if skip > 0 {
		p.Previous = at(max(skip-PageSize, 0))
	}
	if p.Last < total {
		p.Next = at(p.Last)
	}
	return p
}

// Paged returns the page of all that was asked for.
func Paged[T any](v *Visit, all []T) ([]T, Pager) {
	p := v.PagerOf(len(all))
	return all[p.First-1 : p.Last], p
}
