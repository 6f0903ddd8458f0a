package sandbox_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

func TestNoSecretOfTheRunnerIsInside(t *testing.T) {
	secret := rand.Text()
	t.Setenv("REMIT_TOKEN", secret)
	neighbour := exec.CommandContext(t.Context(), "bash", "-c", "read", secret)
	defer must(neighbour.StdinPipe()).Close()
	check(t, neighbour.Start())
	t.Cleanup(func() { _ = neighbour.Wait() })

	file := filepath.Join(openDir(t), "token")
	write(t, file, secret)
	defer syscall.Close(must(syscall.Open(file, syscall.O_RDONLY, 0))) // which any child would inherit

	sandboxtest.EachOptions(t, func(t *testing.T, options sandbox.Options) {
		pool := sandboxtest.Pool(t, options)
		check(t, pool.Run(t.Context(), "other", script("echo "+secret+" | tee note ~/note /tmp/note /dev/shm/note")))

		// One stream, since Docker keeps no order between two.
		command := script(`exec 2>&1; echo planted >note; env; cat /proc/*/{environ,cmdline} ` + file + `
			grep -rhs '' /etc/{passwd,shadow,hosts,hostname} /home /root /tmp /var /dev/shm /workspace; :`)
		command.Env = append(command.Env, "GIVEN=1")
		seen, err := try(t, pool, command)
		check(t, err)
		if strings.Contains(seen, secret) {
			t.Errorf("the secret is inside:\n%s", seen)
		}
		if !strings.HasSuffix(seen, "planted") || !strings.Contains(seen, "GIVEN=1\x00") {
			t.Errorf("the search missed what is there:\n%s", seen)
		}
		expect(t, pool, script(`compgen -e | grep -vxE 'HOSTNAME|PWD|SHLVL|TEST' | xargs; set /proc/[0-9]*; echo $#; ls /proc/self/fd | xargs`),
			"HOME LANG PATH USER\n2\n0 1 2 3") // the first process and the shell; the streams and the folder being listed
	})
}

func TestNoListenerOutsideIsReachable(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		pool := sandboxtest.Pool(t, options)
		path := filepath.Join(openDir(t), "s")
		for _, at := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", "@" + rand.Text()}, {"unix", path}} {
			listener := must(net.Listen(at[0], at[1]))
			defer listener.Close()
			_ = os.Chmod(path, 0o777)
			address := listener.Addr().String()
			check(t, roles["dial"]([]string{at[0], address}))
			must(listener.Accept()).Close()

			command := script("$TEST dial tcp " + sandbox.Gateway + " && ! $TEST dial " + at[0] + " " + address)
			command.Handler = http.NotFoundHandler()
			if out, err := try(t, pool, command); err != nil {
				t.Errorf("%s: %v: %s", address, err, out)
			}
		}
		expect(t, pool, script(`tail -n +2 /proc/net/route`), "")
		// With no handler, not even the socket answers.
		expect(t, pool, script(`$TEST dial unix /run/remit/socket | grep -o 'connection refused'`), "connection refused")
	})
}

func TestACommandHasNoPrivileges(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		expect(t, sandboxtest.Pool(t, options), script(`
			whoami
			id -u | grep -x 0; id -G | grep -w 0
			grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status | grep -v 0000000000000000
			grep NoNewPrivs /proc/self/status
			command -v unshare >/dev/null || echo no unshare
			unshare --user true 2>/dev/null && echo made a user namespace
			for dir in / /usr /usr/bin /etc /dev /run/remit /home; do touch $dir/new 2>/dev/null && echo wrote to $dir; done
			cat /proc/1/environ 2>/dev/null
			kill -KILL 1; kill -STOP 1; kill -TERM 1
			$TEST keyring; $TEST vsock
			touch mine`), "agent\nNoNewPrivs:\t1\noperation not permitted\noperation not permitted")

		var stat syscall.Stat_t
		check(t, syscall.Lstat(filepath.Join(options.Dir, "a/workspace/mine"), &stat))
		if stat.Uid == 0 || stat.Gid == 0 {
			t.Errorf("outside, its file belongs to %d:%d", stat.Uid, stat.Gid)
		}
	})
}

func TestGivenFilesCannotBeChangedOrRedirected(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		pool, outside := sandboxtest.Pool(t, options), openDir(t)
		write(t, outside+"/kept", "the host's")
		expect(t, pool, script(fmt.Sprintf("ln -s %[1]s ~/.config; ln -s %[1]s/kept rules; mkdir -p ~/d/f; chmod 0 ~/d ~", outside)), "")

		command := script(`for f in /etc/ca.pem ~/.config/a/b ~/d/f rules; do
			(chmod u+w $f; echo changed >$f; rm -f $f) 2>/dev/null; cat $f
		done; touch ~/.config/a/beside`)
		command.Files = map[string][]byte{
			"/etc/ca.pem": []byte("1"), sandbox.Home + "/.config/a/b": []byte("2"),
			sandbox.Home + "/d/f": []byte("3"), sandbox.Workspace + "/rules": []byte("4"),
		}
		expect(t, pool, command, "1234")
		if len(must(os.ReadDir(outside))) != 1 || string(must(os.ReadFile(outside+"/kept"))) != "the host's" {
			t.Error("a link was followed out of the sandbox")
		}

		command.Files = map[string][]byte{sandbox.Home + "/../x": nil}
		if _, err := try(t, pool, command); err == nil || !strings.Contains(err.Error(), "not a plain absolute path") {
			t.Errorf("a path with dots: %v", err)
		}
	})
}

func TestHiddenFilesStayHiddenInsideWhatIsMounted(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		dir := openDir(t)
		for _, name := range []string{"shown", "token", "data/key", "data/deeper/key", "data-shown/x"} {
			write(t, filepath.Join(dir, name), name+"\n")
		}
		check(t, os.Symlink("token", dir+"/link"))
		options.Dir = dir + "/pool"
		options.Hide = []string{dir + "/link", dir + "/data/deeper", dir + "/data", dir + "/absent"}
		if options.Mounts == nil {
			options.Mounts = map[string]string{}
		}
		options.Mounts["/srv"] = dir
		expect(t, sandboxtest.Pool(t, options), script(`echo mine >note; grep -rhs '' /srv | sort; ls -A /srv/pool 2>/dev/null; :`), "data-shown/x\nshown")
	})
}

func TestAnotherRootReplacesTheSystem(t *testing.T) {
	t.Parallel()
	options := sandboxtest.Options(t, sandbox.Bubblewrap)
	options.Root = openDir(t)
	if err := sandbox.New(options).Check(t.Context(), ""); !errors.Is(err, sandbox.ErrNoDriver) || !strings.Contains(err.Error(), "holds no system") {
		t.Errorf("an empty root: %v", err)
	}
	for _, name := range []string{"usr/share/a", "opt/b", "etc/shadow", "usr/local/etc/npmrc"} {
		write(t, filepath.Join(options.Root, name), name+"\n")
	}
	outside := filepath.Join(openDir(t), "file")
	write(t, outside, "the host's")
	check(t, os.Symlink(outside, options.Root+"/etc/os-release"))
	options.Mounts = map[string]string{"/bin": "/usr/bin", "/lib": "/lib"} // for a shell
	if _, err := os.Stat("/lib64"); err == nil {
		options.Mounts["/lib64"] = "/lib64"
	}
	expect(t, sandboxtest.Pool(t, options), script(`grep -rhs '' /usr /opt /etc/shadow /etc/os-release; :`), "usr/share/a\nopt/b")
}

func TestASandboxDiesWithItsRunner(t *testing.T) {
	each(t, func(t *testing.T, options sandbox.Options) {
		text, alive := marked()
		runner := exec.CommandContext(t.Context(), must(os.Executable()), "runner", string(must(json.Marshal(options))), text+"echo; sleep 600")
		out := must(runner.StdoutPipe())
		check(t, runner.Start())
		must(out.Read(make([]byte, 1)))
		if !alive() {
			t.Fatal("the process did not start")
		}
		check(t, runner.Process.Kill())
		_ = runner.Wait()
		for deadline := time.Now().Add(time.Minute); alive(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("a process outlived the runner")
			}
		}
		check(t, sandbox.New(options).Remove("a"))
	})
}

func TestAContainerThatNeverStartedIsRemoved(t *testing.T) {
	t.Parallel()
	options := sandboxtest.Options(t, sandbox.Docker)
	engine := must(client.New(client.WithHost(options.DockerHost)))
	defer engine.Close()
	containers := func() int {
		return len(must(engine.ContainerList(t.Context(), client.ContainerListOptions{
			All: true, Filters: client.Filters{}.Add("label", "remit.sandbox="+options.Dir),
		})).Items)
	}

	// A runner reaches the engine through this, and is killed when it comes to attach.
	alive, kill := context.WithCancel(t.Context())
	defer kill()
	relay := &httputil.ReverseProxy{
		Rewrite:   func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "http", "engine" },
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return engine.Dialer()(ctx) }},
	}
	between := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/attach") {
			kill()
			<-r.Context().Done()
			return
		}
		relay.ServeHTTP(w, r)
	}))
	defer between.Close()
	doomed := options
	doomed.DockerHost = "tcp://" + between.Listener.Addr().String()
	out, _ := exec.CommandContext(alive, must(os.Executable()), "runner", string(must(json.Marshal(doomed))), ":").CombinedOutput()

	pool := sandboxtest.Pool(t, options)
	check(t, pool.Check(t.Context(), ""))
	if n := containers(); n != 1 {
		t.Fatalf("%d containers are left after a check; the runner printed %q", n, out)
	}
	expect(t, pool, script(":"), "")
	if n := containers(); n != 0 {
		t.Errorf("%d containers are left after a command", n)
	}
}

// The other tests cover an ordinary user when one runs them. This one does when root does.
func TestARunnerNeedNotBeRoot(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	dir := openDir(t)
	for name, from := range map[string]string{"bwrap": must(exec.LookPath("bwrap")), "runner": must(os.Executable())} {
		check(t, exec.Command("install", from, filepath.Join(dir, name)).Run())
	}
	runner := exec.CommandContext(t.Context(), dir+"/runner", "runner", string(must(json.Marshal(sandbox.Options{Dir: dir + "/pool", Processes: 20}))),
		`whoami; mkdir -p a/b ~/$'\xff'/c; touch a/b/f; chmod 500 a/b; chmod 0 a ~/* ~; for i in {1..30}; do sleep 600 & done; wait`)
	runner.Env = []string{"PATH=" + dir}
	if os.Geteuid() == 0 {
		runner.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65533, Gid: 65533}}
	}
	out, err := runner.CombinedOutput()
	if want := "agent\nthe sandbox reached a limit: processes, 20\n"; err != nil || string(out) != want {
		t.Errorf("error %v, and printed:\n%s", err, out)
	}
	if left := must(os.ReadDir(dir + "/pool")); len(left) > 0 {
		t.Errorf("the removal left %v", left)
	}
}
