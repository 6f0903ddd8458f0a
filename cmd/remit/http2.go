package main

import (
	"net/http"
	"time"
)

// sameDeadlines makes a write deadline mean in HTTP/2 what it does in HTTP/1:
// it fails a write, and nothing else. Left alone, HTTP/2 resets a stream when
// the deadline passes even if all was sent, such as while a model is thinking.
func sameDeadlines(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor == 2 {
			s := &h2Stream{ResponseWriter: w, control: http.NewResponseController(w)}
			defer s.arm() // for what is still buffered
			w = s
		}
		next.ServeHTTP(w, r)
	})
}

// An h2Stream has a write deadline only while it writes.
type h2Stream struct {
	http.ResponseWriter
	control  *http.ResponseController
	deadline time.Time
}

func (s *h2Stream) Unwrap() http.ResponseWriter { return s.ResponseWriter }

func (s *h2Stream) SetWriteDeadline(deadline time.Time) error { //nolint:unparam // http.ResponseController looks for this signature
	s.deadline = deadline
	return nil
}

func (s *h2Stream) Write(data []byte) (int, error) {
	s.arm()
	defer s.disarm()
	return s.ResponseWriter.Write(data)
}

func (s *h2Stream) FlushError() error {
	s.arm()
	defer s.disarm()
	return s.control.Flush()
}

func (s *h2Stream) Flush() { _ = s.FlushError() }

func (s *h2Stream) arm() {
	if time.Now().Before(s.deadline) {
		_ = s.control.SetWriteDeadline(s.deadline) // every HTTP/2 stream has one
	} else if !s.deadline.IsZero() { // it passed while the stream was idle, and a reader that is there needs only a moment
		_ = s.control.SetWriteDeadline(time.Now().Add(10 * time.Second))
	}
}

func (s *h2Stream) disarm() {
	if !s.deadline.IsZero() {
		_ = s.control.SetWriteDeadline(time.Time{})
	}
}
