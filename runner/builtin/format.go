package builtin

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

// formats has, for each wire format, how to ask a model once.
var formats = map[string]func(context.Context, link, request) (turn, error){
	roster.FormatAnthropic:       askAnthropic,
	roster.FormatOpenAIChat:      askChat,
	roster.FormatOpenAIResponses: askResponses,
	roster.FormatGoogle:          askGoogle,
}

// A request is what a model is asked, in no provider's form.
type request struct {
	model        string
	maxOutput    int
	instructions string
	tools        []tool
	exchanges    []exchange
	cache        bool // whether the next request will start with this one
	cacheKey     string
}

// An exchange is a turn of the model's, and what it was told next. The first has no turn.
type exchange struct {
	turn    jsontext.Value
	results []result // one for each of its calls, in order
	texts   []string
}

func (r *request) tell(text string) {
	if len(r.exchanges) == 0 {
		r.exchanges = []exchange{{}}
	}
	last := &r.exchanges[len(r.exchanges)-1]
	last.texts = append(last.texts, text)
}

// A turn is a model's reply.
type turn struct {
	raw    jsontext.Value // in the provider's form
	text   string
	calls  []wire.ToolCall
	flaw   flaw
	tokens int // of the request and the reply together
}

// A flaw keeps a turn from being acted on. Its values are stored.
type flaw string

const (
	cutOff    flaw = "cut_off"
	malformed flaw = "malformed"
	declined  flaw = "declined"
)

var flawText = map[flaw]string{
	cutOff:    "was cut off at the limit on its length",
	malformed: "had a tool call that could not be read",
	declined:  "was a refusal, or was stopped by the provider's safety filter",
}

var errBroken = errors.New("the reply broke off")

// readStream passes each event of a model's stream to use, and then closes it.
// It reads to the end, since the gateway charges in full for a stream that is left.
func readStream[T any](stream io.ReadCloser, use func(T)) error {
	defer stream.Close()
	for next := eventsOf(stream); ; {
		data, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: %w", errBroken, err)
		}
		if bytes.Contains(data, []byte(`"error"`)) && membersOf(data).get("error").Kind() == '{' {
			return readFault(data)
		}
		var event T
		if err := json.Unmarshal(data, &event, asItCame); err != nil {
			return fmt.Errorf("%w: %w", errBroken, err)
		}
		use(event)
	}
}

const maxReply = 64 << 20

// eventsOf returns what reads the data of a stream's next event, or fails with [io.EOF].
func eventsOf(stream io.Reader) func() ([]byte, error) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxReply)
	return func() ([]byte, error) {
		for lines.Scan() {
			// Every provider puts an event on one line.
			data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
			if data = bytes.TrimSpace(data); isData && len(data) > 0 && string(data) != "[DONE]" {
				return data, nil
			}
		}
		return nil, cmp.Or(lines.Err(), io.EOF)
	}
}

// shown returns a result's text for the formats that have no mark for an error.
func (r result) shown() string {
	if r.isError {
		return "Error: " + r.text
	}
	return r.text
}
