package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/inflight"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/tools"
)

// listWait is how long a merged list waits for any one server.
const listWait = 10 * time.Second

// A part is what one connection adds to a merged list.
type part struct {
	entries []entry
	err     error
}

type entry struct {
	name string
	json []byte
}

// List implements [gateway.Library]. Of two entries with one URI, the earlier connection's is shown, since a read asks it first.
func (t *Toolbox) List(ctx context.Context, caller gateway.Caller, shelf gateway.Shelf) (gateway.Listing, error) {
	uses, _ := t.listing(caller, shelf.Kind).spread(ctx)
	parts := make([]part, len(uses))
	room := inflight.NewList(caller.Agent)
	var all sync.WaitGroup
	for i, u := range uses {
		all.Go(func() { parts[i] = u.list(ctx, shelf, room) })
	}
	all.Wait()

	merged, seen := gateway.Listing{Gaps: map[string]string{}, Release: room.End}, map[string]bool{}
	var failures []error
	for i, p := range parts {
		if p.err != nil {
			merged.Gaps[uses[i].connection], failures = p.err.Error(), append(failures, p.err)
		}
		for _, e := range p.entries {
			if !seen[e.name] {
				seen[e.name], merged.Entries = true, append(merged.Entries, e.json)
			}
		}
	}
	if len(failures) == len(parts) && merged.Entries == nil {
		return merged, errors.Join(failures...)
	}
	return merged, nil
}

func (t *Toolbox) listing(caller gateway.Caller, kind input.Kind) use {
	return use{box: t, caller: caller, kind: kind, content: input.Content{Operation: input.UseList}}
}

func (u *use) list(ctx context.Context, shelf gateway.Shelf, room *inflight.List) (p part) {
	u.run = func(ctx context.Context, u *use, l *link) (gateway.Result, error) {
		waiting, cancel := context.WithTimeoutCause(ctx, listWait, fmt.Errorf("no whole list within %v", listWait))
		defer cancel()
		listed, err := l.ListIn(waiting, room, u.caller.Agent, shelf.Method, shelf.Key)
		for _, raw := range listed {
			if e, ok := u.show(ctx, shelf, raw); ok {
				p.entries = append(p.entries, e)
			}
		}
		return gateway.Result{Note: fmt.Sprintf("showed %d of %d %s", len(p.entries), len(listed), shelf.Key)}, err
	}
	verdict, err := u.do(ctx)
	if p.err = err; err == nil && verdict.Effect != policy.Allow {
		p.err = &gateway.RefusedError{Verdict: verdict}
	}
	return p
}

// show returns an entry as the agent is to see it, if a read of it would be allowed.
func (u *use) show(ctx context.Context, shelf gateway.Shelf, raw jsontext.Value) (e entry, ok bool) {
	var members map[string]jsontext.Value
	if json.Unmarshal(raw, &members) != nil || json.Unmarshal(members[shelf.Name], &e.name) != nil || e.name == "" {
		return e, false
	}
	var err error
	name, template := e.name, ""
	switch e.json = raw; shelf {
	case gateway.Templates:
		template = e.name
		name, err = input.ExampleURI(template, nil)
	case gateway.Prompts:
		e.name = promptName(u.box.g.Roster(), u.caller.Agent, u.connection, name)
		quoted, _ := jsontext.AppendQuote(nil, e.name) // it came from JSON
		e.json, err = tools.SetMember(raw, shelf.Name, quoted)
	}
	return e, err == nil && u.couldRead(ctx, name, template, nil)
}
