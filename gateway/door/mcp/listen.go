package mcp

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/input"
	"remit/gateway/mcpwire"
	"remit/gateway/store"
)

// A listener is a stream of notices, which several goroutines give.
type listener struct {
	d   *Door
	x   *exchange
	ctx context.Context
	end context.CancelFunc

	mu sync.Mutex // guards the reply, which is not written once ctx has ended
}

type noticeParams struct {
	Granted *mcpwire.Wanted `json:"notifications,omitzero"`
	URI     string          `json:"uri,omitzero"`
	Meta    struct {
		ID jsontext.Value `json:"io.modelcontextprotocol/subscriptionId"`
	} `json:"_meta,omitzero"`
}

// listen tells a client whenever a list or a resource may have changed, for as long as its token is valid.
func (d *Door) listen(x *exchange, p *contentParams) *fault {
	if int64(len(p.Wanted.URIs)) > d.limits.subscriptions.PerAgent {
		return d.limits.tooManySubscriptions()
	}
	if !d.limits.listeners.Take(x.caller.Agent, 1) {
		return invalid(http.StatusTooManyRequests, "an agent may have at most %d streams open", d.limits.listeners.PerAgent)
	}
	defer d.limits.listeners.Return(x.caller.Agent, 1)
	since, err := d.g.Store.LastEvent()
	if err != nil {
		return internal(err)
	}
	l := &listener{d: d, x: x}
	l.ctx, l.end = context.WithCancel(x.r.Context())
	defer l.close()
	defer context.AfterFunc(d.opts.Closing, l.end)()

	wanted, has := p.Wanted, d.featuresOf(x.caller)
	stop := l.open(&wanted, has)
	if !x.stateless {
		defer d.subscribers.attach(x.client(), l)()
	}
	for event, err := range d.g.Store.Follow(l.ctx, since) {
		if err != nil || !l.authentic() {
			break
		}
		if event.Kind != store.RosterChanged && event.Kind != store.PolicyChanged {
			continue
		}
		stop()
		had := has
		stop, has = l.followLists(wanted), d.featuresOf(x.caller)
		l.notifyIf(wanted.Tools, mcpwire.ToolsChanged)
		l.notifyIf(wanted.Resources && (had.resources || has.resources), mcpwire.ResourcesChanged)
		l.notifyIf(wanted.Prompts && (had.prompts || has.prompts), mcpwire.PromptsChanged)
	}
	return nil
}

// open starts the stream once no notice can be missed, and cuts wanted down to what the client gets.
func (l *listener) open(wanted *mcpwire.Wanted, has features) (stopFollowing func()) {
	l.mu.Lock() // no notice may come before the acknowledgement
	defer l.mu.Unlock()
	if !l.x.stateless {
		*wanted = mcpwire.Wanted{Tools: true, Resources: true, Prompts: true}
		stopFollowing = l.followLists(*wanted)
		l.x.stream()
		l.x.flush(": open\n\n")
		return stopFollowing
	}
	wanted.Resources, wanted.Prompts = wanted.Resources && has.resources, wanted.Prompts && has.prompts
	wanted.URIs, stopFollowing = l.subscribe(wanted.URIs), l.followLists(*wanted)
	l.write("notifications/subscriptions/acknowledged", noticeParams{Granted: wanted})
	return stopFollowing
}

// subscribe returns the URIs that it was allowed, and able, to subscribe to.
func (l *listener) subscribe(uris []string) []string {
	uris = slices.Compact(slices.Sorted(slices.Values(uris)))
	var all sync.WaitGroup
	for i, uri := range uris {
		all.Go(func() {
			if _, fault := l.d.follow(l.ctx, l.x, uri, func() { l.notify(mcpwire.ResourceUpdated, uri) }); fault != nil {
				uris[i] = ""
			}
		})
	}
	all.Wait()
	return slices.DeleteFunc(uris, func(uri string) bool { return uri == "" })
}

func (l *listener) followLists(wanted mcpwire.Wanted) (stop func()) {
	ctx, stop := context.WithCancel(l.ctx)
	has, library := l.d.featuresOf(l.x.caller), l.d.opts.Library
	if wanted.Resources && has.resources {
		library.FollowLists(ctx, l.x.caller, input.KindResource, func() { l.notify(mcpwire.ResourcesChanged, "") })
	}
	if wanted.Prompts && has.prompts {
		library.FollowLists(ctx, l.x.caller, input.KindPrompt, func() { l.notify(mcpwire.PromptsChanged, "") })
	}
	return stop
}

func (l *listener) authentic() bool {
	_, err := l.d.g.Authenticate(l.x.r.Header.Get("Authorization"))
	return err == nil
}

func (l *listener) notifyIf(wanted bool, method string) {
	if wanted {
		l.notify(method, "")
	}
}

func (l *listener) notify(method, uri string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil || !l.authentic() || !l.write(method, noticeParams{URI: uri}) {
		l.end()
	}
}

func (l *listener) write(method string, params noticeParams) bool {
	if l.x.stateless {
		params.Meta.ID = l.x.id
	}
	object, _ := json.Marshal(params, jsontext.PreserveRawStrings(true)) // it came from JSON
	return l.x.notify(method, object)
}

// close waits for a notice that is being written, since the reply may not be used afterwards.
func (l *listener) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
}
