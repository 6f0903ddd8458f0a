package client

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/wire"
)

// Stream reads the ledger's records over one connection, and hands them to take
// in batches: whole lines as they came, and the cursor of the last one. It returns
// nil only for [wire.StreamFrom.Once], and at the ledger's end.
func (c *Client) Stream(ctx context.Context, from wire.StreamFrom, take func(lines []byte, cursor string) error) error {
	const maxBatch, patience = 256 << 10, 3 * wire.StreamKeepAlive
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing came for %s", patience)) })
	defer watchdog.Stop()
	response, err := c.send(ctx, where(to("GET /ledger/stream"), from))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for lines := bufio.NewReaderSize(response.Body, maxBatch); ; watchdog.Reset(patience) {
		batch, cursor, broken := readBatch(lines, maxBatch)
		if watchdog.Stop(); len(batch) > 0 { // take may be slow, and that is not the gateway's silence
			if err := take(batch, cursor); err != nil {
				return err
			}
		}
		if errors.Is(broken, io.EOF) && from.Once {
			return nil
		} else if broken != nil {
			return fmt.Errorf("the stream from %s broke off: %w", c.url, broken)
		}
	}
}

// readBatch waits for one line, and takes along those that have come with it.
func readBatch(lines *bufio.Reader, most int) (batch []byte, cursor string, _ error) {
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) > 0 {
			return batch, cursor, io.ErrUnexpectedEOF
		} else if err != nil {
			return batch, cursor, err
		}
		if len(line) > 1 {
			var record wire.Streamed
			if json.Unmarshal(line, &record, asItCame) != nil || record.Cursor == "" {
				return batch, cursor, errors.New("a line is not a record of the ledger")
			}
			batch, cursor = append(batch, line...), record.Cursor
		}
		if lines.Buffered() == 0 || len(batch) >= most {
			return batch, cursor, nil
		}
	}
}
