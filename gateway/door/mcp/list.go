package mcp

import (
	"bytes"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway"
)

func (d *Door) list(x *exchange) *fault {
	if x.cursor != "" {
		return noSuchCursor()
	}
	if !d.limits.calls.Take(x.caller.Agent, 1) {
		return d.limits.tooManyCalls()
	}
	defer d.limits.calls.Return(x.caller.Agent, 1)
	offered, err := d.g.Offered(x.r.Context(), x.caller)
	if err != nil {
		return internal(err)
	}
	d.sendList(x, "tools", gateway.Listing{Entries: offered})
	return nil
}

func noSuchCursor() *fault {
	return newFault(http.StatusOK, jsonrpc.CodeInvalidParams, "the list has one page, so there is no such cursor")
}

func (d *Door) sendList(x *exchange, key string, listing gateway.Listing) {
	meta := struct {
		Server *sdk.Implementation `json:"io.modelcontextprotocol/serverInfo,omitzero"`
		Gaps   map[string]string   `json:"remit/incomplete,omitempty"`
	}{Gaps: listing.Gaps}
	result := fmt.Appendf(nil, `{%q:[%s]`, key, bytes.Join(listing.Entries, []byte(",")))
	if x.stateless {
		// Each agent has its own list, so no cache may share it.
		result, meta.Server = append(result, `,"resultType":"complete","ttlMs":0,"cacheScope":"private"`...), d.self()
	}
	if x.stateless || len(meta.Gaps) > 0 {
		object, _ := json.Marshal(meta, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // nothing in it can fail to encode
		result = fmt.Appendf(result, `,"_meta":%s`, object)
	}
	x.succeed(x.id, append(result, '}'))
}
