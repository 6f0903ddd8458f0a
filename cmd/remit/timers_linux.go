package main

import (
	"log/slog"
	"syscall"
	"time"
)

// slackenTimers lets the kernel end each thread's sleeps a little late. With a sync every few
// milliseconds, Go's monitor and idle threads never stop waking, for a tenth of a call's CPU.
func slackenTimers(log *slog.Logger) {
	const slack = time.Millisecond
	_, _, errno := syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(slack), 0)
	log.Debug("timer slack", "error", errno) // it fails in a build with cgo
}
