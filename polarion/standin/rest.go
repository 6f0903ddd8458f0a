package standin

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	jsonType      = "application/json"
	multipartType = "multipart/form-data"
	uploadLimit   = 64 << 20
)

// A response is complete before any of it is sent, so no lock waits for a client.
type response struct {
	status      int
	contentType string
	body        []byte
}

var noContent = response{status: http.StatusNoContent}

func jsonResponse(status int, body any) response {
	data, err := json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return errorResponse(err)
	}
	return response{status, jsonType, data}
}

func (resp response) send(w http.ResponseWriter) {
	if resp.contentType != "" {
		w.Header().Set("Content-Type", resp.contentType)
	}
	w.WriteHeader(resp.status)
	_, _ = w.Write(resp.body) // the client has gone, and there is nobody to tell
}

// An endpoint serves one path, by method. A nil one is a path that does not exist.
type endpoint map[string]route

func (s *Server) serveREST(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(s.opts.Latency)
		user := s.bearer(r)
		resp := s.disturb(r, func() (response, error) { return s.answer(e, r, user) })
		s.log.add(Request{r.Method, strings.TrimPrefix(r.URL.Path, restPrefix), r.URL.Query(), user, resp.status})
		if resp.status == 0 {
			cutConnection(w)
			return
		}
		resp.send(w)
	}
}

// disturb runs serve, subject to outages and faults. It returns the zero
// response if the connection is to be cut.
func (s *Server) disturb(r *http.Request, serve func() (response, error)) response {
	if resp, ok := s.trouble.turnAway(); ok {
		return resp
	}
	fault := s.trouble.due(r)
	if fault.Before != nil {
		fault.Before()
	}
	var resp response
	var err error
	if !fault.fails() || fault.AfterApplying {
		resp, err = serve()
	}
	switch {
	case fault.Drop:
		return response{}
	case fault.Status != 0:
		return failure(fault.Status, "%s", cmp.Or(fault.Detail, http.StatusText(fault.Status))).response()
	case err != nil:
		return errorResponse(err)
	}
	return resp
}

var errUnauthorized = failure(http.StatusUnauthorized, "The access token is missing, invalid or expired.")

func (s *Server) answer(e endpoint, r *http.Request, user string) (response, error) {
	rt, ok := e[r.Method]
	switch {
	case e == nil:
		return response{}, failure(http.StatusNotFound, "The requested resource [%s] is not available", r.URL.Path)
	case user == "":
		return response{}, errUnauthorized
	case !ok:
		return response{}, failure(http.StatusMethodNotAllowed, "The method %s is not allowed here.", r.Method)
	case !acceptable(r.Header.Get("Accept"), rt.path):
		return response{}, failure(http.StatusNotAcceptable, "The Accept header must allow %s.", jsonType)
	}
	body, err := readBody(r, rt.path)
	if err != nil {
		return response{}, err
	}
	return s.transact(rt, s.newCall(r, body), user)
}

// transact serves a call under the lock, and keeps all of its changes or none.
func (s *Server) transact(rt route, c *call, user string) (response, error) {
	if rt.method == http.MethodGet {
		s.mu.RLock()
		defer s.mu.RUnlock()
	} else {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer s.changed()
	}
	if err := c.admit(rt.access, user); err != nil {
		return response{}, err
	}
	resp, err := rt.serve(c)
	if err != nil {
		c.journal.rollBack()
	}
	return resp, err
}

func acceptable(accept, path string) bool {
	for offer := range strings.SplitSeq(accept, ",") {
		switch t := mediaType(offer); {
		case accept == "", t == "*/*", t == jsonType:
			return true
		case t == binaryType && strings.HasSuffix(path, "/content"):
			return true
		}
	}
	return false
}

func mediaType(header string) string {
	t, _, _ := mime.ParseMediaType(header)
	return t
}

func readBody(r *http.Request, path string) ([]byte, error) {
	want, limit := jsonType, int64(bodyLimit)
	if strings.HasSuffix(path, "/attachments") {
		want, limit = multipartType, uploadLimit
	}
	if r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge(limit)
	}
	if err != nil {
		return nil, failure(http.StatusBadRequest, "The request body could not be read: %v.", err)
	}
	if len(body) > 0 && mediaType(r.Header.Get("Content-Type")) != want {
		return nil, failure(http.StatusUnsupportedMediaType, "The Content-Type must be %s.", want)
	}
	return body, nil
}

func tooLarge(limit int64) error {
	return failure(http.StatusRequestEntityTooLarge, "The request body is larger than %d bytes.", limit)
}
