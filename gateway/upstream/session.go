package upstream

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/mcpwire"
)

// maxAnswers bounds the answers to a server's requests that wait to be sent.
const maxAnswers = 64

// A link carries a session's messages. It gives whatever is not the reply to
// an exchange to session.receive.
type link interface {
	// exchange sends r at most once, releases its body and returns the reply.
	exchange(ctx context.Context, r *request) (message, error)
	// send delivers a message that has no reply, and releases it.
	send(ctx context.Context, body lease) error
	// listen reads the stream on which a server with sessions speaks unasked.
	// It returns how long the server wants us to wait before the next one.
	listen(ctx context.Context) (retry time.Duration, err error)
	// speak sets the revision of the messages that follow.
	speak(version string)
	// close ends the server's side of the session.
	close()
}

// A session is one handshake with a server, or one life of a child.
type session struct {
	conn *Conn

	// These are fixed once the handshake is over.
	link    link
	version string
	meta    string // the _meta members that every stateless request carries
	server  mcp.ServerCapabilities

	// ctx ends when the session takes no more requests. Those in flight go on.
	ctx      context.Context
	end      context.CancelCauseFunc
	requests gate
	lastID   atomic.Uint64
	answers  atomic.Int32 // waiting to be sent

	changes   atomic.Uint64 // counts the reasons to think that the tools have changed
	changed   chan struct{} // signalled after changes has grown
	doubted   chan struct{} // signalled when the server may be hung
	listening chan struct{} // signalled when the stream of notices opens, or fails to
	heard     atomic.Bool   // that stream has been open at some time
	feeds     feeds
}

// newSession starts the child, if there is one. The caller must end the session.
func (c *Conn) newSession() (s *session, err error) {
	s = &session{
		conn:      c,
		changed:   make(chan struct{}, 1),
		doubted:   make(chan struct{}, 1),
		listening: make(chan struct{}, 1),
		feeds:     feeds{all: map[Topic]*feed{}},
	}
	s.ctx, s.end = context.WithCancelCause(c.ctx)
	switch {
	case c.cfg.URL != "":
		err = s.linkHTTP()
	case len(c.cfg.Command) > 0:
		err = s.linkChild()
	default:
		err = errors.New("neither a URL nor a command is set")
	}
	if err != nil {
		s.end(err)
		return nil, err
	}
	c.background.Go(s.shutDown)
	return s, nil
}

// shutDown closes the link once the session has ended and fallen idle.
func (s *session) shutDown() {
	<-s.ctx.Done()
	idle := s.requests.close()
	select {
	case <-idle:
	case <-s.conn.ctx.Done():
		within(grace, idle) // the requests have been cancelled: let them say so
	}
	s.link.close()
}

func (s *session) stateless() bool { return s.version >= mcpwire.Stateless }

// request sends r at most once. If ctx ends first, the server is told.
func (s *session) request(ctx context.Context, r *request) (message, error) {
	if ctx.Err() != nil {
		return message{}, notSent(interrupted(ctx))
	}
	if s.ctx.Err() != nil || !s.requests.enter() {
		return message{}, notSent(fmt.Errorf("%w: %w", errSessionLost, context.Cause(s.ctx)))
	}
	reply, err := s.link.exchange(ctx, r)
	switch {
	case errors.Is(err, errSessionLost), errors.Is(err, errUnreachable):
		s.end(err)
	case err != nil && ctx.Err() != nil && !errors.Is(err, ErrNotSent) && s.needsCancelling(r):
		go func() {
			defer s.requests.leave()
			s.tell(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + r.id + `}}`)
		}()
		return message{}, err
	}
	s.requests.leave()
	return reply, err
}

// needsCancelling is false for the handshake, which cannot be cancelled, and
// where closing the HTTP stream has done it already.
func (s *session) needsCancelling(r *request) bool {
	if r.method == methodDiscover || r.method == methodInitialize {
		return false
	}
	return !s.stateless() || s.conn.cfg.URL == ""
}

// ask makes a request off the hot path and returns its result. The server's
// refusal is a *jsonrpc.Error.
func (s *session) ask(ctx context.Context, method string, params any) (jsontext.Value, error) {
	r, err := s.newRequest(method, params)
	if err != nil {
		return nil, err
	}
	reply, err := s.request(ctx, r)
	if err != nil {
		return nil, err
	}
	defer reply.memory.release()
	if reply.err == nil {
		return reply.result.Clone(), nil
	}
	refusal := new(jsonrpc.Error)
	if err := json.Unmarshal(reply.err, refusal); err != nil {
		return nil, fmt.Errorf("%w: %s", errMalformed, s.conn.excerpt(reply.err))
	}
	refusal.Message = s.conn.excerpt([]byte(refusal.Message))
	return nil, fmt.Errorf("the server answered with error %d: %w", refusal.Code, refusal)
}

// tell sends a message that nothing of ours depends on.
func (s *session) tell(text string) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if err := s.link.send(ctx, leaseOf([]byte(text))); err != nil {
		s.conn.log.Debug("a message to the server was lost", "error", s.conn.private.Text(err.Error()))
	}
}

// receive handles a request or notification from the server without blocking.
// If m may be a notice for a caller, it returns it with its progress token.
func (s *session) receive(m message) (notice Notice, token string) {
	if m.id != nil {
		s.answer(m)
		return Notice{}, ""
	}
	params := m.params.Clone()
	switch m.method {
	case mcpwire.ToolsChanged:
		s.toolsChanged()
	case mcpwire.PromptsChanged, mcpwire.ResourcesChanged, mcpwire.ResourceUpdated:
		s.announce(m.method, params)
	case "notifications/subscriptions/acknowledged":
		s.acknowledged(params)
	case methodProgress:
		params, token = cutProgressToken(params)
		fallthrough
	case methodLog:
		notice = Notice{m.method, s.conn.secrets.JSON(params)}
	}
	return notice, token
}

// answer replies to a server's request, so that the server does not wait for
// ever. We declare no capabilities, which leaves it only ping.
func (s *session) answer(m message) {
	outcome := `"error":{"code":-32601,"message":"method not found"}`
	if m.method == "ping" {
		outcome = `"result":{}`
	}
	if s.answers.Add(1) > maxAnswers {
		s.answers.Add(-1)
		return
	}
	text := `{"jsonrpc":"2.0","id":` + string(m.id) + `,` + outcome + `}`
	go func() {
		defer s.answers.Add(-1)
		s.tell(text)
	}()
}
