package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"remit/sandbox/inside"
)

// bubblewrap builds sandboxes from unprivileged user namespaces, with no daemon.
type bubblewrap struct {
	program string
	root    string // of the system that sandboxes see
}

var (
	// systemFiles are the parts of that system which they see: its programs, and
	// the few settings that those need and that hold no secret.
	systemFiles = []string{
		"usr", "bin", "sbin", "lib", "lib32", "lib64",
		"etc/alternatives", "etc/fonts", "etc/java-*/*.cfg", "etc/java-*/*.properties", "etc/java-*/security",
		"etc/ld.so.cache", "etc/mime.types", "etc/os-release", "etc/protocols", "etc/services",
	}
	// localSettings are where programs under /usr keep what others keep in /etc.
	localSettings = []string{"usr/etc", "usr/local/etc"}
)

func (d bubblewrap) run(ctx context.Context, b box) error {
	mounts, err := d.system()
	if err != nil {
		return err
	}
	mounts = append(mounts, b.mounts...)
	hide := slices.Clone(b.hide)
	for _, name := range localSettings {
		hide = append(hide, filepath.Join(d.root, name))
	}
	hidden := covers(mounts, hide)
	return unprivileged(d.program, mounts, func(program string, mounts []mount, drop func(*exec.Cmd)) error {
		cmd := exec.CommandContext(ctx, program, bubblewrapArgs(mounts, hidden, b.limits)...)
		cmd.Env, cmd.Dir = []string{}, "/"
		cmd.Stdout, cmd.Stderr = b.stdout, b.stderr
		drop(cmd)
		stdin, err := cmd.StdinPipe() // with cmd.Stdin, Run would wait for a reader that blocks
		if err != nil {
			return err
		}
		go func() {
			defer stdin.Close()
			_, _ = io.Copy(stdin, b.stdin)
		}()
		return cmd.Run()
	})
}

func (d bubblewrap) system() (mounts []mount, _ error) {
	if _, err := os.Stat(filepath.Join(d.root, "usr")); err != nil {
		return nil, fmt.Errorf("the sandbox root holds no system: %w", err)
	}
	patterns := systemFiles
	if d.root != "/" {
		patterns = append(slices.Clone(patterns), "opt")
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(d.root), pattern)
		for _, name := range names {
			from := resolve(filepath.Join(d.root, name))
			// An absolute link in another root would lead to this machine's own files.
			if rest, err := filepath.Rel(d.root, from); err == nil && filepath.IsLocal(rest) {
				mounts = append(mounts, mount{from: from, to: "/" + name})
			}
		}
	}
	return mounts, nil
}

func bubblewrapArgs(mounts []mount, hidden []cover, limits inside.Limits) []string {
	size := strconv.FormatInt(limits.Memory, 10)
	args := []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
		"--as-pid-1", "--die-with-parent", "--new-session", "--hostname", hostname,
		"--clearenv", "--setenv", "PATH", systemPath, "--chdir", Workspace,
		"--proc", "/proc", "--dev", "/dev", "--dir", "/etc/ssl/certs", "--symlink", "/tmp", "/var/tmp",
		"--size", size, "--tmpfs", "/tmp", "--size", size, "--tmpfs", "/dev/shm",
	}
	for _, m := range mounts {
		bind := "--ro-bind"
		if m.writable {
			bind = "--bind"
		}
		args = append(args, bind, m.from, m.to)
	}
	for _, c := range hidden {
		if c.isDir {
			args = append(args, "--tmpfs", c.path, "--remount-ro", c.path)
		} else {
			args = append(args, "--ro-bind", os.DevNull, c.path)
		}
	}
	return append(args, "--remount-ro", "/dev", "--remount-ro", "/", inside.Program)
}
