package inflight

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json/jsontext"
)

// What JSON comes to on its way down the one path.
const (
	smallJSON = 16 << 10 // up to this size it never waits
	copies    = 4        // its strings, its canonical form, the ledger's row, and the request that is sent on
	perToken  = 300      // as a Go value and then as a term of OPA's
	maxTokens = 250_000  // about where the limit on values ends the parsing
)

// Parse waits for the room that an agent's request takes up once it is parsed,
// which can be a hundred times its size.
func Parse(ctx context.Context, agent string, body []byte) (*Turn, error) {
	if len(body) <= smallJSON {
		return nil, nil
	}
	party := Party{Agent: agent}
	return work.take(ctx, int64(copies*len(body)+perToken*tokensIn(body)), party, party)
}

// tokensIn looks closely only if a glance says that there may be many.
func tokensIn(body []byte) (n int) {
	const few = 4096
	for _, mark := range []string{",", "{", "["} {
		n += 2 * bytes.Count(body, []byte(mark))
	}
	if n <= few {
		return n
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for read := range maxTokens {
		if _, err := dec.ReadToken(); err != nil {
			return read
		}
	}
	return maxTokens
}

// Parsed returns the most that JSON of that size takes up once it is parsed.
func Parsed(size int) int64 {
	if size <= smallJSON {
		return 0
	}
	return int64(copies*size + perToken*min(size/2, maxTokens))
}

// Load waits for room for something that is read from the store, or made ready for it.
func Load(ctx context.Context, party Party, weight int64) (*Turn, error) {
	if weight <= SmallReply {
		return nil, nil
	}
	return stored.take(ctx, weight, party, party)
}

// Unpacked returns what a stored document of that size takes up while it is read and sent.
func Unpacked(size int) int64 { return 3 * int64(size) }

// Export waits for room to write a large line of an export.
func Export(ctx context.Context, person string, size int) (*Turn, error) {
	return exports.take(ctx, int64(size), Party{Person: person}, Party{Person: person})
}
