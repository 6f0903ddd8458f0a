// Package polarion is a client for the REST API of Polarion 2512 and later.
//
// Polarion validates almost nothing, replaces lists whole and has no conditional
// write, so the package does not make a write safe: it gives its caller what is
// needed to check one first and read it back after. What it does promise is that
// a write is repeated only when Polarion has said that it did not take it, that
// lists are never cut short, and that a [Project] yields nothing from another.
package polarion

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// Defaults for [Options].
const (
	DefaultParallel = 8
	DefaultTimeout  = time.Minute
	DefaultBackoff  = 500 * time.Millisecond
)

// Options locates a server. Only URL is required.
type Options struct {
	URL               string // as in a browser, such as https://alm.example.com/polarion
	CA                []byte // PEM certificates to trust beside the system's
	RequestsPerSecond int    // 0 means no limit
	Parallel          int    // requests at a time
	Timeout           time.Duration
	Backoff           time.Duration // the first wait before a request is tried again

	Wrap func(http.RoundTripper) http.RoundTripper // if set, requests go through what it returns

	// Mask hides a token in a text. Without it, only the token's very bytes are hidden.
	Mask func(token, text string) string
}

// Server is one Polarion. Its limits on rate and parallelism hold across all its users.
type Server struct {
	base    string // ends in /polarion
	http    *http.Client
	conns   *http.Transport
	rate    *rate.Limiter
	slots   *semaphore.Weighted
	backoff time.Duration
	mask    func(token, text string) string // may be nil
	known   knownMetadata
}

// New returns a server that has not been contacted yet.
func New(opts Options) (*Server, error) {
	parallel := cmp.Or(opts.Parallel, DefaultParallel)
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: parallel,
		// Apache, in front of Polarion, closes an idle connection after five seconds.
		// A write that met the closing would have an unknown outcome.
		IdleConnTimeout: 4 * time.Second,
	}
	if len(opts.CA) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(opts.CA) {
			return nil, errors.New("the CA for Polarion holds no PEM certificate")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	var through http.RoundTripper = transport
	if opts.Wrap != nil {
		through = opts.Wrap(transport)
	}
	s := &Server{
		base:    strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(opts.URL, "/"), apiPath), "/polarion") + "/polarion",
		conns:   transport,
		rate:    rate.NewLimiter(rate.Inf, 1),
		slots:   semaphore.NewWeighted(int64(parallel)),
		backoff: cmp.Or(opts.Backoff, DefaultBackoff),
		mask:    opts.Mask,
		known:   knownMetadata{turn: semaphore.NewWeighted(1)},
		http: &http.Client{
			Transport: through, Timeout: cmp.Or(opts.Timeout, DefaultTimeout),
			// A redirect leads to a sign-in page, which must not be given the token.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if opts.RequestsPerSecond > 0 {
		s.rate.SetLimit(rate.Limit(opts.RequestsPerSecond))
	}
	return s, nil
}

const apiPath = "/rest/v1"

// Close drops the connections that are not in use.
func (s *Server) Close() { s.conns.CloseIdleConnections() }

// Client is a server as one user has it.
type Client struct {
	server *Server
	token  string
}

// As returns a client that signs in with a personal access token.
func (s *Server) As(token string) *Client { return &Client{s, strings.TrimSpace(token)} }

// Project is one project as one user has it.
type Project struct {
	ID     string
	client *Client
}

// Project returns a project, without checking that it exists.
func (c *Client) Project(id string) Project { return Project{id, c} }

// Name returns the project's name. Unlike the list of projects, it can be read
// by a user who has no global role, so it also shows whether a token works.
func (p Project) Name(ctx context.Context) (string, error) {
	project, err := getOne[struct {
		Name string `json:"name"`
	}](ctx, p.client, p.at().fields("projects", "name"))
	return project.Attributes.Name, err
}

// at starts a request for a path below the project.
func (p Project) at(segments ...string) request {
	return at(append([]string{"projects", p.ID}, segments...)...)
}

// full returns the id by which a body names something in the project.
func (p Project) full(id string) string { return fmt.Sprintf("%s/%s", p.ID, id) }

// local undoes full. It fails for something in another project.
func (p Project) local(full string) (id string, ok bool) { return strings.CutPrefix(full, p.ID+"/") }
