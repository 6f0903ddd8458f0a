package ledger_test

import (
	"strings"
	"testing"

	"remit/gateway/ledger"
	"remit/gateway/store"
)

// Each process has a key of its own, so the inputs are edits.
func FuzzAnEditedCheckpointIsNone(f *testing.F) {
	s, err := store.Open(store.Options{Dir: f.TempDir(), MinFree: 1})
	if err != nil {
		f.Fatal(err)
	}
	l, err := ledger.Open(s, ledger.Options{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _, _ = l.Close(), s.Close() })
	_, signed, err := l.Checkpoint()
	if err != nil || !l.IsCheckpoint(signed) {
		f.Fatalf("%q is no checkpoint (%v)", signed, err)
	}
	text, _, _ := strings.Cut(signed, "\n\n")
	f.Add(uint8(24), uint8(1), "7")
	f.Add(uint8(len(text)), uint8(0), "\nepoch 2")
	f.Fuzz(func(t *testing.T, at, cut uint8, insert string) {
		start := min(int(at), len(signed))
		edited := signed[:start] + insert + signed[min(start+int(cut), len(signed)):]
		if l.IsCheckpoint(edited) && !strings.HasPrefix(edited, text+"\n\n") {
			t.Fatalf("%q is taken for a checkpoint", edited)
		}
	})
}
