package client

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/wire"
)

// Export is a stream of decisions as JSON Lines. The caller closes it.
type Export struct {
	io.ReadCloser
	LastID int64 // where the ledger ended when the export began
}

// Export streams the decisions that f selects, oldest first; or with follow,
// those from now on.
func (c *Client) Export(ctx context.Context, f wire.LedgerFilter, follow bool) (Export, error) {
	r := where(to("GET /ledger/export"), f)
	r.query.Set("follow", strconv.FormatBool(follow))
	response, err := c.send(ctx, r) //nolint:bodyclose // the caller does
	if err != nil {
		return Export{}, err
	}
	last, _ := strconv.ParseInt(response.Header.Get(wire.HeaderLastID), 10, 64)
	return Export{response.Body, last}, nil
}

// ReadEntries decodes an export, from the gateway or from a file.
func ReadEntries(r io.Reader) iter.Seq2[*wire.Entry, error] {
	return func(yield func(*wire.Entry, error) bool) {
		lines := jsontext.NewDecoder(bufio.NewReaderSize(r, 256<<10), asItCame)
		for n := 1; ; n++ {
			entry := new(wire.Entry)
			err := json.UnmarshalDecode(lines, entry)
			switch {
			case errors.Is(err, io.EOF):
				return
			case err == nil && entry.ID == "":
				err = errors.New("it has no id, so it is not from remit ledger export")
			}
			if err != nil {
				yield(nil, fmt.Errorf("entry %d of the export: %w", n, err))
				return
			}
			if !yield(entry, nil) {
				return
			}
		}
	}
}
