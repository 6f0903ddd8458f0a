package runner

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/inflight"
	"remit/gateway/wire"
)

const (
	maxBody  = 32 << 20
	maxParts = 10_000 // events and their calls; an empty one takes sixty times its size
)

// read reads a request once there is memory for it. The turn is the caller's to end, even beside an error.
func read[In any](d door, w http.ResponseWriter, r *http.Request) (in request[In], turn *inflight.Turn, err error) {
	if in, err = authenticate[In](d, r); err != nil || r.ContentLength == 0 {
		return in, nil, err
	} else if in.token.Runner == "" && in.token.Run == "" {
		return in, nil, nil // every route refuses it, so its body is not worth the memory
	}
	size := r.ContentLength
	if size > maxBody {
		return in, nil, unreadable(&http.MaxBytesError{Limit: maxBody})
	} else if size < 0 {
		size = maxBody
	}
	if turn, err = inflight.Load(r.Context(), inflight.Party{Agent: in.token.Agent, Runner: in.token.Runner}, inflight.Unpacked(int(size))); err != nil {
		return in, nil, err
	}
	body := http.MaxBytesReader(w, r.Body, maxBody)
	if err := json.UnmarshalRead(body, &in.body, lenient, fewParts()); err != nil {
		_, _ = io.Copy(io.Discard, body) // or the sender may see a reset connection, and not the reason
		return in, turn, unreadable(err)
	}
	return in, turn, nil
}

func unreadable(err error) error {
	return &wire.Problem{Status: http.StatusUnprocessableEntity, Detail: fmt.Sprintf("the body is not JSON of the right shape within %d MiB: %v", maxBody>>20, err)}
}

// fewParts ends the decoding of a report at its limit.
func fewParts() json.Options {
	var parts int
	return json.WithUnmarshalers(json.JoinUnmarshalers(counting[wire.RunEvent](&parts), counting[wire.ToolCall](&parts)))
}

func counting[T any](parts *int) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(*jsontext.Decoder, *T) error {
		if *parts++; *parts > maxParts {
			return fmt.Errorf("a report is limited to %d events and calls", maxParts)
		}
		return errors.ErrUnsupported // so it is decoded as usual
	})
}
