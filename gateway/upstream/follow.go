package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/mcpwire"
)

// maxIdleFeeds bounds the subscriptions that stay open on a child with nobody to tell.
const maxIdleFeeds = 1000

// A Topic is what a server gives notice of: that a list has changed, or that the resource at URI has.
type Topic struct{ Notice, URI string }

// A feed is one topic on one session, shared by all who follow it.
type feed struct {
	Topic
	followers map[*func()]bool // guarded by feeds.mu

	ctx    context.Context
	end    context.CancelCauseFunc
	open   chan struct{} // closed once no notice can be missed
	opened func()        // closes it
	gone   chan struct{} // closed once the server has been told of the end
}

type feeds struct {
	mu  sync.Mutex
	all map[Topic]*feed
}

// Follow returns once notify, which must not block, would hear of each notice on
// a topic. That lasts until the context that it returns ends: with ctx, or with the session.
func (c *Conn) Follow(ctx context.Context, topic Topic, notify func()) (context.Context, error) {
	c.Start()
	l, err := c.current(ctx)
	if err != nil {
		return nil, c.report(err)
	}
	s := l.session
	if topic.URI != "" && (s.server.Resources == nil || !s.server.Resources.Subscribe) {
		return nil, c.report(errors.New("the server takes no subscriptions"))
	}
	f := s.join(topic, &notify)
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(f.ctx, func() { cancel(context.Cause(f.ctx)) })
	context.AfterFunc(ctx, func() {
		detach()
		s.leave(f, &notify)
	})
	select {
	case <-f.open:
		return ctx, nil
	case <-time.After(c.cfg.Timeout):
		cancel(c.errTimeout)
	case <-ctx.Done():
	}
	return nil, c.report(fmt.Errorf("subscribing: %w", context.Cause(ctx)))
}

func (s *session) join(topic Topic, notify *func()) *feed {
	s.feeds.mu.Lock()
	defer s.feeds.mu.Unlock()
	f := s.feeds.all[topic]
	if before := f; f == nil || f.ctx.Err() != nil {
		f = &feed{Topic: topic, followers: map[*func()]bool{}, open: make(chan struct{}), gone: make(chan struct{})}
		f.ctx, f.end = context.WithCancelCause(s.ctx)
		f.opened = sync.OnceFunc(func() { close(f.open) })
		s.feeds.all[topic] = f
		go s.keep(f, before)
	}
	f.followers[notify] = true
	return f
}

func (s *session) leave(f *feed, notify *func()) {
	s.feeds.mu.Lock()
	defer s.feeds.mu.Unlock()
	delete(f.followers, notify)
	// When one of its streams ends, a child on the Go SDK stops announcing changed tools on the others.
	stays := s.stateless() && s.conn.cfg.URL == "" && isClosed(f.open) && len(s.feeds.all) <= maxIdleFeeds
	if len(f.followers) == 0 && !stays {
		f.end(nil)
	}
}

// keep holds the server to a feed. It waits for the one before, whose end would undo it.
func (s *session) keep(f, before *feed) {
	if before != nil {
		<-before.gone
	}
	f.end(s.subscribe(f))
	close(f.gone)
	s.feeds.mu.Lock()
	defer s.feeds.mu.Unlock()
	if s.feeds.all[f.Topic] == f {
		delete(s.feeds.all, f.Topic)
	}
}

// subscribe returns when the subscription is over.
func (s *session) subscribe(f *feed) error {
	if f.URI == "" { // the session's own stream has it
		f.opened()
		<-f.ctx.Done()
		return nil
	}
	if s.stateless() {
		_, err := s.ask(f.ctx, methodListen, listenParams{mcpwire.Wanted{URIs: []string{f.URI}}})
		return errors.Join(errors.New("the server ended the subscription"), err)
	}
	if _, err := s.ask(f.ctx, "resources/subscribe", uriParams{f.URI}); err != nil {
		return err
	}
	f.opened()
	<-f.ctx.Done()
	ctx, cancel := context.WithTimeout(s.ctx, grace)
	defer cancel()
	_, err := s.ask(ctx, "resources/unsubscribe", uriParams{f.URI})
	return err
}

type uriParams struct {
	URI string `json:"uri"`
}

type listenParams struct {
	Notifications mcpwire.Wanted `json:"notifications"`
}

// acknowledged opens the feeds that a stream has, or else takes it for the session's own.
func (s *session) acknowledged(params jsontext.Value) {
	var agreed listenParams
	_ = json.Unmarshal(params, &agreed) // what cannot be read has agreed to nothing
	if agreed.Notifications.URIs == nil {
		s.streamOpened()
		return
	}
	s.feeds.mu.Lock()
	defer s.feeds.mu.Unlock()
	for topic, f := range s.feeds.all {
		if slices.Contains(agreed.Notifications.URIs, topic.URI) {
			f.opened()
		}
	}
}

// announce tells those who follow a notice's topic. A change to a part of a resource is a change to the resource.
func (s *session) announce(method string, params jsontext.Value) {
	var about uriParams
	_ = json.Unmarshal(params, &about) // a list's notice has no URI
	s.feeds.tell(func(t Topic) bool {
		return t.Notice == method && (t.URI == "" || t.URI == about.URI || strings.HasPrefix(about.URI, strings.TrimSuffix(t.URI, "/")+"/"))
	})
}

func (fs *feeds) tell(concerns func(Topic) bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for topic, f := range fs.all {
		if concerns(topic) {
			for notify := range f.followers {
				(*notify)()
			}
		}
	}
}
