package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"remit/gateway/ops"
	"remit/gateway/wire"
)

const octets = "application/octet-stream"

func (a *api) backupRoutes() {
	list(a, "rotate-key", "POST /keys/rotate", "Replace the secrets key", ops.Session.RotateKey)
	list(a, "get-restore", "GET /restore", "Say whether the gateway is frozen after a restore, and what to check", ops.Session.Recovery)
	post(a, "confirm-restore", "POST /restore/confirm", "Let the agents of a restored gateway go on", ops.Session.ConfirmRestore)

	backup := operation("backup", "POST /backup", "Download a backup")
	backup.Responses = map[string]*huma.Response{"200": {
		Description: "A backup, whose last 32 bytes are the SHA-256 of the rest. If it fails midway, the connection is broken off.",
		Content:     map[string]*huma.MediaType{octets: {}},
	}}
	huma.Register(a, backup, func(context.Context, *nothing) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: a.backup}, nil
	})
}

func (a *api) backup(stream huma.Context) {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(a.opts.Closing, cancel)()
	_, w := humago.Unwrap(stream)
	begun := false
	err := visitorOf(ctx).Backup(ctx, func(b wire.Backup) io.Writer {
		begun = true
		w.Header().Set("Content-Type", octets)
		w.Header().Set(wire.HeaderLastID, b.ID)
		w.Header().Set(wire.HeaderBackupKey, b.Key)
		w.Header().Set(wire.HeaderBackupTime, b.Time.Format(time.RFC3339Nano))
		return impatient{w, ctx.Err}
	})
	switch {
	case err == nil:
	case begun:
		a.ops.Gateway.Log.Warn("a backup was broken off", "error", err)
		panic(http.ErrAbortHandler)
	default:
		problem := a.ops.ProblemOf(err)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(problem.Status)
		_ = marshal(w, problem)
	}
}

// impatient gives up on a reader who has stopped, since other backups wait for this one.
type impatient struct {
	w     http.ResponseWriter
	ended func() error
}

func (i impatient) Write(p []byte) (int, error) {
	if err := i.ended(); err != nil {
		return 0, err
	}
	control := http.NewResponseController(i.w)
	_ = control.SetWriteDeadline(time.Now().Add(time.Minute)) // not every writer has one
	defer control.SetWriteDeadline(time.Time{})               //nolint:errcheck // likewise
	return i.w.Write(p)
}
