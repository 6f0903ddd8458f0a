package mcp

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway/mcpwire"
)

// streamlessFor is how long a client's subscriptions outlast its last stream. Without sessions, nothing else says that it has gone.
const streamlessFor = 5 * time.Minute

// follow subscribes to a resource until ctx ends or stop is called. After a fault there is nothing to stop.
func (d *Door) follow(ctx context.Context, x *exchange, uri string, updated func()) (stop func(), _ *fault) {
	if fault := x.checkName("a uri", uri, false); fault != nil {
		return nil, fault
	}
	agent := x.caller.Agent
	if !d.limits.subscriptions.Take(agent, 1) {
		return nil, d.limits.tooManySubscriptions()
	}
	ctx, cancel := context.WithCancel(ctx)
	stop = sync.OnceFunc(func() {
		cancel()
		d.limits.subscriptions.Return(agent, 1)
	})
	context.AfterFunc(ctx, stop)
	defer context.AfterFunc(x.r.Context(), stop)() // the client may give up waiting
	if fault := faultOf(d.opts.Library.Subscribe(ctx, x.caller, uri, updated)); fault != nil {
		stop()
		return nil, fault
	}
	return stop, nil
}

func (d *Door) subscribe(x *exchange, p *contentParams) *fault {
	if x.stateless {
		return useListen(x)
	}
	c, uri := x.client(), p.URI
	stop, fault := d.follow(d.opts.Closing, x, uri, func() { d.subscribers.updated(c, uri) })
	if fault == nil {
		d.subscribers.set(c, uri, stop)
		x.succeed(x.id, []byte("{}"))
	}
	return fault
}

// unsubscribe is not judged: an agent may always stop listening.
func (d *Door) unsubscribe(x *exchange, p *contentParams) *fault {
	if x.stateless {
		return useListen(x)
	}
	if fault := x.checkName("a uri", p.URI, false); fault != nil {
		return fault
	}
	d.subscribers.set(x.client(), p.URI, nil)
	x.succeed(x.id, []byte("{}"))
	return nil
}

func useListen(x *exchange) *fault {
	return newFault(http.StatusNotFound, jsonrpc.CodeMethodNotFound, "this revision has subscriptions/listen in place of %s", x.method)
}

// subscribers joins the subscriptions of revisions before 2026-07-28 to their clients' streams, which are other requests.
type subscribers struct {
	mu  sync.Mutex
	all map[client]*subscriber
}

type subscriber struct {
	stops   map[string]func() // by URI
	missed  map[string]bool   // what was updated while there was no stream
	streams []*listener
	expiry  *time.Timer
}

// change runs edit on a client's subscriber, which is kept only while it has something.
func (s *subscribers) change(c client, edit func(*subscriber)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sub := s.all[c]
	if sub == nil {
		sub = &subscriber{stops: map[string]func(){}, missed: map[string]bool{}}
	}
	edit(sub)
	if s.all[c] = sub; len(sub.stops)+len(sub.streams) == 0 {
		delete(s.all, c)
	}
	switch waiting := len(sub.streams) == 0 && len(sub.stops) > 0; {
	case waiting && sub.expiry == nil:
		sub.expiry = time.AfterFunc(streamlessFor, func() { s.change(c, (*subscriber).expire) })
	case !waiting && sub.expiry != nil:
		sub.expiry.Stop()
		sub.expiry = nil
	}
}

func (sub *subscriber) expire() {
	if len(sub.streams) == 0 {
		for uri := range sub.stops {
			sub.drop(uri)
		}
	}
}

func (sub *subscriber) drop(uri string) {
	if stop := sub.stops[uri]; stop != nil {
		stop()
	}
	delete(sub.stops, uri)
	delete(sub.missed, uri)
}

// set replaces a client's subscription to a URI, or with nil ends it.
func (s *subscribers) set(c client, uri string, stop func()) {
	s.change(c, func(sub *subscriber) {
		if sub.drop(uri); stop != nil {
			sub.stops[uri] = stop
		}
	})
}

// updated tells a client on its newest stream, or on its next.
func (s *subscribers) updated(c client, uri string) {
	var newest *listener
	s.change(c, func(sub *subscriber) {
		if n := len(sub.streams); n > 0 {
			newest = sub.streams[n-1]
		} else if sub.stops[uri] != nil {
			sub.missed[uri] = true
		}
	})
	if newest != nil {
		newest.notify(mcpwire.ResourceUpdated, uri)
	}
}

func (s *subscribers) attach(c client, l *listener) (detach func()) {
	var missed map[string]bool
	s.change(c, func(sub *subscriber) {
		sub.streams, missed, sub.missed = append(sub.streams, l), sub.missed, map[string]bool{}
	})
	for uri := range missed {
		l.notify(mcpwire.ResourceUpdated, uri)
	}
	return func() {
		s.change(c, func(sub *subscriber) {
			sub.streams = slices.DeleteFunc(sub.streams, func(other *listener) bool { return other == l })
		})
	}
}
