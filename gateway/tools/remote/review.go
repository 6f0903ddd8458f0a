package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tools"
	"remit/gateway/upstream"
	"remit/gateway/wire"
)

// noticeChanges ends the acceptance of each tool that a listing contradicts.
func (t *Toolbox) noticeChanges(connection string, listed []upstream.Tool) error {
	if len(lapses(t.g.Roster().Roster.Reviews[connection], listed)) == 0 {
		return nil
	}
	author := t.g.Notice(ledger.Notice{Actor: gateway.Self, Name: "connection.changed", Targets: []string{connection}})
	_, err := t.g.EditRoster(author, func(r *roster.Roster) (func(*store.Tx) error, error) {
		for name, review := range lapses(r.Reviews[connection], listed) {
			r.Reviews[connection][name] = review
			t.g.Log.Warn("a tool needs another review", "connection", connection, "tool", name, "status", review.Status)
		}
		return nil, nil
	})
	return err
}

// lapses returns the new state of the accepted reviews that listed contradicts.
func lapses(reviews map[string]roster.Review, listed []upstream.Tool) map[string]roster.Review {
	lapsed := map[string]roster.Review{}
	for name, review := range reviews {
		if review.Status != roster.Accepted {
			continue
		}
		if tool, ok := findTool(listed, name); !ok {
			review.Status = roster.Vanished
		} else if tool.Digest != review.Digest {
			review.Status = roster.Changed
		}
		if review.Status != roster.Accepted {
			lapsed[name] = review
		}
	}
	return lapsed
}

func findTool(listed []upstream.Tool, name string) (upstream.Tool, bool) {
	i, ok := slices.BinarySearchFunc(listed, name, func(t upstream.Tool, name string) int { return strings.Compare(t.Name, name) })
	if !ok {
		return upstream.Tool{}, false
	}
	return listed[i], true
}

// Review fetches a server's definitions and sets them beside the accepted ones.
func (t *Toolbox) Review(ctx context.Context, c *roster.Connection) (*wire.Review, error) {
	review, _, err := t.review(ctx, c)
	return review, err
}

func (t *Toolbox) review(ctx context.Context, c *roster.Connection) (*wire.Review, []upstream.Tool, error) {
	listed, err := t.list(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	review, err := t.compare(c, listed)
	return review, listed, err
}

// LastReview is [Toolbox.Review] of what the server last listed, without asking it. It is nil if there is no such list.
func (t *Toolbox) LastReview(c *roster.Connection) (*wire.Review, error) {
	if l, err := t.link(c); err == nil && l.listing.Load() != nil {
		return t.compare(c, *l.listing.Load())
	}
	return nil, nil
}

func (t *Toolbox) compare(c *roster.Connection, listed []upstream.Tool) (*wire.Review, error) {
	s := t.g.Roster()
	review := &wire.Review{ID: c.ID}
	var digests []byte
	for _, tool := range listed {
		entry, err := t.reviewTool(c, s.Review(c.ID, tool.Name), tool)
		if err != nil {
			return nil, err
		}
		review.Tools, digests = append(review.Tools, entry), append(digests, tool.Digest...)
	}
	review.Digest = store.Digest(digests)
	for _, name := range sortedKeys(s.Roster.Reviews[c.ID]) {
		if _, ok := findTool(listed, name); !ok {
			review.Tools = append(review.Tools, wire.ToolReview{Name: name, Status: roster.Vanished, Policy: c.Tools[name].Policy})
		}
	}
	review.Warnings = unused(c, listed, review.Tools)
	return review, nil
}

func (t *Toolbox) reviewTool(c *roster.Connection, last roster.Review, tool upstream.Tool) (wire.ToolReview, error) {
	entry := wire.ToolReview{Name: tool.Name, ListedAs: ref{c.ID, tool.Name}.prefixed(), Status: last.Status, Policy: c.Tools[tool.Name].Policy}
	var before jsontext.Value
	if last.Status != roster.New {
		accepted, err := t.Definition(last)
		if err != nil {
			return entry, err
		}
		before = accepted.JSON
	}
	if tool.Digest != last.Digest {
		entry.Diff = udiff.Unified("accepted", "now", readable(before), readable(tool.Definition))
	} else if last.Status != roster.Accepted {
		entry.Warnings = []string{fmt.Sprintf("it is again as it was accepted, but in between it had %s", last.Status)}
	}
	if entry.Status == roster.Vanished {
		entry.Status = roster.Changed // it is back
	}
	definition, err := usable(tool)
	if err != nil {
		entry.Warnings = append(entry.Warnings, "it cannot be accepted: "+err.Error())
		return entry, nil //nolint:nilerr // the reviewer is told
	}
	entry.Description, entry.Arguments = descriptionOf(tool), definition.Paths()
	entry.Warnings = append(entry.Warnings, gaps(c, tool.Name, definition)...)
	return entry, nil
}

func descriptionOf(tool upstream.Tool) string {
	var definition struct {
		Description string `json:"description"`
	}
	_ = json.Unmarshal(tool.Definition, &definition) // one that is not text is left to the diff
	return definition.Description
}

func usable(tool upstream.Tool) (*tools.Definition, error) {
	definition, err := tools.Parse(tool.Definition)
	if err != nil {
		return nil, err
	}
	return definition, definition.Usable()
}

// readable lays a definition out with sorted keys, so that only real changes differ.
func readable(definition jsontext.Value) string {
	text, err := jsontext.AppendFormat(nil, definition, jsontext.ReorderRawObjects(true), jsontext.WithIndent("  "))
	if err != nil {
		return string(definition)
	}
	return string(text) + "\n"
}

// ErrReviewOutdated reports that a server changed between a review and its acceptance.
var ErrReviewOutdated = errors.New("the server's tools are no longer the ones that were reviewed; review them again")

// Accept makes a server's definitions the accepted ones, provided that they
// are still those of the review with that digest.
func (t *Toolbox) Accept(ctx context.Context, author gateway.Author, c *roster.Connection, digest string) (*wire.Review, error) {
	review, listed, err := t.review(ctx, c)
	if err != nil {
		return nil, err
	}
	if review.Digest != digest {
		return nil, ErrReviewOutdated
	}
	accepted := map[string]roster.Review{}
	var payloads []store.Payload
	for _, tool := range listed {
		if d, err := usable(tool); err == nil {
			p := store.NewPayload(tool.Definition)
			accepted[tool.Name] = roster.Review{Digest: tool.Digest, Payload: p.Digest, Status: roster.Accepted, Arguments: d.Arguments()}
			payloads = append(payloads, p)
		}
	}
	_, err = t.g.EditRoster(author, func(r *roster.Roster) (func(*store.Tx) error, error) {
		if now, _ := t.g.Roster().Connection(c.ID); now == nil {
			return nil, ErrReviewOutdated
		}
		r.Reviews[c.ID] = accepted
		return func(tx *store.Tx) error { return tx.Put(payloads...) }, nil
	})
	review.Accepted = err == nil
	return review, err
}
