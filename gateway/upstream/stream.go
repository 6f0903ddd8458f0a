package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"remit/gateway/inflight"
	"remit/gateway/mcpwire"
)

// drainWait is how long a stream may stay open after its reply. A connection
// can be reused only if the stream ends.
const drainWait = 20 * time.Millisecond

var errStreamEnded = errors.New("the stream ended before the reply")

// A replyBody is a response's body that waits for memory once it is large.
type replyBody struct {
	inflight.Reply
	io.Closer
}

// makeRoom readies r for its response. A stream is counted event by event, as it is read.
func (r *request) makeRoom(ctx context.Context, upstream string, resp *http.Response) error {
	var agent string
	if r.call != nil {
		agent = r.call.Agent
	}
	if r.room.Reply = inflight.NewReply(ctx, upstream, agent, maxMessage); succeeded(resp) && isEventStream(resp) {
		return nil
	}
	if err := r.room.Expect(resp.ContentLength); err != nil {
		_ = resp.Body.Close()
		return err
	}
	r.room.From(resp.Body)
	r.room.Closer, resp.Body = resp.Body, &r.room
	return nil
}

// A stream is a sequence of server-sent events, which may span connections.
type stream struct {
	session *session
	request *request // nil on the stream of notices
	lastID  string
	retry   time.Duration
}

// follow reads the reply to r from body. While the server breaks the stream
// off at an event id, follow resumes it, which does not send r again.
func (l *httpLink) follow(ctx context.Context, body io.ReadCloser, r *request) (message, error) {
	st := stream{session: l.session, request: r}
	var delays backoff.BackOff
	for {
		from := st.lastID
		reply, err := st.read(body)
		if !errors.Is(err, errStreamEnded) || st.lastID == "" || l.session.stateless() {
			return reply, err
		}
		if st.lastID != from {
			delays = newBackOff()
		}
		if within(max(st.retry, delays.NextBackOff()), ctx.Done()) {
			return message{}, err
		}
		if body, err = l.openStream(ctx, st.lastID); err != nil {
			return message{}, fmt.Errorf("%w, and cannot be resumed: %w", errStreamEnded, quoted(err))
		}
	}
}

func (l *httpLink) listen(ctx context.Context) (retry time.Duration, err error) {
	body, err := l.openStream(ctx, "")
	if err != nil {
		return 0, err
	}
	l.session.streamOpened()
	st := stream{session: l.session}
	_, err = st.read(body)
	return st.retry, err
}

// openStream resumes a stream after lastID or, without one, opens the stream of notices.
func (l *httpLink) openStream(ctx context.Context, lastID string) (io.ReadCloser, error) {
	header := maps.Clone(*l.header.Load())
	header.Del("Content-Type")
	header.Set("Accept", "text/event-stream")
	if lastID != "" {
		header.Set("Last-Event-ID", lastID)
	}
	resp, err := l.do(ctx, http.MethodGet, header, lease{})
	switch {
	case err != nil:
		return nil, err
	case !succeeded(resp):
		_, err := l.rejection(resp, nil)
		return nil, err
	case !isEventStream(resp):
		_ = resp.Body.Close()
		return nil, errNoStream
	}
	return resp.Body, nil
}

// read handles the events of one connection up to the reply, and closes body.
func (st *stream) read(body io.ReadCloser) (message, error) {
	defer drain(body)
	events := io.Reader(body)
	if st.request != nil {
		events = st.request.room.From(body)
	}
	for event, err := range mcpwire.Events(events, maxMessage) {
		if errors.Is(err, mcpwire.ErrTooLarge) {
			return message{}, errTooLarge
		} else if err != nil {
			return message{}, fmt.Errorf("%w: %w", errStreamEnded, err)
		}
		if event.ID != "" {
			st.lastID = event.ID
		}
		if event.Retry != 0 {
			st.retry = event.Retry
		}
		if len(event.Data) == 0 {
			continue
		}
		m, err := parse(leaseOfEvent(event.Data))
		if err != nil || st.request != nil && m.answers(st.request) {
			return m, err
		}
		st.pass(m)
	}
	return message{}, errStreamEnded
}

// leaseOfEvent does not copy a large event. Neither pool would keep its memory,
// and the stream is read on only once the message is done with.
func leaseOfEvent(data []byte) lease {
	if len(data) <= maxPooled {
		return leaseOf(data)
	}
	return lease{buffer: &buffer{Buffer: *bytes.NewBuffer(data), large: true}}
}

// pass handles a message other than the reply.
func (st *stream) pass(m message) {
	defer m.memory.release()
	if st.request != nil {
		defer st.request.room.Keep(m.memory.Len()).End() // it is the agent that may be slow now
	}
	if m.method == "" {
		return
	}
	notice, token := st.session.receive(m)
	if r := st.request; r.wantsNotices() && (notice.Method == methodLog || token == r.id) {
		r.call.Notify(notice)
	}
}

// drain closes body, first reading to its end if that comes promptly.
func drain(body io.ReadCloser) {
	giveUp := time.AfterFunc(drainWait, func() { _ = body.Close() })
	_, _ = io.Copy(io.Discard, body)
	giveUp.Stop()
	_ = body.Close()
}
