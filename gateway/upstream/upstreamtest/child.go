package upstreamtest

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

const childVariable = "UPSTREAMTEST_CHILD"

type childConfig struct {
	Options Options
	Log     string // the file that methods are appended to
}

// Command returns how to run the test binary as a stdio server, provided that
// TestMain calls [MainIfChild]. log returns what all such children have
// received so far, as [Server.Methods] does. Their tools are:
//
//   - echo: as [Echo]
//   - env: returns its environment as text, a variable a line
//   - exit: prints its arguments to stderr and dies without answering
//   - last: answers like echo, then exits
//   - sleep: reports progress 1, then answers after {"ms": n}, or when it is
//     cancelled; without ms, only then. With {"drip": true} it prints spaces meanwhile
func Command(t testing.TB, opts Options) (command []string, env map[string]string, log func() []string) {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cfg := childConfig{opts, filepath.Join(t.TempDir(), "methods")}
	encoded, err := json.Marshal(cfg)
	if err != nil {
		t.Fatal(err)
	}
	// Should TestMain not call MainIfChild, the child runs no tests.
	return []string{program, "-test.run=^$"}, map[string]string{childVariable: string(encoded)}, func() []string {
		data, _ := os.ReadFile(cfg.Log) // missing until a child has started
		return strings.Fields(string(data))
	}
}

// MainIfChild serves on the standard streams and exits, if the process was
// started from [Command]. Otherwise it returns at once.
func MainIfChild() {
	encoded, ok := os.LookupEnv(childVariable)
	if !ok {
		return
	}
	if err := serveChild(encoded); err != nil {
		fmt.Fprintln(os.Stderr, "upstreamtest:", err)
		os.Exit(1)
	}
	syscall.Exit(0) // under the race detector, os.Exit(0) takes a second
}

func serveChild(encoded string) error {
	var cfg childConfig
	if err := json.Unmarshal([]byte(encoded), &cfg); err != nil {
		return err
	}
	log, err := os.OpenFile(cfg.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	s := newServer(cfg.Options)
	s.onMethod = func(method string) { _, _ = fmt.Fprintln(log, method) }
	s.tools = nil
	for name, handler := range map[string]func(*Request) string{
		"echo": Echo, "env": environment, "exit": exit, "last": Echo, "sleep": sleep,
	} {
		s.Handle(name, handler)
		s.tools = append(s.tools, `{"name":"`+name+`","inputSchema":{"type":"object"}}`)
	}
	return s.serveStdio()
}

func (s *Server) serveStdio() error {
	var writing sync.Mutex
	send := func(message string) {
		writing.Lock()
		defer writing.Unlock()
		if message != "" {
			_, _ = os.Stdout.WriteString(message + "\n")
		}
	}
	in := bufio.NewScanner(os.Stdin)
	in.Buffer(make([]byte, 64<<10), 1<<30)
	for in.Scan() {
		m := &message{stream: s.ctx, send: send}
		if err := json.Unmarshal(in.Bytes(), m); err != nil {
			return err
		}
		reply := s.accept(m)
		if m.Params.Name == "last" { // read nothing more
			send(reply())
			return nil
		}
		go func() { send(reply()) }()
	}
	return in.Err()
}

func environment(*Request) string { return Text(strings.Join(os.Environ(), "\n")) }

func exit(r *Request) string {
	fmt.Fprintln(os.Stderr, "exiting on", r.Args)
	syscall.Exit(3)
	return ""
}

func sleep(r *Request) string {
	var args struct {
		MS   int  `json:"ms"`
		Drip bool `json:"drip"`
	}
	var woken <-chan time.Time
	if json.Unmarshal([]byte(r.Args), &args) == nil && args.MS > 0 {
		woken = time.After(time.Duration(args.MS) * time.Millisecond)
	}
	r.Progress(1)
	for ; args.Drip && r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
		_, _ = os.Stdout.WriteString(" ")
	}
	select {
	case <-woken:
		return Text("slept")
	case <-r.Context().Done():
		return Text("cancelled")
	}
}
