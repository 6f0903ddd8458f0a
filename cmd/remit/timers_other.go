//go:build !linux

package main

import "log/slog"

func slackenTimers(*slog.Logger) {}
