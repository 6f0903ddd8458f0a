package secrecy_test

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	st "remit/gateway/server/servertest"
)

// newSecret returns a value that each kind of escaping changes.
func newSecret() string { return rand.Text()[:14] + "/+" + rand.Text()[:14] }

// echoes returns a text as servers repeat it: in base64, in a URL, in JSON, in a web page, and as it is.
func echoes(text string) []string {
	return []string{
		base64.StdEncoding.EncodeToString([]byte(text)),
		url.QueryEscape(text),
		strings.NewReplacer("/", `\/`, "+", `\u002b`).Replace(text),
		strings.NewReplacer("/", "&#x2F;", "+", "&#43;").Replace(text),
		text,
	}
}

// echo repeats each credential of a request.
func echo(header http.Header, form url.Values) string {
	_, password, _ := (&http.Request{Header: header}).BasicAuth()
	var all []string
	for _, value := range []string{
		header.Get("Authorization"), header.Get("Proxy-Authorization"), header.Get("X-Api-Key"), header.Get("X-Tenant-Key"),
		password, form.Get("client_secret"), form.Get("refresh_token"),
	} {
		if strings.HasPrefix(value, "Basic ") { // which is in base64 already
			all = append(all, value)
		} else if value != "" {
			all = append(all, echoes(value)...)
		}
	}
	return strings.Join(all, " ")
}

// A failure is a way in which every system fails at once.
type failure struct {
	status int
	kind   string
	body   func(echo string) string
}

var failures = []failure{
	{http.StatusBadRequest, "application/json", func(echo string) string { // with the members that each system's client looks for
		return fmt.Sprintf(`{"error":"server_error","error_description":%[1]q,"message":%[1]q,"errors":[{"detail":%[1]q}]}`, echo)
	}},
	{http.StatusInternalServerError, "text/plain", func(echo string) string { return echo }},
	{http.StatusOK, "application/x-git-upload-pack-advertisement", func(echo string) string { // git's way, and nonsense to the others
		return fmt.Sprintf("%04xERR %s", len("0000ERR ")+len(echo), echo)
	}},
}

// systems are what the gateway talks to. All are careless: when they fail, they repeat what they were sent.
type systems struct {
	*search
	t *testing.T

	mu      sync.Mutex
	failure *failure
	failed  map[string]int // how often each has repeated a credential in that way
}

func (s *systems) fail(f *failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure, s.failed = f, map[string]int{}
}

// failing returns how a system is to fail now, or nil.
func (s *systems) failing(name, echo string) *failure {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil && echo != "" {
		s.failed[name]++
	}
	return s.failure
}

func (s *systems) timesFailed(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failed[name]
}

// before keeps a system's requests, and answers them while it fails.
func (s *systems) before(name string) func(http.ResponseWriter, *http.Request) (answered bool) {
	return func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body) // what is cut short fails further on
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.keep("sent to "+name, fmt.Appendf(nil, "%s %v %v %s\n", r.RequestURI, r.Header, r.PostForm, body))
		form, _ := url.ParseQuery(string(body) + "&" + r.PostForm.Encode()) // the body may be no form, or have been read as one
		said := echo(r.Header, form)
		f := s.failing(name, said)
		if f != nil {
			w.Header().Set("Content-Type", f.kind)
			w.WriteHeader(f.status)
			fmt.Fprint(w, f.body(said))
		}
		return f != nil
	}
}

// serve starts a system on loopback, and returns its URL.
func (s *systems) serve(name string, next http.Handler) string {
	before := s.before(name)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !before(w, r) {
			next.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(web.Close)
	return web.URL
}

// serveOIDC starts a provider at which everyone consents, and whose token endpoint fails as the other systems do.
func (s *systems) serveOIDC() string {
	mux, token := http.NewServeMux(), s.serve("the OIDC provider", http.NotFoundHandler())
	web := httptest.NewServer(mux)
	s.t.Cleanup(web.Close)
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/consent","jwks_uri":"%[1]s/keys","token_endpoint":%q}`, web.URL, token)
	})
	mux.HandleFunc("/consent", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=a-code&state="+r.FormValue("state"), http.StatusFound)
	})
	return web.URL
}

// serveMail starts a mail server on loopback, and returns its port.
func (s *systems) serveMail() string {
	listener := st.Must(net.Listen("tcp", "127.0.0.1:0"))(s.t)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return mailSession{s}, nil }))
	server.AllowInsecureAuth = true
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	s.t.Cleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

type mailSession struct{ *systems }

func (mailSession) AuthMechanisms() []string             { return []string{sasl.Plain} }
func (mailSession) Mail(string, *smtp.MailOptions) error { return nil }
func (mailSession) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (mailSession) Reset()                               {}
func (mailSession) Logout() error                        { return nil }

func (m mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		m.keep("sent to the mail server", []byte(password))
		if said := strings.Join(echoes(password), " "); m.failing("the mail server", said) != nil {
			return errors.New(said)
		}
		return nil
	}), nil
}

func (m mailSession) Data(r io.Reader) error {
	text, err := io.ReadAll(r)
	m.keep("the mail", bytes.ReplaceAll(text, []byte("=\r\n"), nil)) // long lines are folded
	return err
}
