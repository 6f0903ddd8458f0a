// Package webproxy is the HTTP proxy that the programs in a sandbox use.
//
// It ends their TLS, so that the gateway sees each request and needs no
// authority of its own. It decides nothing and dials no site: every request,
// whatever its method, goes to the gateway, and the answer is streamed back.
package webproxy

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/client"
	"remit/gateway/wire"
)

// Wants reports whether a request is for a proxy, and not for the server that got it.
func Wants(r *http.Request) bool { return r.Method == http.MethodConnect || r.URL.IsAbs() }

type proxy struct {
	authority   *Authority
	door, token string
	tunnels     chan struct{} // one for each that is open
}

// Proxy returns the handler for one run's requests of the kind that [Wants]
// picks. It must not stand behind an [http.ServeMux], which rewrites paths.
func (a *Authority) Proxy(gatewayURL, token string) http.Handler {
	return &proxy{
		authority: a, door: strings.TrimSuffix(gatewayURL, "/") + wire.WebPath, token: token,
		tunnels: make(chan struct{}, maxTunnels),
	}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		p.tunnel(w, r)
	} else {
		p.forward(w, r, r.URL.String())
	}
}

var toGateway = sync.OnceValue(client.NewTransport)

// forward has the gateway fetch url as r asks, and passes the answer on.
func (p *proxy) forward(w http.ResponseWriter, r *http.Request, url string) {
	resp, err := p.ask(r, url)
	if err != nil {
		problem(w, http.StatusBadGateway, "the gateway cannot be reached: %v", err)
		return
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		passProblem(w, resp)
		return
	}
	body := bufio.NewReader(resp.Body)
	var answer wire.WebAnswer
	if line, err := body.ReadBytes('\n'); err != nil || json.Unmarshal(line, &answer) != nil || answer.Status < http.StatusOK {
		problem(w, http.StatusBadGateway, "the gateway's answer cannot be read")
		return
	}
	w.Header()["Content-Type"] = nil // or one would be guessed
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	if _, err := io.Copy(flushing{w}, body); err != nil {
		panic(http.ErrAbortHandler) // a download that broke must not look as if it had ended
	}
}

func (p *proxy) ask(r *http.Request, url string) (*http.Response, error) {
	envelope, err := json.Marshal(wire.WebRequest{Method: r.Method, URL: url, Header: r.Header, Body: r.ContentLength != 0},
		jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(r.Context(), http.MethodPost, p.door, bytes.NewReader(envelope))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+p.token)
	req.Header.Set("Content-Type", "application/json")
	return toGateway().RoundTrip(req)
}

// passProblem passes on an answer of the gateway's own.
func passProblem(w http.ResponseWriter, resp *http.Response) {
	const maxText = 64 << 10
	for _, name := range []string{"Content-Type", "Retry-After", wire.DecisionHeader} {
		w.Header()[name] = resp.Header.Values(name)
	}
	status := resp.StatusCode
	if status == http.StatusUnauthorized { // a program would take it for the site's, and ask for a password
		status = http.StatusForbidden
	}
	w.WriteHeader(status)
	_, _ = io.CopyN(w, resp.Body, maxText)
}

func problem(w http.ResponseWriter, status int, format string, args ...any) {
	http.Error(w, "Remit: "+fmt.Sprintf(format, args...), status)
}

// flushing sends each piece as it comes.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}
