package upstream

import (
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway/mcpwire"
)

// listenWait is how long the first listing waits for the stream of notices.
// Some servers send nothing, not even headers, before their first notice.
const listenWait = 500 * time.Millisecond

// errNoStream means that the server has no separate stream for notices.
var errNoStream = errors.New("no stream of notices")

// startListening returns once a change of tools would be noticed, so that a
// listing made afterwards cannot go out of date unseen.
func (s *session) startListening() {
	s.conn.background.Go(s.listen)
	within(listenWait, s.listening)
}

// listen keeps the stream of notices open for the rest of the session. If the
// server refuses the first one, it is not asked again.
func (s *session) listen() {
	delays := newBackOff()
	for {
		began := time.Now()
		retry, err := s.readStream()
		signal(s.listening)
		switch {
		case !s.heard.Load() && isRefusal(err):
			return
		case errors.Is(err, errSessionLost), errors.Is(err, errUnreachable):
			s.end(err)
		case time.Since(began) > settled:
			delays.Reset()
		}
		if within(max(retry, delays.NextBackOff()), s.ctx.Done()) {
			return
		}
	}
}

func (s *session) readStream() (retry time.Duration, err error) {
	if !s.stateless() {
		return s.link.listen(s.ctx)
	}
	_, err = s.ask(s.ctx, methodListen, listenParams{s.wanted()})
	return 0, err
}

// wanted returns the changes to its lists that the server can announce.
func (s *session) wanted() mcpwire.Wanted {
	c := s.server
	return mcpwire.Wanted{
		Tools:     c.Tools != nil && c.Tools.ListChanged,
		Prompts:   c.Prompts != nil && c.Prompts.ListChanged,
		Resources: c.Resources != nil && c.Resources.ListChanged,
	}
}

func (s *session) announces() bool {
	w := s.wanted()
	return w.Tools || w.Prompts || w.Resources
}

func isRefusal(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	return answered || errors.Is(err, errNoStream) || errors.Is(err, ErrNotSent) && !errors.Is(err, errUnreachable)
}

// streamOpened counts as a change, since one may have been missed until now.
func (s *session) streamOpened() {
	s.heard.Store(true)
	s.toolsChanged()
	s.feeds.tell(func(Topic) bool { return true })
	signal(s.listening)
}

func (s *session) toolsChanged() {
	s.changes.Add(1)
	signal(s.changed)
}
