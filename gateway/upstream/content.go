package upstream

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway/inflight"
	"remit/gateway/mcpwire"
)

// List returns the entries under key on every page of a list, such as that of
// resources. A server without the method has none. Beside an error come the
// entries that had arrived by then.
func (c *Conn) List(ctx context.Context, agent, method, key string) ([]jsontext.Value, error) {
	room := inflight.NewList(agent)
	defer room.End()
	return c.ListIn(ctx, room, agent, method, key)
}

// ListIn is [Conn.List] for a caller that keeps the entries. If the list turns out
// to be large, it waits for room. The page that showed that is let go meanwhile
// and asked for again, so that a list that waits holds nothing.
func (c *Conn) ListIn(ctx context.Context, room *inflight.List, agent, method, key string) (entries []jsontext.Value, err error) {
	size := 0
	err = eachPage(func(cursor string) (jsontext.Value, error) {
		params, _ := json.Marshal(listParams{cursor}) // it came from JSON
		call, small := Call{Agent: agent, Method: method, Args: params}, size <= inflight.SmallReply
		result, err := c.Call(ctx, call)
		if size += len(result.JSON); small && size > inflight.SmallReply {
			result.Release()
			if err := room.Take(ctx); err != nil {
				return nil, fmt.Errorf("waiting for memory for a large list: %w", err)
			}
			result, err = c.Call(ctx, call)
		}
		defer result.Release()
		switch {
		case err != nil || result.Error == nil:
			return result.JSON.Clone(), err
		case mcpwire.Code(result.Error) == jsonrpc.CodeMethodNotFound:
			return jsontext.Value("{}"), nil
		}
		return nil, fmt.Errorf("the server answered with the error %s", c.excerpt(result.Error))
	}, key, func(entry jsontext.Value) error {
		entries = append(entries, entry)
		return nil
	})
	return entries, err
}

// eachPage gives add the entries under key on each page, within the limits of a listing. It is
// strict: an entry with a repeated key or broken Unicode could be read in two ways.
func eachPage(fetch func(cursor string) (jsontext.Value, error), key string, add func(jsontext.Value) error) error {
	cursor, size, count := "", 0, 0
	for seen := map[string]bool{}; len(seen) < maxPages; {
		seen[cursor] = true
		page, err := fetch(cursor)
		if err != nil {
			return err
		}
		if size += len(page); size > maxListingSize {
			return fmt.Errorf("the list is over the limit of %d MiB", maxListingSize>>20)
		}
		var entries []jsontext.Value
		if entries, cursor, err = parsePage(page, key); err != nil {
			return fmt.Errorf("%w: %w", errMalformed, err)
		}
		if count += len(entries); count > maxEntries {
			return fmt.Errorf("the list is over the limit of %d %s", maxEntries, key)
		}
		for _, entry := range entries {
			if err := add(entry); err != nil {
				return err
			}
		}
		if cursor == "" {
			return nil
		} else if seen[cursor] {
			return errors.New("the server repeats a cursor")
		}
	}
	return fmt.Errorf("the list is over the limit of %d pages", maxPages)
}

func parsePage(page jsontext.Value, key string) (entries []jsontext.Value, cursor string, err error) {
	var members map[string]jsontext.Value
	err = json.Unmarshal(page, &members)
	if list := members[key]; err == nil && list != nil {
		err = json.Unmarshal(list, &entries)
	}
	if next := members["nextCursor"]; err == nil && next != nil {
		err = json.Unmarshal(next, &cursor)
	}
	return entries, cursor, err
}
