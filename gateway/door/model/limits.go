package model

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

// What requests and replies may take up.
const (
	maxBody           = 32 << 20
	maxBodies         = 256 << 20
	maxBodiesPerAgent = maxBodies / 2 // so that one agent cannot shut out the others
	maxReply          = 64 << 20      // or one event of a stream
)

// room keeps account of the requests in flight.
type room struct {
	mu      sync.Mutex
	all     int64
	byAgent map[string]int64
}

// take changes what an agent's requests take up, unless that would pass a limit.
func (m *room) take(agent string, n int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all+n > maxBodies || m.byAgent[agent]+n > maxBodiesPerAgent {
		return false
	}
	if m.byAgent == nil {
		m.byAgent = map[string]int64{}
	}
	m.all += n
	m.byAgent[agent] += n
	return true
}

var errTooLarge = problemf(http.StatusRequestEntityTooLarge, "a request to a model is limited to %d MiB", maxBody>>20)

// read returns a request's whole body, which counts until free is called. It takes room before each piece.
func (m *room) read(r *http.Request, agent string) (_ []byte, free func(), err error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, nil, problemf(http.StatusUnsupportedMediaType, "send the request uncompressed")
	}
	var body bytes.Buffer
	var taken int64
	free = func() { m.take(agent, -taken) }
	for piece := max(r.ContentLength+1, 16<<10); err == nil && int64(body.Len()) == taken; piece = min(taken, maxBody+1-taken) {
		switch {
		case max(taken, r.ContentLength) > maxBody:
			err = errTooLarge
		case !m.take(agent, piece):
			err = problemf(http.StatusTooManyRequests, "requests in flight may take up %d MiB in all, and %d MiB per agent; try again shortly",
				maxBodies>>20, maxBodiesPerAgent>>20)
		default:
			taken += piece
			body.Grow(int(piece) + bytes.MinRead)
			if _, failed := body.ReadFrom(io.LimitReader(r.Body, piece)); failed != nil {
				err = problemf(http.StatusBadRequest, "reading the request: %v", failed)
			}
		}
	}
	if err != nil {
		free()
		return nil, nil, err
	}
	return body.Bytes(), free, nil
}
