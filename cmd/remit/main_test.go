package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

// These tests run the real binary, which is built once into binDir.

const repoRoot = "../.."

var binDir string

func TestMain(m *testing.M) {
	upstreamtest.MainIfChild()
	var err error
	if binDir, err = os.MkdirTemp("", "remit-bin"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

func build(packages ...string) error {
	args := append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", binDir}, packages...)
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("building %v: %w\n%s", packages, err, out)
	}
	return nil
}

var built = sync.OnceValue(func() error { return build(".", repoRoot+"/testdata/tracker") })

// program returns the path of remit or tracker.
func program(t testing.TB, name string) string {
	t.Helper()
	if err := built(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binDir, name)
}

// bareEnv is all that a program gets from the machine: nobody's tokens, settings or proxies.
func bareEnv(t testing.TB, more ...string) []string {
	path := filepath.Dir(program(t, "remit")) + string(os.PathListSeparator) + os.Getenv("PATH")
	return append([]string{"PATH=" + path, "HOME=" + t.TempDir()}, more...)
}

// patient are flags for serve under which a busy machine or a full disk refuses nothing.
var patient = []string{"--listen", "127.0.0.1:0", "--eval-timeout", "1m", "--min-free", "1MB"}

// A process runs in the background, until the test ends.
type process struct {
	*exec.Cmd
	logFile string
	ended   chan struct{}
}

// start starts cmd in a process group of its own, so that what it starts ends with it.
func start(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	log := servertest.Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer log.Close()
	if cmd.Stderr = log; cmd.Stdout == nil {
		cmd.Stdout = log
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &process{cmd, log.Name(), make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the result is in cmd.ProcessState
		close(p.ended)
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	if p.running() {
		_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL) // it may just have ended
	}
	<-p.ended
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// await waits until the process has printed something, and returns the pattern's last group.
func (p *process) await(t testing.TB, pattern string) string {
	t.Helper()
	var match []string
	servertest.Eventually(t, p.Path+" prints "+pattern, func() bool {
		running := p.running()
		log := readFile(t, p.logFile)
		if match = regexp.MustCompile(pattern).FindStringSubmatch(log); match == nil && !running {
			t.Fatalf("%s ended:\n%s", p.Path, log)
		}
		return match != nil
	})
	return match[len(match)-1]
}

// listening is how remit and tracker say that they are ready, and where.
const listening = `serving .*listen=(\S+)\s`

// startTracker starts the sample MCP server, and returns its address.
func startTracker(t testing.TB) string {
	return start(t, exec.Command(program(t, "tracker"), "-listen", "127.0.0.1:0")).await(t, listening)
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	return string(servertest.Must(os.ReadFile(path))(t))
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
