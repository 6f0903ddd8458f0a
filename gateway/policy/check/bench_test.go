package check_test

import (
	"testing"

	"remit/gateway/policy/check"
)

// The gateway does this on every reload.
func BenchmarkTestStock(b *testing.B) {
	bundle := stock(b)
	for b.Loop() {
		if err := run(b, bundle, check.Options{}).Err(); err != nil {
			b.Fatal(err)
		}
	}
}
