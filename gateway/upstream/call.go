package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/tracing"
)

// A Call is one use of a tool, or another request that is made for an agent.
type Call struct {
	Tool  string
	Agent string // whose share of memory a large result counts against

	// Method, if set, is sent in place of tools/call. Args is then all of the
	// params, and Tool the URI or prompt that they name, if any.
	Method string

	// Digest, if set, is the [Tool.Digest] that the call was judged against.
	// If the current listing has another, the call fails with ErrToolChanged.
	Digest string

	// Args is a valid JSON object without line breaks. It is sent byte for
	// byte, and is not used after the call returns.
	Args []byte

	Progress bool   // ask for progress, under a token of our own
	LogLevel string // ask a 2026-07-28 server for log messages at this level

	// Notify, if set, runs on the caller's goroutine for each notice. Notices
	// from a child are dropped while it is far behind.
	Notify func(Notice)

	trace tracing.Exchange
}

// A Notice is a notifications/progress without its token, or a
// notifications/message that came on the call's own HTTP stream.
type Notice struct {
	Method string
	Params jsontext.Value // masked; the receiver may keep it
}

// A Result is the server's answer to a call. Either JSON or Error is set, byte
// for byte as the server wrote it, line breaks included, masked secrets aside.
type Result struct {
	JSON    jsontext.Value // the result object
	Error   jsontext.Value // the JSON-RPC error object
	IsError bool           // the result's isError
	Type    string         // the result's resultType, if it has one

	memory lease
}

// Release hands the memory of JSON and Error back for reuse, after which they
// must not be read. Other large results may be waiting for that. Calling it twice is harmless.
func (r Result) Release() { r.memory.release() }

// Call runs a tool. If the error matches [ErrNotSent], the tool did not run;
// after any other error, nobody knows whether it did.
func (c *Conn) Call(ctx context.Context, call Call) (Result, error) {
	call.trace = tracing.From(ctx).Upstream("mcp", c.cfg.Name)
	result, err := c.call(ctx, &call)
	call.trace.End(err != nil || result.IsError || result.Error != nil)
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, ErrNotSent):
		return Result{}, c.report(fmt.Errorf("%s was not called: %w", cmp.Or(call.Method, call.Tool), err))
	default:
		return Result{}, c.report(fmt.Errorf("calling %s: %w", cmp.Or(call.Method, call.Tool), err))
	}
}

func (c *Conn) call(ctx context.Context, call *Call) (Result, error) {
	if !c.calls.enter() {
		return Result{}, notSent(errClosed)
	}
	defer c.calls.leave()
	c.Start()

	ctx, cancel := context.WithTimeoutCause(ctx, c.cfg.Timeout, c.errTimeout)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()

	result, err := c.attempt(ctx, call)
	if errors.Is(err, ErrNotSent) && errors.Is(err, errSessionLost) {
		return c.attempt(ctx, call)
	}
	return result, err
}

// attempt sends call at most once, on a session whose tools are known.
func (c *Conn) attempt(ctx context.Context, call *Call) (Result, error) {
	l, err := c.current(ctx)
	if err != nil {
		return Result{}, notSent(err)
	}
	tool := l.byName[call.Tool]
	if call.Digest != "" && call.Digest != tool.Digest {
		return Result{}, ErrToolChanged
	}
	reply, err := l.session.request(ctx, l.session.newCall(call, tool.params))
	if c.cfg.URL != "" { // a pipe has done it
		reply = c.handOver(reply, call)
	}
	if reply.parked != nil {
		reply, err = reply.fetch(ctx)
	}
	if err != nil {
		if errors.Is(context.Cause(ctx), c.errTimeout) {
			signal(l.session.doubted) // the tool may be slow, or the server hung
		}
		return Result{}, err
	}
	return Result{
		JSON:    c.secrets.JSON(reply.result),
		Error:   c.secrets.JSON(reply.err),
		IsError: reply.isError,
		Type:    c.secrets.Text(reply.resultType),
		memory:  reply.memory,
	}, nil
}
