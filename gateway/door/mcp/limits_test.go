package mcp

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

func request(body io.Reader, length int64) *http.Request {
	return &http.Request{Body: io.NopCloser(body), ContentLength: length}
}

func TestBodyIsLimitedWhetherOrNotItsLengthIsKnown(t *testing.T) {
	t.Parallel()
	data := make([]byte, maxBody+1)
	for _, size := range []int{0, 1, 16 << 10, 16<<10 + 1, 64 << 10, maxBody, maxBody + 1} {
		for _, length := range []int64{int64(size), -1} {
			var l limits
			b, fault := l.read(request(bytes.NewReader(data[:size]), length), "a")
			switch {
			case size > maxBody && (fault == nil || fault.status != http.StatusRequestEntityTooLarge || !strings.Contains(fault.Message, "16 MiB")):
				t.Errorf("%d bytes, given as %d: %v", size, length, fault)
			case size <= maxBody && (fault != nil || b.Len() != size):
				t.Fatalf("%d bytes, given as %d, were not read: %v", size, length, fault)
			case fault == nil:
				b.release()
			}
			if l.bytes != 0 {
				t.Errorf("%d bytes, given as %d, left %d taken", size, length, l.bytes)
			}
		}
	}
}

func TestBodiesInFlightAreLimitedPerAgentAndInAll(t *testing.T) {
	t.Parallel()
	var l limits
	expect := func(agent string, size int64, fits bool) {
		t.Helper()
		body := strings.NewReader(strings.Repeat("x", int(size)))
		_, fault := l.read(request(body, size), agent)
		if fits != (fault == nil) || !fits && (!strings.Contains(fault.Message, "256 MiB in all") || body.Len() != int(size)) {
			t.Errorf("%d more bytes for %s: %v, with %d unread", size, agent, fault, body.Len())
		}
	}
	l.adjust("a", usage{bytes: maxBodiesPerAgent - 10})
	expect("a", 11, false)
	expect("a", 10, true)
	l.adjust("b", usage{bytes: maxBodiesPerAgent - 10})
	expect("c", 11, false)
	expect("c", 10, true)
	l.adjust("a", usage{bytes: -1})
	expect("c", 1, true)
}

func TestBrokenBodyGivesItsRoomBack(t *testing.T) {
	t.Parallel()
	var l limits
	if _, fault := l.read(request(iotest.ErrReader(io.ErrUnexpectedEOF), 100), "a"); fault == nil || l.bytes != 0 {
		t.Errorf("got %v, with %d bytes taken", fault, l.bytes)
	}
}
