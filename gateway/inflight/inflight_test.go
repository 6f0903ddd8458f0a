package inflight

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

const largest = 100_000

func read(b *Bodies, agent string, body io.Reader, length int64) (size int, free func(), _ *Problem) {
	var into bytes.Buffer
	free, problem := b.Read(&into, &http.Request{Body: io.NopCloser(body), ContentLength: length}, agent)
	return into.Len(), free, problem
}

func TestABodyIsLimitedWhetherOrNotItsLengthIsKnown(t *testing.T) {
	for _, size := range []int{0, 1, 16 << 10, 16<<10 + 1, 64 << 10, largest, largest + 1} {
		for _, length := range []int64{int64(size), -1} {
			b := NewBodies(largest, "too large")
			got, free, problem := read(b, "a", bytes.NewReader(make([]byte, size)), length)
			switch {
			case size > largest && (problem == nil || *problem != Problem{http.StatusRequestEntityTooLarge, "too large"}):
				t.Errorf("%d bytes, given as %d: %v", size, length, problem)
			case size <= largest && (problem != nil || got != size || b.limit.all < int64(size)):
				t.Fatalf("of %d bytes, given as %d, %d were read and %d counted: %v", size, length, got, b.limit.all, problem)
			case problem == nil:
				free()
			}
			if b.limit.all != 0 {
				t.Errorf("%d bytes, given as %d, left %d taken", size, length, b.limit.all)
			}
		}
	}
}

func TestBodiesAreLimitedPerAgentAndInAll(t *testing.T) {
	b := NewBodies(largest, "")
	t.Cleanup(func() { b.limit.all, b.limit.byAgent = 0, nil })
	expect := func(agent string, size int, fits bool) {
		t.Helper()
		b := NewBodies(largest, "") // each time at another door
		body := strings.NewReader(strings.Repeat("x", size))
		_, _, p := read(b, agent, body, int64(size))
		if fits != (p == nil) || !fits && (p.Status != http.StatusTooManyRequests || !strings.Contains(p.Message, "256 MiB in all") || body.Len() != size) {
			t.Errorf("%d more bytes for %s: %v, with %d unread", size, agent, p, body.Len())
		}
	}
	b.limit.Take("a", maxBodiesPerAgent-10)
	expect("a", 11, false)
	expect("a", 10, true)
	b.limit.Take("b", maxBodiesPerAgent-10)
	expect("c", 11, false)
	expect("c", 10, true)
	b.limit.Return("a", 1)
	expect("c", 1, true)
}

func TestABrokenBodyGivesItsRoomBack(t *testing.T) {
	b := NewBodies(largest, "")
	if _, _, p := read(b, "a", iotest.ErrReader(io.ErrUnexpectedEOF), 100); p == nil || p.Status != http.StatusBadRequest || b.limit.all != 0 {
		t.Errorf("got %v, with %d bytes taken", p, b.limit.all)
	}
}

func TestALimitNeedNotBoundAllAgentsTogether(t *testing.T) {
	l := Limit{PerAgent: 1}
	if !l.Take("a", 1) || !l.Take("b", 1) || l.Take("a", 1) {
		t.Errorf("the agents have %v", l.byAgent)
	}
}
