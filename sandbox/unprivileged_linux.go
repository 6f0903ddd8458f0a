package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// unprivileged calls run with paths by which [owner] can reach a program and
// some mounts, and a function that makes a command run as that user.
//
// Started by root, bubblewrap would leave the sandbox root to the rest of the
// machine. Started by another user, it cannot pass through root's folders. So a
// runner that is root first gathers the files in a mount namespace of its own.
func unprivileged(program string, mounts []mount, run func(program string, mounts []mount, drop func(*exec.Cmd)) error) error {
	return onOwnThread(func() error {
		if os.Geteuid() != 0 {
			return run(program, mounts, func(cmd *exec.Cmd) {
				cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal's Ctrl-C
			})
		}
		staged, err := stage(append([]mount{{from: program}}, mounts...))
		if err != nil {
			return fmt.Errorf("root cannot mount here, so start the runner as another user: %w", err)
		}
		uid, gid := owner()
		_ = unix.Setfsuid(uid) // the command can then open its pipes again, as /dev/stdout
		if unix.Faccessat(unix.AT_FDCWD, program, unix.X_OK, unix.AT_EACCESS) != nil {
			program = staged[0].from // only if need be: it may keep libraries beside it
		}
		return run(program, staged[1:], func(cmd *exec.Cmd) {
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
		})
	})
}

// onOwnThread calls f on a thread that lives exactly as long. Namespaces belong
// to threads, and a child that is to die with its parent dies with that thread.
func onOwnThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			result <- f()
			return
		}
		defer runtime.UnlockOSThread() // the main thread stands for the process, and cannot end
		result <- onOwnThread(f)
	}()
	return <-result
}

// stage moves this thread to a mount namespace in which anyone can reach the sources of the mounts.
func stage(mounts []mount) ([]mount, error) {
	const dir = "/dev/shm" // every system has it, and nothing is kept there
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return nil, err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return nil, err
	}
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=755"); err != nil {
		return nil, err
	}
	for i, m := range mounts {
		mounts[i].from = dir + "/" + strconv.Itoa(i)
		if err := bind(m.from, mounts[i].from); err != nil {
			return nil, fmt.Errorf("%s: %w", m.from, err)
		}
	}
	return mounts, nil
}

func bind(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.Mkdir(to, 0o700)
	} else {
		err = os.WriteFile(to, nil, 0o600)
	}
	return errors.Join(err, unix.Mount(from, to, "", unix.MS_BIND|unix.MS_REC, ""))
}
