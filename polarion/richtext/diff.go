package richtext

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// diff returns the edits that turn a into b. To stay linear, lcs gives up after
// a hundred differences, so it is run between anchors instead of on the whole.
func diff(a, b []rune) []lcs.Diff {
	var all []lcs.Diff
	var x, y int
	for _, anchor := range append(anchors(a, b), [2]int{len(a), len(b)}) {
		if old, written := a[x:anchor[0]], b[y:anchor[1]]; !slices.Equal(old, written) {
			for _, d := range lcs.DiffRunes(old, written) {
				all = append(all, lcs.Diff{Start: x + d.Start, End: x + d.End, ReplStart: y + d.ReplStart, ReplEnd: y + d.ReplEnd})
			}
		}
		x, y = anchor[0]+1, anchor[1]+1
	}
	return all
}

// anchors returns where a and b have the values that occur once in each, and in
// the same order.
func anchors(a, b []rune) [][2]int {
	inA, inB := places(a), places(b)
	repeated := func(r rune) bool { return len(inA[r]) != 1 || len(inB[r]) != 1 }
	a, b = slices.DeleteFunc(slices.Clone(a), repeated), slices.DeleteFunc(slices.Clone(b), repeated)
	var list [][2]int
	done := 0
	for _, d := range append(lcs.DiffRunes(a, b), lcs.Diff{Start: len(a)}) {
		for _, r := range a[done:d.Start] {
			list = append(list, [2]int{inA[r][0], inB[r][0]})
		}
		done = d.End
	}
	return list
}

func places(s []rune) map[rune][]int {
	in := map[rune][]int{}
	for i, r := range s {
		in[r] = append(in[r], i)
	}
	return in
}
