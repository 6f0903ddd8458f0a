package mcp

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway/mcpwire"
	"remit/gateway/store"
)

func (d *Door) list(x *exchange) *fault {
	if x.cursor != "" {
		return newFault(http.StatusOK, jsonrpc.CodeInvalidParams, "the list has one page, so there is no such cursor")
	}
	if !d.limits.calls.Take(x.caller.Agent, 1) {
		return d.limits.tooManyCalls()
	}
	defer d.limits.calls.Return(x.caller.Agent, 1)
	offered, err := d.g.Offered(x.r.Context(), x.caller)
	if err != nil {
		return internal(err)
	}
	result := fmt.Appendf(nil, `{"tools":[%s]`, bytes.Join(offered, []byte(",")))
	if x.stateless {
		// Each agent has its own list, so no cache may share it.
		result = fmt.Appendf(result, `,"resultType":"complete","ttlMs":0,"cacheScope":"private","_meta":{%q:{"name":"remit","version":%q}}`,
			mcpwire.MetaServerInfo, d.opts.Version)
	}
	x.succeed(x.id, append(result, '}'))
	return nil
}

// listen tells a client whenever its list of tools may have changed, for as
// long as its token is valid.
func (d *Door) listen(x *exchange) *fault {
	if !d.limits.listeners.Take(x.caller.Agent, 1) {
		return invalid(http.StatusTooManyRequests, "an agent may have at most %d streams open", d.limits.listeners.PerAgent)
	}
	defer d.limits.listeners.Return(x.caller.Agent, 1)
	since, err := d.g.Store.LastEvent()
	if err != nil {
		return internal(err)
	}
	ctx, cancel := context.WithCancel(x.r.Context())
	defer cancel()
	defer context.AfterFunc(d.opts.Closing, cancel)()

	params := x.openStream()
	for event, err := range d.g.Store.Follow(ctx, since) {
		if _, invalid := d.g.Authenticate(x.r.Header.Get("Authorization")); err != nil || invalid != nil {
			break
		}
		changed := event.Kind == store.RosterChanged || event.Kind == store.PolicyChanged
		if changed && x.wantsToolChanges && !x.notify("notifications/tools/list_changed", params) {
			break
		}
	}
	return nil
}

// openStream starts a stream of notices, and returns the params that each one takes.
func (x *exchange) openStream() (params []byte) {
	if !x.stateless {
		x.wantsToolChanges = true
		x.stream()
		x.flush(": open\n\n")
		return []byte("{}")
	}
	meta, granted := fmt.Sprintf(`"_meta":{"io.modelcontextprotocol/subscriptionId":%s}`, x.id), ""
	if x.wantsToolChanges {
		granted = `"toolsListChanged":true`
	}
	x.notify("notifications/subscriptions/acknowledged", fmt.Appendf(nil, `{"notifications":{%s},%s}`, granted, meta))
	return fmt.Appendf(nil, "{%s}", meta)
}
