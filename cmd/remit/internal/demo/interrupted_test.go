//go:build !race

package demo

import (
	"errors"
	"sync/atomic"
	"testing"
)

// The first start fails at a later commit each time, until it gets through.
func TestAnInterruptedFirstStartIsTakenUpAgain(t *testing.T) {
	whole := startDemo(t, t.TempDir())
	interruptions := 0
	for allowed := int64(0); ; allowed += 4 {
		opts := options(t.TempDir())
		var commits atomic.Int64
		opts.Store.Commit = func(commit func() error) error {
			if commits.Add(1) > allowed {
				return errors.New("the power is cut")
			}
			return commit()
		}
		if d, err := Open(t.Context(), opts, Choices{}); err == nil {
			_ = d.Close() // which may be cut off too
			break
		}
		interruptions++
		d := startDemo(t, opts.Store.Dir)
		d.wantSignedIn()
		d.agent("analyst").Expect("ran", "tracker__get_issue", `{"repo": "pump/ui", "number": 1}`)
		if got, want := d.countItems(), whole.countItems(); got != want {
			t.Errorf("after %d commits: there are %d items, want %d", allowed, got, want)
		}
		d.stop()
	}
	if interruptions < 3 {
		t.Errorf("only %d starts were interrupted", interruptions)
	}
}
