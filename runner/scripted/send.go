package scripted

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"
)

// An event is one server-sent event.
type event struct {
	name  string
	data  []byte
	token bool // it carries text or a call
}

func send(w http.ResponseWriter, r *http.Request, f format, a *answer) {
	if a.stream {
		sendStream(w, r, f, a)
		return
	}
	if !released(r, a.Wait) {
		return
	}
	body := encode(f.whole(a))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if a.Break {
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(body)
}

func sendStream(w http.ResponseWriter, r *http.Request, f format, a *answer) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	events := f.events(a)
	opening := 1 + max(0, slices.IndexFunc(events, func(e event) bool { return e.token }))
	writeEvents(w, a, events[:opening])
	switch {
	case !released(r, a.Wait):
	case a.Break:
		panic(http.ErrAbortHandler)
	case a.ErrorEvent:
		writeEvents(w, a, f.errorEvents(a, opening))
	default:
		writeEvents(w, a, events[opening:])
	}
}

func writeEvents(w http.ResponseWriter, a *answer, events []event) {
	end := "\n\n"
	if a.format == "google" {
		end = "\r\n\r\n"
	}
	for _, e := range events {
		if e.name != "" {
			fmt.Fprintf(w, "event: %s\n", e.name)
		}
		fmt.Fprintf(w, "data: %s%s", e.data, end)
	}
	_ = http.NewResponseController(w).Flush()
}

// released waits for wait, if there is one, and reports whether the client stayed.
func released(r *http.Request, wait <-chan struct{}) bool {
	if wait == nil {
		return true
	}
	select {
	case <-wait:
		return true
	case <-r.Context().Done():
		return false
	}
}

// deltas splits text for a stream: short texts too, so that a client has to
// join them, and long ones into a bounded number.
func deltas(text string) []string {
	var list []string
	for size := max(12, len(text)/16); text != ""; {
		piece := head(text, size)
		list, text = append(list, piece), text[len(piece):]
	}
	return list
}

// head returns at most n bytes of text, without splitting a character.
func head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for i := n; i >= 0 && i > n-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			return text[:i]
		}
	}
	return text[:n]
}
