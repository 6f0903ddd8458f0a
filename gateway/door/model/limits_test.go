package model

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestABodyIsReadWholeOrNotAtAll(t *testing.T) {
	var m room
	status := func(agent string, size int, length int64) int {
		r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(make([]byte, size)))
		r.ContentLength = length
		body, free, err := m.read(r, agent)
		if p, ok := errors.AsType[*problem](err); ok {
			return p.status
		}
		if free(); len(body) != size {
			t.Errorf("read %d bytes of %d", len(body), size)
		}
		return http.StatusOK
	}
	m.take("busy", maxBodiesPerAgent)
	for _, c := range []struct {
		agent        string
		size, length int
		want         int
	}{
		{"a", 100_000, 100_000, http.StatusOK},
		{"a", 32 << 10, -1, http.StatusOK},
		{"a", 0, maxBody + 1, http.StatusRequestEntityTooLarge},
		{"a", maxBody + 1, -1, http.StatusRequestEntityTooLarge},
		{"busy", 1, 1, http.StatusTooManyRequests},
	} {
		if got := status(c.agent, c.size, int64(c.length)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
	if m.all != maxBodiesPerAgent {
		t.Errorf("%d bytes were not given back", m.all-maxBodiesPerAgent)
	}
}
