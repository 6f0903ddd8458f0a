package sandbox_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"remit/sandbox"
	"remit/sandbox/files"
	"remit/sandbox/sandboxtest"
)

func TestACommandHasItsStreamsAndExitCode(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		pool := sandboxtest.Pool(t, options)
		input := strings.Repeat(rand.Text(), 40_000)
		var stdout, stderr strings.Builder
		command := script("cat; echo $PWD $HOME >/dev/stderr; exit 7")
		command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
		if exit, ok := errors.AsType[*sandbox.ExitError](pool.Run(t.Context(), "a", command)); !ok || exit.ExitCode() != 7 {
			t.Errorf("exit: %v", exit)
		}
		if stdout.String() != input || stderr.String() != "/workspace /home/agent\n" {
			t.Errorf("%d of %d bytes came back, and %q", stdout.Len(), len(input), stderr.String())
		}

		silent, closed := io.Pipe()
		defer closed.Close()
		for _, unread := range []io.Reader{silent, rand.Reader} {
			command = script("echo done")
			command.Stdin = unread
			expect(t, pool, command, "done")
		}

		broken, w := io.Pipe()
		broken.Close()
		if err := pool.Run(t.Context(), "a", sandbox.Command{Args: []string{"yes"}, Stdout: w}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("with nowhere to print: %v", err)
		}
	})
}

func TestTheGatewayLeadsToTheHandler(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		options.Dir = filepath.Join(options.Dir, strings.Repeat("long", 50)) // more than a socket's address holds
		routes := http.NewServeMux()
		routes.HandleFunc("/count", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, must(io.Copy(io.Discard, r.Body))) })
		routes.HandleFunc("/zeros", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 8<<20)) })
		routes.HandleFunc("/tunnel", func(w http.ResponseWriter, _ *http.Request) {
			conn, buffered, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprintf(conn, "after the end of %s", must(io.ReadAll(buffered)))
		})
		command := script(`curl -sS $URL/zeros | curl -sS -T - $URL/count
			curl -s -o /dev/null -w '%{http_code}\n' -H "Long: $(printf %070000d 0)" $URL/count; printf 'GET /tunnel HTTP/1.0\r\n\r\nhello' | $TEST talk`)
		command.Env, command.Handler = append(command.Env, "URL=http://"+sandbox.Gateway), routes
		expect(t, sandboxtest.Pool(t, options), command, "8388608\n431\nafter the end of hello")
	})
}

func TestNoProcessOutlivesRun(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		pool := sandboxtest.Pool(t, options)
		cause := errors.New("the task was withdrawn")
		for _, c := range []struct {
			name, script, prints string
			end                  func(context.CancelCauseFunc)
			want                 error
		}{
			{"ends by itself", "echo; until [ -e go ]; do sleep 0.01; done", "", func(context.CancelCauseFunc) { write(t, options.Dir+"/a/workspace/go", "") }, nil},
			{"cancelled", "trap 'echo tidied; exit' TERM; sleep 600 & echo; wait", "tidied", func(cancel context.CancelCauseFunc) { cancel(cause) }, cause},
			{"stopped, and deaf to it", "trap '' TERM; echo; sleep 600", "", func(context.CancelCauseFunc) { pool.Stop("a") }, sandbox.ErrStopped},
			{"removed", "echo; exec sleep 600", "", func(context.CancelCauseFunc) { check(t, pool.Remove("a")) }, sandbox.ErrStopped},
		} {
			ctx, cancel := context.WithCancelCause(t.Context())
			text, alive := marked()
			wait := begin(ctx, t, pool, text+c.script)
			if !alive() {
				t.Fatalf("%s: the process did not start", c.name)
			}
			c.end(cancel)
			if out, err := wait(); !errors.Is(err, c.want) || out != c.prints || alive() {
				t.Errorf("%s: error %v, printed %q, a process is left: %v", c.name, err, out, alive())
			}
			cancel(nil)
		}
	})
}

func TestCommandsInOneSandboxTakeTurns(t *testing.T) {
	t.Parallel()
	pool := sandboxtest.Pool(t, sandboxtest.Options(t, sandbox.Bubblewrap))
	ended := make(chan error)
	for range 4 {
		go func() { ended <- pool.Run(t.Context(), "a", script("mkdir lock && sleep 0.05 && rmdir lock")) }()
	}
	for range 4 {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func TestFilesLastUntilTheSandboxIsRemoved(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		outside := openDir(t)
		write(t, outside+"/kept", "")
		expect(t, sandbox.New(options), script("echo 1 >a; echo 2 >~/b; echo 3 >/tmp/c; mkdir d; ln -s "+outside+" d/link; chmod 500 d"), "")

		pool := sandboxtest.Pool(t, options) // as after a restart
		before := must(pool.List())
		wait := begin(t.Context(), t, pool, "echo; exec sleep 600")
		during := must(pool.List())
		if len(before) != 1 || len(during) != 1 || before[0].ID != "a" || before[0].Running || !during[0].Running ||
			!during[0].Created.Equal(before[0].Created) || !during[0].Used.After(during[0].Created) {
			t.Errorf("listed %+v, and then %+v", before, during)
		}
		pool.Stop("a")
		_, _ = wait()
		expect(t, pool, script("cat a ~/b; ls /tmp"), "1\n2")

		check(t, pool.Remove("a"))
		check(t, pool.Remove("a"))
		if left := must(os.ReadDir(options.Dir)); len(left) > 0 || len(must(os.ReadDir(outside))) != 1 {
			t.Errorf("the removal left %v, or followed a link", left)
		}
	})
}

func TestFilesAreReadFromInside(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		pool := sandboxtest.Pool(t, options)
		client := files.Client(func(ctx context.Context, args []string, stdin io.Reader, stdout io.Writer) error {
			return pool.Files(ctx, "a", args, stdin, stdout)
		})
		if _, err := client.Read(t.Context(), "note"); !errors.Is(err, sandbox.ErrNotFound) || len(must(pool.List())) > 0 {
			t.Errorf("before there is a sandbox: %v", err)
		}
		host := filepath.Join(openDir(t), "file")
		write(t, host, "the host's")
		wait := begin(t.Context(), t, pool, "printf mine >note; ln -s "+host+" link; echo; exec sleep 600")

		if content, err := client.Read(t.Context(), "note"); err != nil || string(content) != "mine" {
			t.Errorf("beside a command: %q, %v", content, err)
		}
		if content, err := client.Read(t.Context(), "link"); err == nil {
			t.Errorf("through a link: %q", content)
		}
		want := files.Main(nil, nil, nil)
		if err := pool.Files(t.Context(), "a", nil, nil, nil); err == nil || err.Error() != want.Error() {
			t.Errorf("error %v, want %v", err, want)
		}
		pool.Stop("a")
		_, _ = wait()
		expect(t, pool, script("cat link 2>&1 | grep -o 'No such file'"), "No such file")
	})
}

func TestCheckFindsWhatASandboxWouldFind(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		pool := sandboxtest.Pool(t, options)
		check(t, pool.Check(t.Context(), "claude"))
		if err := pool.Check(t.Context(), "no-such-harness"); !errors.Is(err, sandbox.ErrNoDriver) || !strings.Contains(err.Error(), "no-such-harness") {
			t.Error(err)
		}
		if left := must(os.ReadDir(options.Dir)); len(left) > 0 {
			t.Errorf("checking left %v", left)
		}
		expect(t, pool, script("claude --version | grep -o 'Claude Code'; codex --version 2>&1 | grep -o codex-cli"), "Claude Code\ncodex-cli")
	})
}

func TestNpmWrappersAreFollowedToTheirBinaries(t *testing.T) {
	options := sandboxtest.Options(t, sandbox.Bubblewrap)
	dir, platform := t.TempDir(), "-linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	claude, codex := dir+"/node_modules/@anthropic-ai/claude-code", dir+"/node_modules/@openai/codex"
	vendor := codex + "/node_modules/@openai/codex" + platform + "/vendor/target" // as in a global installation
	write(t, claude+platform+"/claude", "#!/bin/sh\necho native")
	write(t, vendor+"/bin/codex", "#!/bin/sh\ncat ${0%/*}/../codex-package.json")
	write(t, vendor+"/codex-package.json", "beside it")
	for name, wrapper := range map[string]string{"claude": claude + "/bin/claude.exe", "codex": codex + "/bin/codex.js"} {
		write(t, wrapper, "#!/bin/sh\necho wrapper")
		check(t, os.Symlink(wrapper, filepath.Join(dir, name)))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	expect(t, sandboxtest.Pool(t, options), script("claude; codex"), "native\nbeside it")
}

func TestNothingRunsWithoutADriver(t *testing.T) {
	dir := t.TempDir()
	refuses := func(t *testing.T, options sandbox.Options, want string) {
		t.Helper()
		options.Dir = dir
		pool := sandbox.New(options)
		for _, err := range []error{pool.Check(t.Context(), ""), pool.Run(t.Context(), "a", script("echo >"+dir+"/ran"))} {
			if !errors.Is(err, sandbox.ErrNoDriver) || !strings.Contains(err.Error(), want) {
				t.Errorf("error %v, want one with %q", err, want)
			}
		}
		if _, err := os.Stat(dir + "/ran"); err == nil {
			t.Error("the command ran")
		}
	}
	t.Run("no image", func(t *testing.T) {
		options := sandboxtest.Options(t, sandbox.Docker)
		options.Image = "absent"
		refuses(t, options, "has no image absent")
	})
	bin := openDir(t)
	t.Setenv("PATH", bin)
	t.Setenv("DOCKER_HOST", "unix://"+dir+"/engine")
	refuses(t, sandbox.Options{}, "install bubblewrap")
	refuses(t, sandbox.Options{Driver: sandbox.Docker}, dir+"/engine")
	refuses(t, sandbox.Options{Driver: "none"}, "choose bubblewrap or docker")
	refuses(t, sandbox.Options{Image: "mine"}, "image is for Docker")
	refuses(t, sandbox.Options{Memory: -1}, "negative")
	t.Run("a driver that fails", func(t *testing.T) {
		write(t, bin+"/bwrap", "#!/bin/sh\necho No permissions to create new namespace >&2; exit 1")
		refuses(t, sandbox.Options{}, "No permissions to create new namespace")
	})
}

func TestAnIDCannotNameAnotherFolder(t *testing.T) {
	t.Parallel()
	options := sandboxtest.Options(t, sandbox.Bubblewrap)
	pool := sandbox.New(options)
	for _, id := range []string{"", ".", "..", "../a", "a/b", "/a", "-a", "a\n", strings.Repeat("a", 129)} {
		for _, err := range []error{pool.Run(t.Context(), id, script(":")), pool.Files(t.Context(), id, nil, nil, nil), pool.Remove(id)} {
			if err == nil || !strings.Contains(err.Error(), "cannot be a sandbox's id") {
				t.Errorf("%q: %v", id, err)
			}
		}
	}
	// Nor is a folder that the pool did not make taken for a sandbox.
	write(t, options.Dir+"/data/file", "")
	check(t, pool.Remove("data"))
	if len(must(pool.List())) > 0 || len(must(os.ReadDir(options.Dir+"/data"))) != 1 {
		t.Error("another folder was listed or removed")
	}
}

func BenchmarkDownload(b *testing.B) {
	const megabytes = 200
	pool := sandboxtest.Pool(b, sandboxtest.Options(b, sandbox.Bubblewrap))
	command, block := script("curl -sS -o /dev/null -w '%{size_download}' http://"+sandbox.Gateway), make([]byte, 1<<20)
	command.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for range megabytes {
			_, _ = w.Write(block)
		}
	})
	b.SetBytes(megabytes << 20)
	for b.Loop() {
		expect(b, pool, command, fmt.Sprint(megabytes<<20))
	}
}
