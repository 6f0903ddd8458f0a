package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/mcpwire"
)

const (
	// lastWithSessions is the revision that is offered when Stateless is not.
	lastWithSessions = "2025-11-25"

	// minHandshake leaves a child time to start even if its calls must be quick.
	minHandshake = 30 * time.Second

	// probeWait is how long a child may ignore server/discover before it is
	// taken for an older server, as the specification advises.
	probeWait = 5 * time.Second
)

// connect opens a session that is ready for requests.
func (c *Conn) connect() (*session, error) {
	limit := max(c.cfg.Timeout, minHandshake)
	ctx, cancel := context.WithTimeoutCause(c.ctx, limit, fmt.Errorf("no handshake within %v", limit))
	defer cancel()
	s, err := c.connectAs(ctx, mcpwire.Stateless)
	if errors.Is(err, errExited) { // some older servers exit unless initialize comes first
		return c.connectAs(ctx, lastWithSessions)
	}
	return s, err
}

func (c *Conn) connectAs(ctx context.Context, version string) (*session, error) {
	s, err := c.newSession()
	if err != nil {
		return nil, err
	}
	h := s.newHandshake()
	server, err := h.run(ctx, version)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && h.probeIgnored {
		server, err = s.newHandshake().run(ctx, version) // the child was not old, only slow to start
	}
	if err == nil {
		err = s.prepare(ctx, cmp.Or(server.Capabilities, new(mcp.ServerCapabilities)))
	}
	if err != nil {
		s.end(err)
		return nil, err
	}
	return s, nil
}

// prepare sets up what the negotiated revision needs besides the handshake.
func (s *session) prepare(ctx context.Context, server *mcp.ServerCapabilities) error {
	s.server = *server
	if s.stateless() {
		info, err := json.Marshal(s.conn.clientInfo())
		if err != nil {
			return err
		}
		s.meta = fmt.Sprintf(`%q:%q,%q:%s,%q:{}`,
			mcpwire.MetaVersion, s.version, mcpwire.MetaClientInfo, info, mcpwire.MetaCapabilities)
	} else if server.Logging != nil { //nolint:staticcheck // deprecated only from 2026-07-28 on
		// The session is shared, so it asks for everything and each caller filters.
		if _, err := s.ask(ctx, "logging/setLevel", jsontext.Value(`{"level":"debug"}`)); err != nil {
			s.conn.log.Debug("the server refused a log level", "error", s.conn.private.Text(err.Error()))
		}
	}
	if !s.stateless() || s.announces() {
		s.startListening()
	}
	return nil
}

func (c *Conn) clientInfo() *mcp.Implementation {
	return &mcp.Implementation{Name: "remit", Version: c.cfg.Version}
}

// A handshake lets the SDK's client negotiate over a session's link: it is the
// client's transport and connection, for one run.
type handshake struct {
	session *session
	replies chan jsonrpc.Message
	ctx     context.Context // ends when the client hangs up
	hangUp  context.CancelFunc

	// The client writes only on the goroutine of run, which owns these.
	err          error // of the latest message, without the SDK's wrapping
	probeIgnored bool
}

func (s *session) newHandshake() *handshake {
	h := &handshake{session: s, replies: make(chan jsonrpc.Message, 1)}
	h.ctx, h.hangUp = context.WithCancel(context.Background())
	return h
}

// run offers version, and leaves the session speaking the one that is agreed.
func (h *handshake) run(ctx context.Context, version string) (*mcp.InitializeResult, error) {
	defer h.hangUp()
	// Once ctx has ended the client would write from a second goroutine, to
	// cancel its request. So ctx reaches it as a closed connection instead.
	defer context.AfterFunc(ctx, h.hangUp)()
	client := mcp.NewClient(h.session.conn.clientInfo(), &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	cs, err := client.Connect(context.WithoutCancel(ctx), h, &mcp.ClientSessionOptions{ProtocolVersion: version})
	switch {
	case ctx.Err() != nil:
		return nil, interrupted(ctx)
	case err != nil:
		return nil, cmp.Or(h.err, err)
	}
	return cs.InitializeResult(), cs.Close()
}

func (h *handshake) Connect(context.Context) (mcp.Connection, error) { return h, nil }

func (h *handshake) SessionID() string { return "" }

func (h *handshake) Close() error {
	h.hangUp()
	return nil
}

func (h *handshake) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case reply := <-h.replies:
		return reply, nil
	case <-h.ctx.Done():
		return nil, io.EOF
	}
}

func (h *handshake) Write(_ context.Context, m jsonrpc.Message) error {
	r, ok := m.(*jsonrpc.Request)
	if !ok {
		return errors.ErrUnsupported // the client is given no requests to answer
	}
	if h.err = context.Cause(h.session.ctx); h.err != nil {
		return h.err
	}
	var result jsontext.Value
	switch r.Method {
	case methodDiscover:
		result, h.err = h.discover(jsontext.Value(r.Params))
	case methodInitialize:
		result, h.err = h.initialize(jsontext.Value(r.Params))
	default:
		h.err = h.notify(r)
		return h.err
	}
	h.replies <- &jsonrpc.Response{ID: r.ID, Result: []byte(result), Error: h.err}
	return nil
}

func (h *handshake) discover(params jsontext.Value) (jsontext.Value, error) {
	s := h.session
	s.speak(mcpwire.Stateless)
	if s.conn.cfg.URL != "" {
		return s.ask(h.ctx, methodDiscover, params)
	}
	ctx, cancel := context.WithTimeout(h.ctx, min(probeWait, s.conn.cfg.Timeout))
	defer cancel()
	result, err := s.ask(ctx, methodDiscover, params)
	h.probeIgnored = ctx.Err() != nil
	return result, err
}

func (h *handshake) initialize(params jsontext.Value) (jsontext.Value, error) {
	h.session.speak("")
	result, err := h.session.ask(h.ctx, methodInitialize, params)
	if err != nil {
		return nil, err
	}
	var agreed struct {
		Version string `json:"protocolVersion"`
	}
	if err := json.Unmarshal(result, &agreed, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("%w: %w", errMalformed, err)
	}
	h.session.speak(agreed.Version)
	return result, nil
}

func (h *handshake) notify(r *jsonrpc.Request) error {
	data, err := jsonrpc.EncodeMessage(r)
	if err != nil {
		return err
	}
	return h.session.link.send(h.ctx, leaseOf(data))
}

func (s *session) speak(version string) {
	s.version = version
	s.link.speak(version)
}
