package standin

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"
)

// saveDelay gathers a burst of changes into one write of the whole state.
const saveDelay = 100 * time.Millisecond

func load(file string) (*state, error) {
	st := newState()
	if file == "" {
		return st, nil
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return st, os.MkdirAll(filepath.Dir(file), 0o700)
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, st, json.RejectUnknownMembers(true)); err != nil { // or else any JSON file would be overwritten
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	st.reindex()
	return st, nil
}

func (s *Server) save() error {
	s.mu.RLock()
	data, err := json.Marshal(s.state)
	s.mu.RUnlock()
	if err == nil {
		err = renameio.WriteFile(s.opts.File, data, 0o600) // private: it holds the key to the tokens
	}
	if err != nil {
		return fmt.Errorf("saving the stand-in's state: %w", err)
	}
	return nil
}

// A saver saves in the background. A nil one does nothing.
type saver struct {
	dirty  chan struct{}
	finish func() error
}

func startSaver(save func() error) *saver {
	s := &saver{dirty: make(chan struct{}, 1)}
	stop := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for await(s.dirty, stop) && await(time.After(saveDelay), stop) {
			if err := save(); err != nil {
				slog.Error("the Polarion stand-in will try again at the next change", "error", err)
			}
		}
	})
	s.finish = sync.OnceValue(func() error {
		close(stop)
		running.Wait()
		return save()
	})
	return s
}

// await reports whether event came before stop.
func await[T any](event <-chan T, stop <-chan struct{}) bool {
	select {
	case <-event:
		return true
	case <-stop:
		return false
	}
}

func (s *saver) wake() {
	if s == nil {
		return
	}
	select {
	case s.dirty <- struct{}{}:
	default:
	}
}

func (s *saver) close() error {
	if s == nil {
		return nil
	}
	return s.finish()
}
