package model

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"remit/gateway"
	"remit/gateway/door/internal/problem"
	"remit/gateway/door/model/internal/format"
)

// relay passes on a reply that the provider will bill.
func (c *call) relay(resp *http.Response, body io.Reader) (result gateway.Result, err error) {
	meter := c.request.Meter()
	var end []byte // what the caller gets only once the call is settled
	if kind := resp.Header.Get("Content-Type"); strings.Contains(kind, "event-stream") || c.request.Stream && !strings.Contains(kind, "json") {
		c.begin(resp)
		end, err = c.stream(meter, body)
	} else if end, err = readReply(body); err == nil {
		meter.Whole(end)
		c.begin(resp)
	}
	if err != nil {
		return result, c.broken(err)
	}
	result.Note = c.settle(meter)
	if c.write(end) == nil {
		_, _ = io.CopyN(io.Discard, body, 1) // reading to the end lets the connection be used again
	}
	return result, nil
}

// stream passes on each event as it comes, except those that end the reply, which it returns.
func (c *call) stream(meter *format.Meter, body io.Reader) (end []byte, err error) {
	if err := c.write(nil); err != nil {
		return nil, err
	}
	events := eventReader{in: bufio.NewReader(body)}
	for {
		err := events.next()
		ended := errors.Is(err, io.EOF) // a last event may lack its blank line
		if err != nil && !ended {
			return nil, err
		}
		switch step := meter.Event(events.data); {
		case step == format.Hide:
		case step != format.Pass || end != nil || ended:
			end, ended = append(end, events.raw...), ended || step == format.Last
		default:
			if err := c.write(events.raw); err != nil {
				return nil, err
			}
		}
		if ended {
			return end, nil
		}
		if len(end) > maxReply {
			return nil, errReplyTooLarge
		}
	}
}

// An eventReader reads server-sent events, and keeps each as it came.
type eventReader struct {
	in        *bufio.Reader
	raw, data []byte // of the last event
}

func (e *eventReader) next() error {
	e.raw, e.data = e.raw[:0], e.data[:0]
	for start := 0; ; {
		piece, err := e.in.ReadSlice('\n')
		if e.raw = append(e.raw, piece...); len(e.raw) > maxReply {
			return errReplyTooLarge
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		line := bytes.TrimRight(e.raw[start:], "\r\n")
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			e.data = append(e.data, bytes.TrimSpace(value)...)
		}
		if start = len(e.raw); err != nil || len(line) == 0 {
			return err
		}
	}
}

// settle charges what a reply used, or its reservation if it does not say. It returns a note for the ledger.
func (c *call) settle(meter *format.Meter) string {
	used, known := meter.Used()
	if !known {
		return "the reply gave no usage; " + c.forfeit()
	}
	cost, err := c.reservation.Settle(used)
	if c.logFailure(err); cost > c.reservation.Cost {
		c.g.Log.Warn("a model call cost more than was reserved; check the model's context and that its server keeps to the output cap",
			"model", c.ask.Name, "reserved_usd", c.reservation.Cost, "cost_usd", cost)
	}
	return fmt.Sprintf("$%s for %d tokens of input, %d read from the cache, %d written to it and %d of output",
		cost, used.Input, used.CacheRead, used.CacheWrite+used.CacheWriteHour, used.Output)
}

// broken charges a call that the provider may have billed in full, and returns its error.
func (c *call) broken(cause error) error {
	return fmt.Errorf("%w (%w)", problem.New(http.StatusBadGateway, "the call to provider %s broke off: %s; %s",
		c.provider.ID, c.mask.Text(cause.Error()), c.forfeit()), gateway.ErrMayHaveRun)
}

func (c *call) forfeit() (note string) {
	cost, err := c.reservation.Forfeit()
	c.logFailure(err)
	return fmt.Sprintf("its reservation of $%s was charged", cost)
}

func (c *call) release() { c.logFailure(c.reservation.Release()) }

// logFailure reports a charge that did not reach the disk. The reservation
// did, so the budget holds, and the caller may have the reply.
func (c *call) logFailure(err error) {
	if err != nil {
		c.g.Log.Error("a model call is charged its reservation", "error", err)
	}
}
