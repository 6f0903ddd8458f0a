package inside

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

func init() {
	if os.Getpid() != 1 || os.Args[0] != Program {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector
}

func serve() error {
	runner, err := net.Dial("unix", Socket)
	if err != nil {
		return err
	}
	var job Job
	if err := json.NewDecoder(runner).Decode(&job); err != nil {
		return fmt.Errorf("reading the job: %w", err)
	}
	outcome, err := job.run(runner)
	if err != nil {
		outcome.Failure = err.Error()
	}
	return json.NewEncoder(runner).Encode(outcome)
}

func (j Job) run(runner io.Reader) (Outcome, error) {
	if len(j.Args) == 0 {
		return Outcome{}, nil
	}
	if err := os.Setenv("PATH", strings.Join(append(j.Path, os.Getenv("PATH")), ":")); err != nil {
		return Outcome{}, err
	}
	_, err := exec.LookPath(j.Args[0])
	if missing := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist); missing || j.Probe {
		return Outcome{Missing: missing}, nil
	}
	if j.Forward {
		listener, err := net.Listen("tcp", Gateway)
		if err != nil {
			return Outcome{}, err
		}
		go forward(listener)
	}
	reserveThreads()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP) // only the runner ends this process

	cmd := exec.Command(j.Args[0], j.Args[1:]...)
	cmd.Env = append(os.Environ(), j.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	disk := newDiskWatch(j.Limits.Disk)
	if err := startConfined(cmd, j.Limits); err != nil {
		return Outcome{}, err
	}
	return j.supervise(cmd.Process.Pid, runner, disk)
}

// supervise returns when the command has ended, or must.
func (j Job) supervise(pid int, runner io.Reader, disk *diskWatch) (Outcome, error) {
	exited, overdue, full := make(chan int), make(chan struct{}), make(chan struct{})
	go func() { exited <- reap(pid) }()
	go func() {
		_, _ = io.Copy(io.Discard, runner)
		_ = syscall.Kill(-1, syscall.SIGTERM)
		time.Sleep(Grace)
		close(overdue)
	}()
	go func() { // by itself, because measuring many files is slow
		for !disk.passed() {
			time.Sleep(interval)
		}
		close(full)
	}()
	for tick := time.Tick(interval); ; {
		select {
		case <-tick:
			if limit, err := j.Limits.passed(); limit != "" || err != nil {
				return Outcome{Passed: limit}, err
			}
		case code := <-exited: // perhaps because the kernel refused it something
			limit, err := j.Limits.passed()
			return Outcome{Code: code, Passed: limit}, err
		case <-full:
			return Outcome{Passed: Disk}, nil
		case <-overdue:
			return Outcome{Code: 128 + int(syscall.SIGKILL)}, nil
		}
	}
}

// reap collects orphans, as a first process must, until the command itself ends.
func reap(command int) (code int) {
	for {
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &status, 0, nil); pid != command {
			continue
		}
		if status.Signaled() {
			return 128 + int(status.Signal())
		}
		return status.ExitStatus()
	}
}

// reserveThreads makes the threads that this process will need. Go crashes when
// it cannot make one, as it cannot once the command has used them all up.
func reserveThreads() {
	const threads = 12
	runtime.GOMAXPROCS(2)
	var all sync.WaitGroup
	all.Add(threads)
	for range threads {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			all.Done()
			all.Wait()
		}()
	}
	all.Wait()
}
