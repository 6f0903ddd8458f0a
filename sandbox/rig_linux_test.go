package sandbox_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"remit/sandbox"
	"remit/sandbox/inside"
	"remit/sandbox/sandboxtest"
)

// roles are what this executable can do in place of a program that tests would
// otherwise need. In a sandbox, a script calls one as "$TEST ROLE ARGS".
var roles = map[string]func(args []string) error{
	"dial": func(args []string) error {
		_, err := net.Dial(args[0], args[1])
		return err
	},
	// talk sends its input to the gateway, ends that direction, and only then reads.
	"talk": func([]string) error {
		conn, err := net.Dial("tcp", sandbox.Gateway)
		if err != nil {
			return err
		}
		_, _ = io.Copy(conn, os.Stdin)
		_ = conn.(*net.TCPConn).CloseWrite() //nolint:errcheck // it was dialled as TCP
		_, err = io.Copy(os.Stdout, conn)
		return err
	},
	"keyring": func([]string) error {
		_, err := unix.KeyctlGetKeyringID(unix.KEY_SPEC_PROCESS_KEYRING, true)
		return err
	},
	"vsock": func([]string) error {
		_, err := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM, 0) // and is connected to nothing
		return err
	},
	// runner runs a script in a pool of its own, and removes the sandbox.
	"runner": func(args []string) error {
		var options sandbox.Options
		if err := json.Unmarshal([]byte(args[0]), &options); err != nil {
			return err
		}
		pool := sandbox.New(options)
		command := script(args[1])
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		fmt.Println(pool.Run(context.Background(), "a", command))
		return pool.Remove("a")
	},
}

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || roles[os.Args[1]] == nil {
		os.Exit(m.Run())
	}
	if err := roles[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// each runs a test on each driver, beside the other tests.
func each(t *testing.T, test func(*testing.T, sandbox.Options)) {
	t.Parallel()
	sandboxtest.EachOptions(t, test)
}

func script(text string) sandbox.Command {
	return sandbox.Command{Args: []string{"bash", "-c", text}, Env: []string{"TEST=" + inside.Program}}
}

// try runs a command in the sandbox "a", and returns all that it printed.
func try(t testing.TB, pool *sandbox.Pool, command sandbox.Command) (string, error) {
	var out strings.Builder
	command.Stdout, command.Stderr = &out, &out
	err := pool.Run(t.Context(), "a", command)
	return strings.TrimSpace(out.String()), err
}

// expect runs a command that is to succeed and print exactly that.
func expect(t testing.TB, pool *sandbox.Pool, command sandbox.Command, want string) {
	t.Helper()
	if got, err := try(t, pool, command); err != nil || got != want {
		t.Errorf("error %v, and printed:\n%s\nwant:\n%s", err, got, want)
	}
}

// begin starts a script in the sandbox "a", and returns once it has printed a line.
func begin(ctx context.Context, t *testing.T, pool *sandbox.Pool, text string) (wait func() (string, error)) {
	t.Helper()
	r, w := io.Pipe()
	command := script(text)
	command.Stdout = w
	go func() { w.CloseWithError(pool.Run(ctx, "a", command)) }()
	out := bufio.NewReader(r)
	_, err := out.ReadString('\n')
	check(t, err)
	var rest []byte
	done := make(chan struct{})
	go func() {
		defer close(done)
		rest, err = io.ReadAll(out)
	}()
	return func() (string, error) {
		<-done
		return strings.TrimSpace(string(rest)), err
	}
}

// marked returns a script that starts a process which is hard to end, and a way to see whether it is there.
func marked() (text string, alive func() bool) {
	mark := rand.Text()
	text = `read < <(trap '' TERM HUP; exec setsid bash -c 'echo; sleep 600; :' ` + mark + `); `
	return text, func() bool {
		for _, name := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
			if line, _ := os.ReadFile(name); bytes.HasSuffix(line, []byte("\x00"+mark+"\x00")) {
				return true
			}
		}
		return false
	}
}

func write(t testing.TB, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o755))
}

// openDir returns a folder that any user can reach, so that only a sandbox keeps one out.
func openDir(t *testing.T) string {
	dir := t.TempDir()
	check(t, os.Chmod(filepath.Dir(dir), 0o755))
	check(t, os.Chmod(dir, 0o777))
	return dir
}
