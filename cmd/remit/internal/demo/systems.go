package demo

import (
	"errors"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"remit/cmd/remit/internal/demo/script"
	"remit/polarion/standin"
	"remit/runner/scripted"
)

const trackerPath = "/sample/mcp"

func polarionURL(address string) string { return "http://" + address + "/polarion" }
func trackerURL(address string) string  { return "http://" + address + trackerPath }

// systems are the stand-in, the tracker and the scripted model. They share a port on
// loopback, wherever the gateway listens, since the stand-in's pages need no token.
type systems struct {
	address string
	web     *http.Server
	file    string // the stand-in's
	standin atomic.Pointer[standin.Server]
}

func startSystems(f *folder) (*systems, error) {
	s := &systems{file: f.path(standinFile)}
	if !f.Loaded {
		if err := errors.Join(os.RemoveAll(s.file), seedTracker(f.path(trackerFile))); err != nil {
			return nil, err
		}
	}
	issues, err := openTracker(f.path(trackerFile))
	if err != nil {
		return nil, err
	}
	listener, err := takeAddress(f)
	if err != nil {
		return nil, err
	}
	if err := s.openStandin(); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/polarion/", func(w http.ResponseWriter, r *http.Request) { s.standin.Load().ServeHTTP(w, r) })
	mux.Handle(trackerPath, issues.handler(f.TrackerToken))
	mux.Handle(scriptedPath+"/", http.StripPrefix(scriptedPath, scripted.New(scripted.Options{Script: script.Reply})))
	mux.Handle("GET /{$}", http.RedirectHandler("/polarion/", http.StatusFound))
	s.address, s.web = listener.Addr().String(), serve(listener, mux)
	return s, nil
}

// takeAddress prefers the last address, so that links and exported team files
// go on working. A new one is on disk before the roster can name it.
func takeAddress(f *folder) (net.Listener, error) {
	last := ""
	if len(f.Addresses) > 0 {
		last = f.Addresses[0]
	}
	listener, err := listenOnLoopback(last)
	if err != nil {
		return nil, err
	}
	if address := listener.Addr().String(); address != last {
		f.Addresses = slices.Insert(f.Addresses, 0, address)
		if err := f.save(); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
	}
	return listener, nil
}

// listenOnLoopback takes the preferred address's port if it can, and otherwise any.
func listenOnLoopback(preferred string) (net.Listener, error) {
	if _, port, err := net.SplitHostPort(preferred); err == nil {
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return listener, nil
		}
	}
	return net.Listen("tcp", "127.0.0.1:0")
}

func serve(listener net.Listener, handler http.Handler) *http.Server {
	web := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go web.Serve(listener) //nolint:errcheck // it ends when it is closed, and its callers report any other end
	return web
}

func (s *systems) openStandin() error {
	opened, err := standin.New(standin.Options{File: s.file})
	if err == nil {
		s.standin.Store(opened)
	}
	return err
}

// flush puts the stand-in's content on disk, which only closing it is sure to
// do. Nothing may be writing to it.
func (s *systems) flush() error {
	if err := s.standin.Load().Close(); err != nil {
		return err
	}
	return s.openStandin()
}

// token returns a new token for one of the stand-in's users.
func (s *systems) token(user string) string { return s.standin.Load().Token(user) }

func (s *systems) close() error { return errors.Join(s.web.Close(), s.standin.Load().Close()) }
