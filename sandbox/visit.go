package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"remit/sandbox/files"
	"remit/sandbox/inside"
)

// filesJob is the first argument with which the executable is a job of package files.
const filesJob = "files"

func init() {
	if len(os.Args) < 2 || os.Args[0] != inside.Program || os.Args[1] != filesJob {
		return
	}
	if err := files.Main(os.Args[2:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector
}

// Files runs a job of the package sandbox/files in a sandbox that exists, or
// returns [ErrNotFound]. The job has namespaces of its own and no way out, and
// may run beside a command. Stdin may be nil.
func (p *Pool) Files(ctx context.Context, id string, args []string, stdin io.Reader, stdout io.Writer) error {
	var complaint head
	command := Command{Args: append([]string{inside.Program, filesJob}, args...), Stdin: stdin, Stdout: stdout, Stderr: &complaint}
	err := p.launchIn(ctx, id, visiting, command)
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Code == 1 {
		return errors.New(complaint.String())
	}
	return err
}
