package livedoc

import (
	"cmp"
	"strconv"
	"strings"

	"remit/polarion/richtext/markup"
)

// An idSet knows the id attributes in a body.
type idSet struct {
	count map[string]int
	last  uint64 // the highest number seen; it never falls, so a removed part's id is not used again
}

func (s *idSet) add(nodes ...*markup.Node) {
	for n := range markup.All(nodes...) {
		if id := n.Attr("id"); id != "" {
			s.count[id]++
			_, params := macro(n)
			if number, err := strconv.ParseUint(cmp.Or(params["uid"], strings.TrimPrefix(id, textPrefix)), 10, 31); err == nil {
				s.last = max(s.last, number)
			}
		}
	}
}

func (s *idSet) remove(nodes ...*markup.Node) {
	for n := range markup.All(nodes...) {
		if id := n.Attr("id"); id != "" {
			s.count[id]--
		}
	}
}

// fresh returns an unused id of the form that Polarion gives to a kind of part.
func (s *idSet) fresh(kind Kind) string {
	prefix := textPrefix
	if kind == Table {
		prefix = macroPrefix + "table;params=uid="
	}
	for {
		s.last++
		if id := prefix + strconv.FormatUint(s.last, 10); s.count[id] == 0 {
			return id
		}
	}
}

// needsID reports whether n, which has been added, has no id of its own. A
// heading gets one from Polarion, and the id of a macro is what it does.
func (s *idSet) needsID(n *markup.Node) bool {
	if name, _ := macro(n); n.HeadingLevel() > 0 || name != "" && n.Tag != "table" {
		return false
	}
	return s.count[n.Attr("id")] != 1
}
