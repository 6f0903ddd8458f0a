package check_test

import (
	"runtime/debug"
	"testing"
)

// These tests evaluate rules by the million on a small heap, where the collector would take a quarter of the time.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	m.Run()
}
