package confined

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"

	"remit/gateway/client"
	"remit/runner/webproxy"
)

// socket returns the sandbox's one way out. The lease's token can write the
// transcript, so it goes only on requests whose path is ours or has been checked.
func (r *run) socket(g *gate, web http.Handler) (http.Handler, error) {
	gateway, err := url.Parse(r.opts.URL)
	if err != nil {
		return nil, fmt.Errorf("the gateway's address: %w", err)
	}
	tools, git := g.toolServer(), r.gitProxy(gateway)
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch post := req.Method == http.MethodPost; {
		case webproxy.Wants(req):
			web.ServeHTTP(w, req)
		case req.URL.Path == "/mcp":
			tools.ServeHTTP(w, req)
		case req.URL.Path == r.program.Path && post:
			g.ServeHTTP(w, req)
		case isGit(req.URL) && (post || req.Method == http.MethodGet):
			// Or the server would close the body when the answer begins, and cut the exchange short.
			_ = http.NewResponseController(w).EnableFullDuplex()
			git.ServeHTTP(w, req)
		default:
			http.Error(w, "Remit: a sandbox reaches only its model, /mcp, /git/ and the web proxy", http.StatusNotFound)
		}
	}), nil
}

// isGit reports whether a path stays under /git/, however a server on the way reads it.
func isGit(u *url.URL) bool {
	return strings.HasPrefix(u.Path, "/git/") && path.Clean(u.Path) == u.Path && u.RawPath == "" && !strings.ContainsAny(u.Path, `%\;`)
}

func newGitTransport() *http.Transport {
	t := client.NewTransport()
	t.DisableCompression = true
	t.ForceAttemptHTTP2 = false // a push that the gateway is not reading yet would stall the others on its connection
	return t
}

var gitHeaders = []string{"Accept", "Accept-Encoding", "Content-Encoding", "Content-Type", "Git-Protocol", "User-Agent"}

// gitProxy streams both ways, and follows no redirect.
func (r *run) gitProxy(gateway *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		Transport: r.git, FlushInterval: -1, ErrorLog: slog.NewLogLogger(r.opts.Logger.Handler(), slog.LevelDebug),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(gateway)
			p.Out.Header, p.Out.Trailer = http.Header{}, nil
			for _, name := range gitHeaders {
				if value := p.In.Header.Get(name); value != "" {
					p.Out.Header.Set(name, value)
				}
			}
			p.Out.SetBasicAuth("agent", r.lease.Token)
		},
	}
}
