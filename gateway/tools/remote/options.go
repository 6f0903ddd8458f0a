package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/upstream"
	"remit/gateway/wire"
)

// ScopeOptions asks a connection, through the tool that the team file names for
// it, what an engagement could be granted there. No agent has a hand in the call.
func (t *Toolbox) ScopeOptions(ctx context.Context, id string) (*wire.ScopeOptions, error) {
	s := t.g.Roster()
	c, status := s.Connection(id)
	if c == nil || c.ScopeOptions == nil {
		return &wire.ScopeOptions{ID: id}, nil
	}
	review := s.Review(id, c.ScopeOptions.Tool)
	if status != roster.Active || review.Status != roster.Accepted {
		return nil, fmt.Errorf("%w: %s is %s, and its tool %s is %s", ErrNoOptions, id, status, c.ScopeOptions.Tool, review.Status)
	}
	found, err := t.fetchOptions(ctx, c, review.Digest)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrNoOptions, c.ScopeOptions.Tool, err)
	}
	// A * would be read as a pattern, and a comma as two answers.
	found = slices.DeleteFunc(found, func(option string) bool { return strings.ContainsAny(option, "*,") })
	return &wire.ScopeOptions{ID: id, Fetched: true, Options: slices.Compact(slices.Sorted(slices.Values(found)))}, nil
}

// ErrNoOptions marks a failure to get a scope's options from its system.
var ErrNoOptions = errors.New("the options for a scope cannot be fetched")

func (t *Toolbox) fetchOptions(ctx context.Context, c *roster.Connection, digest string) ([]string, error) {
	args, _ := json.Marshal(c.ScopeOptions.Arguments, json.Deterministic(true)) // strings always encode
	answer, err := t.read(ctx, c, upstream.Call{Tool: c.ScopeOptions.Tool, Digest: digest, Args: args})
	if err != nil {
		return nil, err
	}
	return input.ValuesAt(answer, c.ScopeOptions.Path)
}

// read makes a call of the gateway's own, and returns the JSON in its result.
func (t *Toolbox) read(ctx context.Context, c *roster.Connection, request upstream.Call) (jsontext.Value, error) {
	l, err := t.link(c)
	if err != nil {
		return nil, err
	}
	result, err := l.Call(ctx, request)
	if err != nil {
		return nil, err
	}
	defer result.Release()
	var answer struct {
		Structured jsontext.Value `json:"structuredContent"`
		Content    []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	if result.IsError || json.Unmarshal(result.JSON, &answer) != nil {
		return nil, fmt.Errorf("it answered: %.300s%.300s", result.JSON, result.Error)
	}
	if answer.Structured == nil && len(answer.Content) > 0 {
		answer.Structured = jsontext.Value(answer.Content[0].Text)
	}
	return answer.Structured, nil
}
