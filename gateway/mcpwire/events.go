package mcpwire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strconv"
	"sync"
	"time"
)

// ErrTooLarge is the error of an event that is over the limit given to [Events].
var ErrTooLarge = errors.New("event too large")

// An Event is one server-sent event.
type Event struct {
	ID    string        // the latest id on the stream, from which it can be resumed
	Data  []byte        // valid only in the loop body that receives it
	Retry time.Duration // the latest delay that the server asked for before a reconnection
}

// Events reads the message events of an SSE stream, each of at most limit
// bytes, until the stream ends or an error is yielded. An event that the end
// of the stream cuts short is dropped, as the standard requires.
//
// An event that only moves the id or the retry delay is yielded with empty
// Data: that is how an MCP server says that a stream can be resumed.
func Events(r io.Reader, limit int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		s, ok := scanners.Get().(*scanner)
		if !ok {
			s = &scanner{in: bufio.NewReaderSize(nil, 32<<10)}
		}
		defer s.release()
		s.in.Reset(r)
		s.limit = limit
		for {
			event, err := s.next()
			if errors.Is(err, io.EOF) || !yield(event, err) || err != nil {
				return
			}
		}
	}
}

const (
	byteOrderMark = "\xef\xbb\xbf"
	maxPooled     = 1 << 20
)

var scanners sync.Pool

type scanner struct {
	in    *bufio.Reader
	limit int

	line, data []byte
	last       Event // carries ID and Retry from one event to the next
	started    bool  // a line has been read, so no byte order mark can follow
	afterCR    bool  // the last line ended in CR, so an LF now is part of that ending
}

func (s *scanner) release() {
	if cap(s.line) <= maxPooled && cap(s.data) <= maxPooled {
		s.in.Reset(nil)
		*s = scanner{in: s.in, line: s.line, data: s.data}
		scanners.Put(s)
	}
}

// next returns the next event that has anything to tell.
func (s *scanner) next() (Event, error) {
	for {
		event, err := s.readEvent()
		if err != nil {
			return Event{}, err
		}
		if len(event.Data) > 0 || event.ID != s.last.ID || event.Retry != s.last.Retry {
			s.last = Event{ID: event.ID, Retry: event.Retry}
			return event, nil
		}
	}
}

// readEvent reads fields up to a blank line.
func (s *scanner) readEvent() (Event, error) {
	event, isMessage := s.last, true
	s.data = s.data[:0]
	for {
		if err := s.readLine(); err != nil {
			return Event{}, err
		}
		if len(s.line) == 0 {
			break
		}
		field, value, _ := bytes.Cut(s.line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(s.data)+len(value) > s.limit {
				return Event{}, ErrTooLarge
			}
			if len(s.data) == 0 && len(value) > maxPooled { // too large to copy
				s.data, s.line = value, nil
			} else {
				s.data = append(s.data, value...)
			}
			s.data = append(s.data, '\n')
		case "event":
			isMessage = len(value) == 0 || string(value) == "message"
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				event.ID = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				event.Retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
	if isMessage {
		event.Data = bytes.TrimSuffix(s.data, []byte("\n"))
	}
	return event, nil
}

// readLine fills s.line. It never waits to see whether an LF follows a CR.
func (s *scanner) readLine() error {
	s.line = s.line[:0]
	for ended := false; !ended; {
		if _, err := s.in.Peek(1); err != nil {
			return err
		}
		chunk, _ := s.in.Peek(s.in.Buffered())
		if s.afterCR && chunk[0] == '\n' {
			s.afterCR = false
			_, _ = s.in.Discard(1)
			continue
		}
		n := lineLength(chunk)
		if len(s.line)+n-len(byteOrderMark+"event: message") > s.limit {
			return ErrTooLarge
		}
		s.line = append(s.line, chunk[:n]...)
		ended = n < len(chunk)
		s.afterCR = ended && chunk[n] == '\r'
		_, _ = s.in.Discard(min(n+1, len(chunk)))
	}
	if !s.started {
		s.started, s.line = true, bytes.TrimPrefix(s.line, []byte(byteOrderMark))
	}
	return nil
}

// lineLength returns the number of bytes before the first CR or LF, if any.
// Two vectorised searches are many times faster than bytes.IndexAny.
func lineLength(b []byte) int {
	b, _, _ = bytes.Cut(b, []byte("\n"))
	b, _, _ = bytes.Cut(b, []byte("\r"))
	return len(b)
}
