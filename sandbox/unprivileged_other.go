//go:build !linux

package sandbox

import "os/exec"

func unprivileged(string, []mount, func(string, []mount, func(*exec.Cmd)) error) error {
	return ErrNoDriver
}
