package runner

import (
	"context"
	"io"
	"net/http"

	"remit/gateway/plain"
	"remit/gateway/sandboxes"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

func (d door) errands(ctx context.Context, r request[wire.SandboxReport]) (wire.Errands, error) {
	name, err := r.runner()
	if err != nil {
		return wire.Errands{}, err
	} else if r.body.Process == "" {
		return wire.Errands{}, &wire.Problem{Status: http.StatusUnprocessableEntity, Detail: "the report must name its process"}
	}
	errands := d.boxes.Poll(ctx, name, r.body)
	if _, err := d.g.Authenticate(r.authorization); err != nil { // it was revoked while the runner waited
		return wire.Errands{}, &wire.Problem{Status: http.StatusUnauthorized, Detail: err.Error()}
	}
	return errands, d.closing.Err()
}

// errandOf returns the errand that a request names, if it is that runner's.
func errandOf[In any](d door, r request[In]) (*sandboxes.Errand, error) {
	name, err := r.runner()
	if err != nil {
		return nil, err
	}
	return d.boxes.Errand(name, r.id)
}

func (d door) endErrand(_ context.Context, r request[wire.ErrandEnd]) (none struct{}, _ error) {
	e, err := errandOf(d, r)
	if err == nil {
		e.End(plain.Shorten(r.body.Error, tasks.MaxText))
	}
	return none, err
}

// input streams a job's input. It has no body to read, so the server's time limit does not bear on it.
func (d door) input(w http.ResponseWriter, r *http.Request) {
	var in io.Reader
	e, err := d.namedErrand(r)
	if err == nil {
		in, err = e.Input()
	}
	if err != nil {
		answer(w, struct{}{}, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_ = http.NewResponseController(w).Flush() // so that the job starts; a broken connection shows below
	if _, err := io.Copy(w, in); err != nil {
		panic(http.ErrAbortHandler) // or the runner would take a part for the whole
	}
}

// output takes one piece of a job's output. It reads all of it first, since whoever it is for may be slow.
func (d door) output(w http.ResponseWriter, r *http.Request) {
	var piece []byte
	e, err := d.namedErrand(r)
	if err == nil {
		piece, err = io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxPiece))
	}
	if err == nil {
		err = e.Output(piece)
	}
	answer(w, struct{}{}, err)
}

func (d door) namedErrand(r *http.Request) (*sandboxes.Errand, error) {
	in, err := authenticate[struct{}](d, r)
	if err != nil {
		return nil, err
	}
	return errandOf(d, in)
}
