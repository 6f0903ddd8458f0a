package ledger_test

import (
	"strings"
	"testing"

	"remit/gateway/ledger"
)

func FuzzACursorHasOneSpelling(f *testing.F) {
	f.Add("12-" + strings.Repeat("0f", 32))
	f.Add("999999999999999999-" + strings.Repeat("a1", 32) + "-k3x")
	f.Fuzz(func(t *testing.T, text string) {
		if c, ok := ledger.ParseCursor(text); ok && text != "" && (c.String() != text || c.ID <= 0) {
			t.Fatalf("%q is read as %v", text, c)
		}
	})
}
