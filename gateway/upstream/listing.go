package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/mcpwire"
)

// The limits of one listing.
const (
	maxPages       = 1000
	maxEntries     = 10_000
	maxListingSize = 32 << 20
)

// A Tool is a tool as the server defines it.
type Tool struct {
	Name string

	// Digest is the hex SHA-256 of a form of Definition that ignores the order
	// of keys and the escaping of strings, but not the spelling of numbers.
	Digest string

	// Definition is compacted and masked, and otherwise as the server wrote it.
	Definition jsontext.Value
}

func sameTools(a, b []Tool) bool {
	return slices.EqualFunc(a, b, func(a, b Tool) bool { return a.Digest == b.Digest })
}

// A listing is the tools of one session at one time. It is immutable once
// list has returned it.
type listing struct {
	session *session
	changes uint64 // session.changes just before the first page was asked for
	tools   []Tool
	byName  map[string]listedTool
}

type listedTool struct {
	Tool
	params []mcpwire.Param
}

// fresh reports whether calls may proceed on l, which may be nil.
func (l *listing) fresh() bool {
	return l != nil && l.session.ctx.Err() == nil && l.changes == l.session.changes.Load()
}

// list fetches every page of tools.
func (s *session) list() (*listing, error) {
	ctx, cancel := context.WithTimeoutCause(s.conn.ctx, s.conn.cfg.Timeout, s.conn.errTimeout)
	defer cancel()
	l := &listing{session: s, changes: s.changes.Load(), byName: map[string]listedTool{}}
	if err := l.fetch(ctx); err != nil {
		return nil, fmt.Errorf("listing tools: %w", err)
	}
	slices.SortFunc(l.tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return l, nil
}

func (l *listing) fetch(ctx context.Context) error {
	s := l.session
	return eachPage(func(cursor string) (jsontext.Value, error) {
		page, err := s.ask(ctx, "tools/list", listParams{Cursor: cursor})
		if s.hasOnlyContent() && isRefusal(err) && ctx.Err() == nil && s.ctx.Err() == nil {
			return jsontext.Value("{}"), nil // it never said that it has tools, and has shown that it is there
		} else if err != nil {
			s.end(err) // whatever is wrong, a new handshake may cure it
		}
		return page, err
	}, "tools", func(definition jsontext.Value) error { return l.add(s.conn.secrets.JSON(definition)) })
}

func (s *session) hasOnlyContent() bool {
	return s.server.Tools == nil && (s.server.Resources != nil || s.server.Prompts != nil)
}

type listParams struct {
	Cursor string `json:"cursor,omitempty"`
}

func (l *listing) add(definition jsontext.Value) error {
	c := l.session.conn
	tool, schema, err := parseTool(definition)
	if err != nil {
		return fmt.Errorf("%w: %w in %s", errMalformed, err, c.excerpt(definition))
	}
	if _, ok := l.byName[tool.Name]; ok {
		return fmt.Errorf("two tools are named %q", tool.Name)
	}
	var params []mcpwire.Param
	if l.session.stateless() && c.cfg.URL != "" {
		if params, err = mcpwire.Params(schema); err != nil {
			c.log.Warn("leaving out a tool whose headers are invalid", "tool", tool.Name, "error", err)
			return nil
		}
	}
	l.tools = append(l.tools, tool)
	l.byName[tool.Name] = listedTool{tool, params}
	return nil
}

func parseTool(definition jsontext.Value) (tool Tool, inputSchema jsontext.Value, err error) {
	var fields struct {
		Name        string         `json:"name"`
		InputSchema jsontext.Value `json:"inputSchema"`
	}
	canonical := definition.Clone()
	err = errors.Join(definition.Compact(), canonical.Format(jsontext.ReorderRawObjects(true)))
	if err != nil {
		return Tool{}, nil, err
	}
	if json.Unmarshal(definition, &fields) != nil || fields.Name == "" {
		return Tool{}, nil, errors.New("no name")
	}
	digest := sha256.Sum256(canonical)
	return Tool{fields.Name, hex.EncodeToString(digest[:]), definition}, fields.InputSchema, nil
}
