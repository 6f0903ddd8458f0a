package team

import (
	"strconv"

	"remit/gateway/console/frame"
)

// A pager has the addresses of the parts of a list on either side of the one shown.
type pager struct{ Newer, Older string }

// A window is the part of a list that a parameter of the address asks for.
type window struct {
	address, parameter string
	skip, size         int
}

func windowOf(v *frame.Visit, parameter string, size int) window {
	skip, _ := strconv.ParseUint(v.URL.Query().Get(parameter), 10, 31) // anything else is the start
	return window{v.URL.RequestURI(), parameter, int(skip), size}
}

// cut is given a list from the window's start on, with more than fits if there is more.
func cut[T any](w window, rest []T) (shown []T, p pager) {
	if w.skip > 0 {
		p.Newer = frame.Address(w.address, w.parameter, strconv.Itoa(max(w.skip-w.size, 0)))
	}
	if len(rest) > w.size {
		p.Older = frame.Address(w.address, w.parameter, strconv.Itoa(w.skip+w.size))
	}
	return rest[:min(len(rest), w.size)], p
}

// within is [cut] for a whole list.
func within[T any](w window, all []T) ([]T, pager) { return cut(w, all[min(len(all), w.skip):]) }
