package changes

import (
	"maps"
	"slices"

	"remit/gateway/wire"
)

// A sheet is a document, or an item that is in none, with calls at the places that they change.
// The sheet of calls that have no such place has one row, and no part.
type sheet struct {
	Document, Title string
	Rows            []*row
	After           int // parts that follow the last row

	item   string
	length int
	byPart map[int]*row
}

// A row is a part, and then the calls that change it or add after it.
type row struct {
	wire.Part
	Skipped int // parts between the row before and this
	Calls   []*call
}

func layOut(calls []*call) (sheets []*sheet) {
	loose := new(row)
	for _, c := range calls {
		if c.part().Number == 0 {
			loose.Calls = append(loose.Calls, c)
			continue
		}
		i := slices.IndexFunc(sheets, func(s *sheet) bool { return s.fits(c.Excerpt) })
		if e := c.Excerpt; i < 0 {
			i, sheets = len(sheets), append(sheets, &sheet{Document: e.Document, Title: e.Title, item: c.part().Item, length: e.Length, byPart: map[int]*row{}})
		}
		sheets[i].add(c)
	}
	for _, s := range sheets {
		s.order()
	}
	if len(loose.Calls) > 0 {
		sheets = append(sheets, &sheet{Rows: []*row{loose}})
	}
	return sheets
}

// fits is false for another state of the same document, whose parts have other places.
func (s *sheet) fits(e *wire.Excerpt) bool {
	if e.Document == "" {
		return s.Document == "" && s.item == e.Parts[0].Item
	}
	return s.Document == e.Document && s.length == e.Length && !slices.ContainsFunc(e.Parts, func(p wire.Part) bool {
		return s.byPart[p.Number] != nil && s.byPart[p.Number].ID != p.ID
	})
}

func (s *sheet) add(c *call) {
	for _, p := range c.Excerpt.Parts {
		if s.byPart[p.Number] == nil {
			s.byPart[p.Number] = &row{Part: p}
		}
	}
	r := s.byPart[c.Excerpt.At]
	if r.Calls = append(r.Calls, c); c.rewrites(r.Part) {
		r.Text = ""
	}
}

func (s *sheet) order() {
	last := 0
	for _, number := range slices.Sorted(maps.Keys(s.byPart)) {
		r := s.byPart[number]
		s.Rows, r.Skipped, last = append(s.Rows, r), number-last-1, number
	}
	s.After = s.length - last
}
