package tools

import (
	"context"
	"io"

	"remit/gateway"
	"remit/gateway/sandboxes"
	"remit/sandbox/files"
)

// Files returns the way to the workspace of a caller's task.
func Files(boxes *sandboxes.Registry, caller gateway.Caller) files.Client {
	return func(ctx context.Context, args []string, stdin io.Reader, stdout io.Writer) error {
		return boxes.Files(ctx, caller.Task, args, stdin, stdout)
	}
}
