package upstream

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// watchdogScript kills its process group when its input ends, which happens
// however the gateway dies. Unlike Linux's parent-death signal it also reaches
// what a launcher such as npx has started, and it works on macOS.
const watchdogScript = `trap '' TERM; read -r line; kill -s KILL 0`

// A child is a server's process, with whatever else is in its process group.
type child struct {
	cmd                   *exec.Cmd
	stdin, stdout, stderr *os.File      // our ends
	unread                *os.File      // the child's end of stdin, to see what it left there
	exited                chan struct{} // closed when the whole group has been killed
}

func (c *Conn) startChild() (*child, error) {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeFiles(outW, errW)

	cmd := exec.Command(c.cfg.Command[0], c.cfg.Command[1:]...)
	cmd.Env = append([]string{}, c.cfg.Env...) // nil would mean our own environment
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		closeFiles(inR, inW, outR, errR)
		return nil, fmt.Errorf("starting the server: %w", err)
	}

	ch := &child{cmd: cmd, stdin: inW, stdout: outR, stderr: errR, unread: inR, exited: make(chan struct{})}
	watchdog, err := startWatchdog(cmd.Process.Pid)
	if err != nil {
		c.log.Warn("if the gateway is killed, only the end of its input will stop the server", "error", err)
	}
	go ch.reap(watchdog)
	return ch, nil
}

func startWatchdog(group int) (*exec.Cmd, error) {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if _, err := cmd.StdinPipe(); err != nil { // cmd keeps it open until Wait
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return cmd, nil
}

// reap waits for the server, then clears away what it leaves behind.
func (ch *child) reap(watchdog *exec.Cmd) {
	_ = ch.cmd.Wait() // the outcome is in ProcessState
	ch.kill(syscall.SIGKILL)
	if watchdog != nil {
		_ = watchdog.Wait()
	}
	// A process that has left the group could hold these open for ever.
	deadline := time.Now().Add(grace)
	_ = ch.stdout.SetReadDeadline(deadline)
	_ = ch.stderr.SetReadDeadline(deadline)
	close(ch.exited)
}

// stop ends the server as gently as it allows.
func (ch *child) stop() {
	closeFiles(ch.stdin)
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !within(grace/2, ch.exited) {
			ch.kill(sig)
		}
	}
	<-ch.exited
}

func (ch *child) kill(sig syscall.Signal) { _ = syscall.Kill(-ch.cmd.Process.Pid, sig) }

// finish closes the pipes after stop, and returns how many of the last bytes
// written to the child it certainly never read.
func (ch *child) finish() int {
	defer closeFiles(ch.unread, ch.stdout, ch.stderr)
	n, _ := ch.unread.Read(make([]byte, 64<<10)) // one read takes all that a pipe holds
	return n
}

// closeFiles ignores files that are nil or closed.
func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
