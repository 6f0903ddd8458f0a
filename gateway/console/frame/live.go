package frame

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"remit/gateway/ops"
)

const (
	livePath  = "/live"
	heartbeat = 20 * time.Second      // keeps proxies from closing a quiet stream, and notices a session's expiry
	pace      = 50 * time.Millisecond // changes closer together than this are told as one
)

// stream returns the address of the page's changes, if it watches any.
func (v *Visit) stream() string {
	if v.interest == nil {
		return ""
	}
	return Address(livePath, "project", v.interest.Project, "task", v.interest.Task, "calls", strconv.FormatBool(v.interest.Calls),
		"event", fmt.Sprint(v.mark.Event), "ledger", fmt.Sprint(v.mark.Ledger))
}

// live says only that something has changed. What, the page learns by being fetched, and judged, again.
func live(v *Visit) error {
	var q struct {
		ops.Interest
		ops.Mark
	}
	if _, err := decode(v.URL.Query(), &q); err != nil {
		return err
	}
	if err := v.MayFollow(v.Context(), q.Interest); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(v.Context())
	defer context.AfterFunc(v.console.Closing, stop)()
	still := func() error { _, err := v.console.identify(v); return err }
	changed, ended := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(ended)
		// Whatever ends it, the page finds out why when it is fetched again.
		_ = v.Follow(ctx, q.Interest, q.Mark, still, func() {
			select {
			case changed <- struct{}{}:
			default:
			}
		})
	}()
	relay(v.Writer, changed, ended, still)
	stop()
	<-ended
	return nil
}

func relay(w http.ResponseWriter, changed, ended <-chan struct{}, still func() error) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	send := func(line string) bool {
		_ = control.SetWriteDeadline(time.Now().Add(2 * heartbeat)) // not every writer has deadlines
		fmt.Fprint(w, line, "\n\n")
		return control.Flush() == nil
	}
	for open := send(": open"); open; time.Sleep(pace) {
		select {
		case <-changed:
			open = still() == nil && send("data: changed")
		case <-time.After(heartbeat):
			open = still() == nil && send(": open")
		case <-ended:
			return
		}
	}
}
