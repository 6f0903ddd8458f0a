package model

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func FuzzAStreamIsRelayedWholeAndMeteredByItsEvents(f *testing.F) {
	f.Add("event: a\r\ndata: {\"longer\":\"than the buffer\"}\r\n\r\n: ping\n\ndata: [1,\ndata:2]\n\ndata: cut")
	f.Fuzz(func(t *testing.T, stream string) {
		want := []string{""}
		for line := range strings.Lines(stream) {
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				want[len(want)-1] += strings.TrimSpace(data)
			} else if strings.TrimLeft(line, "\r") == "\n" {
				want = append(want, "")
			}
		}
		var relayed []byte
		var metered []string
		events := eventReader{in: bufio.NewReaderSize(strings.NewReader(stream), 16)}
		for err := error(nil); !errors.Is(err, io.EOF); {
			if err = events.next(); err != nil && !errors.Is(err, io.EOF) {
				t.Fatal(err)
			}
			relayed, metered = append(relayed, events.raw...), append(metered, string(events.data))
		}
		if string(relayed) != stream || !slices.Equal(metered, want) {
			t.Fatalf("%q is relayed as %q and metered as %q, not %q", stream, relayed, metered, want)
		}
	})
}
