package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"

	"remit/gateway/wire"
)

// A link is a run's way to the gateway.
type link struct {
	*Harness
	token string
	log   *slog.Logger
}

// post sends JSON, and returns the body of a successful answer. Header alternates names and values.
func (l link) post(ctx context.Context, path string, message object, header ...string) (io.ReadCloser, error) {
	body, err := json.Marshal(message, lenient, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	return l.send(ctx, path, body, header...)
}

func (l link) send(ctx context.Context, path string, body []byte, header ...string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, l.opts.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	response, err := l.Do(req)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Do sends a request. Any answer but 200 is a [*fault].
func (l link) Do(req *http.Request) (*http.Response, error) {
	req.Body, req.GetBody = &forgetful{req.Body}, nil
	response, err := l.http.Do(req)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough without it
	f := readFault(body)
	f.status, f.judged = response.StatusCode, response.Header.Get(wire.DecisionHeader) != ""
	if seconds, err := strconv.ParseFloat(response.Header.Get("Retry-After"), 64); err == nil {
		f.retryAfter = time.Duration(min(seconds, 3600) * float64(time.Second))
	} else if at, err := http.ParseTime(response.Header.Get("Retry-After")); err == nil {
		f.retryAfter = time.Until(at)
	}
	return nil, f
}

// forgetful lets go of a request's body once it is sent. Otherwise each run
// would hold a second copy of its conversation for as long as the model writes.
type forgetful struct{ unread io.Reader }

func (f *forgetful) Read(p []byte) (n int, err error) {
	if n, err = f.unread.Read(p); errors.Is(err, io.EOF) {
		f.unread = http.NoBody
	}
	return n, err
}

func (*forgetful) Close() error { return nil }

// With the default backoff, these come to about four minutes.
const (
	maxTries = 10
	maxWait  = 60 // times the backoff
)

// retry repeats a request while its failure may pass.
func (l link) retry(ctx context.Context, request func() error) error {
	waits := backoff.ExponentialBackOff{InitialInterval: l.opts.Backoff, MaxInterval: maxWait * l.opts.Backoff, Multiplier: 2, RandomizationFactor: 0.25}
	for tries := 1; ; tries++ {
		err := request()
		f, answered := errors.AsType[*fault](err)
		switch {
		case err == nil || ctx.Err() != nil || answered && !f.passing():
			return err
		case tries == maxTries:
			return fmt.Errorf("gave up after %d tries: %w", tries, err)
		}
		l.log.Warn("trying again", "error", err)
		wait := waits.NextBackOff()
		if answered {
			wait = max(wait, min(f.retryAfter, 5*time.Minute))
		}
		// Waiting for the gateway uses up no tries: the lease outlives a restart, and so should the run.
		for ready := false; !ready; ready, wait = l.gatewayUp(ctx), l.opts.Backoff {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

func (l link) gatewayUp(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, l.opts.URL+"/healthz", nil)
	if err != nil {
		return false
	}
	response, err := l.http.Do(req)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusInternalServerError // a proxy may keep the page to itself
}
