package main

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway/wire"
)

func TestChangesShowOldAndNewValues(t *testing.T) {
	var long strings.Builder
	for i := range 30 {
		fmt.Fprintf(&long, "line %d\n", i+1)
	}
	before := strings.TrimSpace(long.String())
	for name, c := range map[string]struct {
		change wire.Change
		want   string
	}{
		"a replacement": {wire.Change{Old: "a", New: "b"}, "\nold | a\nnew | b"},
		"an addition":   {wire.Change{New: "a\n\nb"}, "\nnew | a\nnew | \nnew | b"},
		"a removal":     {wire.Change{Old: "a"}, "\nold | a"},
		"no change":     {wire.Change{Old: "a", New: "a"}, " (stays as it is)\n    | a"},
		"an image":      {wire.Change{Images: []string{"img-1"}}, "\nadds the image img-1"},
		"context":       {wire.Change{Old: "a", New: "a", Context: true}, " (as it reads now; the call does not change it)\n    | a"},
		"markup alone": {
			wire.Change{Old: "a", New: "a", OldExact: "<p>a</p>", NewExact: "<div>a</div>"},
			" (only the markup differs, so these are the exact values)\nold | <p>a</p>\nnew | <div>a</div>",
		},
		"text that poses as the old value": {
			wire.Change{Old: "a", New: "b\x1b[2K\rold | c\nold | d\u202e"},
			"\nold | a\n" + `new | b\x1b[2K\rold | c` + "\n" + `new | old | d\u202e`,
		},
		"two places in a long text": {
			wire.Change{Old: before, New: strings.NewReplacer("line 6\n", "", "line 20\n", "line 20\nmore\n").Replace(before)},
			"\n    … 2 unchanged lines\n    | line 3\n    | line 4\n    | line 5\nold | line 6\n    | line 7\n    | line 8\n    | line 9" +
				"\n    … 8 unchanged lines\n    | line 18\n    | line 19\n    | line 20\nnew | more\n    | line 21\n    | line 22\n    | line 23" +
				"\n    … 7 unchanged lines",
		},
	} {
		var got strings.Builder
		c.change.Target, c.change.Field = "PU-1", "title"
		printChanges(&printer{out: &got}, "Changes", []wire.Change{c.change})
		if want := "Changes:\n  PU-1, title" + strings.ReplaceAll(c.want, "\n", "\n    ") + "\n"; got.String() != want {
			t.Errorf("%s: got\n%swant\n%s", name, &got, want)
		}
	}
}
