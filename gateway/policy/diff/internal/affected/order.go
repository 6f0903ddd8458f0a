package affected

import (
	"iter"
	"slices"
)

// The work is capped, so the order of calls decides what is seen. These spread
// the first calls over as much of the roster as they can.

// union returns the distinct elements of some lists, in order of first appearance.
func union[T comparable](lists ...[]T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(element T) bool {
		repeat := seen[element]
		seen[element] = true
		return repeat
	})
}

// across yields the calls of every pair from two lists, going through both lists at once.
func across[A, B any](as []A, bs []B, calls func(A, B) iter.Seq[request]) iter.Seq[request] {
	return func(yield func(request) bool) {
		for offset := range min(len(as), len(bs)) {
			for n := range max(len(as), len(bs)) {
				i, j := n, (n+offset)%len(bs)
				if len(as) < len(bs) {
					i, j = (n+offset)%len(as), n
				}
				for r := range calls(as[i], bs[j]) {
					if !yield(r) {
						return
					}
				}
			}
		}
	}
}

// inTurn yields one call from each sequence, then another from each, and so on.
func inTurn(sequences ...iter.Seq[request]) iter.Seq[request] {
	return func(yield func(request) bool) {
		var queue []func() (request, bool)
		for _, sequence := range sequences {
			next, stop := iter.Pull(sequence)
			defer stop()
			queue = append(queue, next)
		}
		for ; len(queue) > 0; queue = queue[1:] {
			if r, ok := queue[0](); ok {
				if !yield(r) {
					return
				}
				queue = append(queue, queue[0])
			}
		}
	}
}

// lazily puts off building a sequence until it is read, which past the cap it never is.
func lazily(build func() iter.Seq[request]) iter.Seq[request] {
	return func(yield func(request) bool) { build()(yield) }
}

func first(n int, sequence iter.Seq[request]) []request {
	var taken []request
	for r := range sequence {
		if len(taken) == n {
			break
		}
		taken = append(taken, r)
	}
	return taken
}

// unlikeFirst orders a list so that one of each class comes before a second of any.
func unlikeFirst[T any, C comparable](list []T, class func(T) C) []T {
	var rounds [][]T
	seen := map[C]int{}
	for _, element := range list {
		c := class(element)
		if seen[c] == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[seen[c]] = append(rounds[seen[c]], element)
		seen[c]++
	}
	return slices.Concat(rounds...)
}
