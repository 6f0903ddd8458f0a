package remote

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/mcpwire"
	"remit/gateway/policy"
	"remit/gateway/upstream"
)

// followWait is how long a new stream waits for its servers. It is told of a change once a late one is there.
const followWait = time.Second

// A follower passes one server's notices on one topic to an agent, from session to session.
// It says only that something changed, and only while its use would still be allowed.
type follower struct {
	*use
	topic  upstream.Topic
	due    chan struct{} // so notices that come faster than the agent reads become one
	notify func()
}

func (u *use) follower(topic upstream.Topic, notify func()) *follower {
	return &follower{u, topic, make(chan struct{}, 1), notify}
}

// Subscribe implements [gateway.Library]. Every connection that may have the URI is asked, since servers take subscriptions to what they lack.
func (t *Toolbox) Subscribe(ctx context.Context, caller gateway.Caller, uri string, updated func()) (verdict gateway.Verdict, err error) {
	subscribe := use{box: t, caller: caller, kind: input.KindResource, content: input.Content{Operation: input.UseSubscribe, Name: uri}}
	subscribe.run = func(ctx context.Context, u *use, l *link) (gateway.Result, error) {
		f := u.follower(upstream.Topic{Notice: mcpwire.ResourceUpdated, URI: uri}, updated)
		following, err := l.Follow(ctx, f.topic, f.wake)
		if err == nil {
			go f.keep(ctx, following)
		}
		return gateway.Result{}, err
	}
	for _, there := range subscribe.route(ctx) {
		if v, failed := there.do(ctx); err != nil || verdict.Effect != policy.Allow { // one success is enough
			verdict, err = v, failed
		}
	}
	return verdict, err
}

// FollowLists implements [gateway.Library].
func (t *Toolbox) FollowLists(ctx context.Context, caller gateway.Caller, kind input.Kind, changed func()) {
	topic := upstream.Topic{Notice: mcpwire.ResourcesChanged}
	if kind == input.KindPrompt {
		topic.Notice = mcpwire.PromptsChanged
	}
	uses, _ := t.listing(caller, kind).spread(ctx)
	patience, cancel := context.WithTimeout(ctx, followWait)
	defer cancel()
	tried := make(chan struct{})
	for _, u := range uses {
		go func() {
			f := u.follower(topic, changed)
			following := f.attach(ctx)
			select {
			case tried <- struct{}{}:
			case <-patience.Done():
				f.wake()
			}
			f.keep(ctx, following)
		}()
	}
	for range uses {
		select {
		case <-tried:
		case <-patience.Done():
		}
	}
}

func (f *follower) wake() {
	select {
	case f.due <- struct{}{}:
	default:
	}
}

// attach follows the topic on the connection as it is now, or returns nil.
func (f *follower) attach(ctx context.Context) (following context.Context) {
	c, _ := f.box.g.Roster().Connection(f.connection)
	if c == nil || f.would(ctx).Effect != policy.Allow {
		return nil
	}
	if l, err := f.box.link(c); err == nil {
		following, _ = l.Follow(ctx, f.topic, f.wake) // the connection's health says why not
	}
	return following
}

func (f *follower) keep(ctx, following context.Context) {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 100*time.Millisecond, 30*time.Second
	for {
		began := time.Now()
		if following != nil {
			f.relay(following)
		}
		if time.Since(began) > delays.MaxInterval {
			delays.Reset()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delays.NextBackOff()):
		}
		following = f.attach(ctx)
		f.wake() // there may have been a notice in the gap
	}
}

func (f *follower) relay(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.due:
			if f.would(ctx).Effect == policy.Allow && ctx.Err() == nil {
				f.notify()
			}
		}
	}
}
