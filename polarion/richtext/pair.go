package richtext

import (
	"cmp"
	"slices"
)

// An entry is a block or a line, as far as pairing needs to know it.
type entry struct {
	kind blockKind // only entries of one kind can be versions of each other
	key  string
}

const (
	unpaired = -1
	reach    = 32 // how far from its place an edited entry is looked for
)

// A pairing finds the old entry that each new one is a version of.
type pairing struct {
	before, after []entry
	origin        []int  // for each of after, an index into before, or unpaired
	taken         []bool // for each of before
}

// pair matches entries that are equal, wherever they are; then those that are
// alike and near; then those that have simply taken another's place.
func pair(before, after []entry) *pairing {
	p := &pairing{before: before, after: after, origin: slices.Repeat([]int{unpaired}, len(after)), taken: make([]bool, len(before))}
	p.equalEnds()
	p.equal()
	if slices.Contains(p.taken, false) {
		p.alike()
		p.inPlace()
	}
	return p
}

func (p *pairing) join(from, to int) { p.origin[to], p.taken[from] = from, true }

// equalEnds goes first so that entries which read the same do not trade bytes.
func (p *pairing) equalEnds() {
	start := 0
	for ; start < min(len(p.before), len(p.after)) && p.before[start] == p.after[start]; start++ {
		p.join(start, start)
	}
	for from, to := len(p.before)-1, len(p.after)-1; min(from, to) >= start && p.before[from] == p.after[to]; from, to = from-1, to-1 {
		p.join(from, to)
	}
}

func (p *pairing) equal() {
	free := map[entry][]int{}
	for from, e := range p.before {
		if !p.taken[from] {
			free[e] = append(free[e], from)
		}
	}
	for to, e := range p.after {
		if p.origin[to] == unpaired && len(free[e]) > 0 {
			p.join(free[e][0], to)
			free[e] = free[e][1:]
		}
	}
}

// alike joins the best matches first, so that a new entry does not take the
// bytes of an edited one that it resembles.
func (p *pairing) alike() {
	type match struct {
		from, to int
		score    float64
	}
	vocabularies := make([]vocabulary, len(p.before))
	for from, e := range p.before {
		if !p.taken[from] {
			vocabularies[from] = vocabularyOf(e)
		}
	}
	var matches []match
	place := 0
	for to, e := range p.after {
		if p.origin[to] != unpaired {
			place = p.origin[to] + 1
			continue
		}
		own, best := vocabularyOf(e), match{from: place - 1}
		for from := max(0, place-reach); from < min(len(p.before), place+reach); from++ {
			if m := (match{from, to, own.likeness(vocabularies[from])}); m.score > 0.5 && p.before[from].kind == e.kind {
				if matches = append(matches, m); m.score > best.score {
					best = m
				}
			}
		}
		place = best.from + 1
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	for _, m := range matches {
		if !p.taken[m.from] && p.origin[m.to] == unpaired {
			p.join(m.from, m.to)
		}
	}
}

// inPlace pairs a run of new entries with the run of old ones in its place, if
// they are as many.
func (p *pairing) inPlace() {
	for to := 0; to < len(p.after); to++ {
		from, n := 0, 0
		if to > 0 {
			from = p.origin[to-1] + 1
		}
		for to+n < len(p.after) && p.origin[to+n] == unpaired {
			n++
		}
		if p.freeRun(from, n+1) == n {
			for i := range n {
				if p.before[from+i].kind == p.after[to+i].kind {
					p.join(from+i, to+i)
				}
			}
		}
		to += n
	}
}

// freeRun counts the old entries in a row that are not taken, up to limit.
func (p *pairing) freeRun(from, limit int) int {
	n := 0
	for n < limit && from+n < len(p.before) && !p.taken[from+n] {
		n++
	}
	return n
}

// A vocabulary is the set of words in an entry.
type vocabulary map[string]bool

func vocabularyOf(e entry) vocabulary {
	v := vocabulary{}
	for word := range words(e.key) {
		if len(word) > 1 || inWord(rune(word[0])) {
			v[word] = true
		}
	}
	return v
}

// likeness is 1 for the same words, 0 for none in common, and over a half if one
// has all the words of the other.
func (v vocabulary) likeness(other vocabulary) float64 {
	if len(other) < len(v) {
		v, other = other, v
	}
	common := 0
	for word := range v {
		if other[word] {
			common++
		}
	}
	share := func(of vocabulary) float64 { return float64(common) / float64(max(1, len(of))) }
	return (share(v) + share(other)) / 2
}
