package notify_test

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/go-json-experiment/json"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

const (
	signingKey = "whsec_bWFkZS11cC1mb3ItdGhpcy10ZXN0LW9ubHk="
	password   = "the-mail-servers-password"
)

// An inbox collects what arrives.
type inbox[T any] struct {
	mu  sync.Mutex
	all []T
}

func (b *inbox[T]) add(one T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.all = append(b.all, one)
}

func (b *inbox[T]) take() (all []T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	all, b.all = b.all, nil
	return all
}

// A hook is a receiver that checks each request with the library's own verifier.
type hook struct {
	inbox[wire.Notice] // also those that it turned down
	url                string
	answer             http.HandlerFunc // guarded by mu
}

func startHook(t *testing.T) *hook {
	h, verifier := new(hook), st.Must(webhooks.NewWebhook(signingKey))(t)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n wire.Notice
		body, err := io.ReadAll(r.Body)
		if err := errors.Join(err, verifier.Verify(body, r.Header), json.Unmarshal(body, &n)); err != nil || n.ID != r.Header.Get("webhook-id") {
			t.Errorf("a request does not verify: %v: %s", err, body)
		}
		h.add(n)
		h.mu.Lock()
		answer := h.answer
		h.mu.Unlock()
		if answer != nil {
			answer(w, r)
		}
	}))
	t.Cleanup(web.Close)
	h.url = web.URL
	return h
}

func (h *hook) answers(with http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answer = with
}

func broken(w http.ResponseWriter, _ *http.Request) { http.Error(w, "down", http.StatusBadGateway) }

// A letter is a mail as its reader sees it.
type letter struct {
	header            mail.Header
	to, subject, body string
	encrypted         bool
}

// A postOffice is a real SMTP server, which takes mail only from who has signed in.
type postOffice struct {
	inbox[letter]
	settings string // for a team file, but for tls and ca
	ca       string
	logins   inbox[string]
}

func startPostOffice(t *testing.T, mode string) *postOffice {
	certified := httptest.NewTLSServer(nil) // for its certificate, which names loopback
	certified.Close()
	listener := st.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	p := &postOffice{
		settings: fmt.Sprintf(`host: 127.0.0.1, port: %d, from: "Remit <remit@example.com>", user: remit, secret: smtp`, portOf(listener)),
		ca:       string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})),
	}
	s := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &session{office: p, conn: c}, nil }))
	s.AllowInsecureAuth, s.ErrorLog = true, log.New(io.Discard, "", 0)
	switch secure := (&tls.Config{Certificates: certified.TLS.Certificates}); mode {
	case "starttls":
		s.TLSConfig = secure
	case "tls":
		listener = tls.NewListener(listener, secure)
	}
	go s.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(func() { _ = listener.Close() })
	return p
}

type session struct {
	office   *postOffice
	conn     *smtp.Conn
	signedIn bool
	to       []string
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }
func (s *session) Reset()                 { s.to = nil }
func (*session) Logout() error            { return nil }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, given string) error {
		s.office.logins.add(user)
		if s.signedIn = user == "remit" && given == password; !s.signedIn {
			return errors.New("wrong password " + given)
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if s.to = append(s.to, to); strings.HasPrefix(to, "gone@") {
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	return nil
}

func (s *session) Data(r io.Reader) error {
	m, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, errBody := io.ReadAll(quotedprintable.NewReader(m.Body))
	subject, errSubject := new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
	_, encrypted := s.conn.TLSConnectionState()
	s.office.add(letter{m.Header, strings.Join(s.to, ","), subject, string(body), encrypted})
	return errors.Join(errBody, errSubject)
}

// A rig is a crew whose people have mailboxes, with a webhook.
type rig struct {
	*st.Crew
	t     *testing.T
	hook  *hook
	post  *postOffice
	ahead atomic.Int64 // the clock moves only when the test says
}

func (r *rig) advance(d time.Duration) { r.ahead.Add(int64(d)) }

const people = `people:
  - {id: admin, email: admin@example.com}
  - {id: lead, email: lead@example.com, projects: [PU]}
  - {id: member, email: member@example.com, projects: [PU]}
  - {id: security, email: security@example.com, roles: [security]}
  - {id: auditor, email: auditor@example.com, roles: [auditor]}
  - {id: silent, roles: [admin]}`

// startQuiet starts a rig that has no notifications section yet.
func startQuiet(t *testing.T, opts server.Options) *rig {
	t.Parallel()
	r := &rig{t: t, hook: startHook(t), post: startPostOffice(t, "none")}
	began := time.Now().UTC()
	opts.Now, opts.Lease = func() time.Time { return began.Add(time.Duration(r.ahead.Load())) }, time.Hour
	r.Crew = st.StartCrew(t, opts)
	st.Must(r.Admin.SetSecret(t.Context(), "key", signingKey))(t)
	st.Must(r.Admin.SetSecret(t.Context(), "smtp", password))(t)
	r.Apply(people)
	r.Analyst = r.Agent("analyst", "PU")
	return r
}

func start(t *testing.T) *rig {
	r := startQuiet(t, server.Options{})
	r.configure("")
	return r
}

// configure sets the notifications section. More is further webhooks.
func (r *rig) configure(more string) {
	r.Apply(fmt.Sprintf("notifications: {mail: {%s, tls: none}, webhooks: [{id: chat, url: %q, secret: key}, %s]}", r.post.settings, r.hook.url, more))
}

// after moves the clock, and returns what has arrived since it was last called. The mail is in order of address.
func (r *rig) after(d time.Duration) ([]wire.Notice, []letter) {
	r.t.Helper()
	r.advance(d)
	st.Same(r.t, "flushing", r.Notifier.Flush(r.t.Context()), nil)
	letters := r.post.take()
	slices.SortStableFunc(letters, func(a, b letter) int { return strings.Compare(a.to, b.to) })
	return r.hook.take(), letters
}

// tells ends the test unless exactly one notice comes, by webhook and to those people's mailboxes.
func (r *rig) tells(d time.Duration, kind, mailed string) wire.NoticeData {
	r.t.Helper()
	notices, letters := r.after(d)
	if len(notices) != 1 || notices[0].Type != kind {
		r.t.Fatalf("want one notice of %s, got %+v", kind, notices)
	}
	st.Same(r.t, "who was mailed", owners(letters), mailed)
	for _, l := range letters {
		st.Mentions(r.t, l.subject+l.body, notices[0].Data.Summary, notices[0].Data.Link+"\r\n")
	}
	return notices[0].Data
}

func (r *rig) isSilent(d time.Duration) {
	r.t.Helper()
	if notices, letters := r.after(d); len(notices)+len(letters) > 0 {
		r.t.Fatalf("want nothing, got %+v and %+v", notices, letters)
	}
}

func owners(letters []letter) string {
	var names []string
	for _, l := range letters {
		names = append(names, strings.TrimSuffix(l.to, "@example.com"))
	}
	return strings.Join(names, " ")
}

func hold(agent *st.Agent, title string) string {
	return agent.Hold("tracker__create_issue", fmt.Sprintf(`{"repo":"acme/app","title":%q}`, title))
}

func (r *rig) deny(id string) { st.Must(r.Lead.Deny(r.t.Context(), id, "No"))(r.t) }

func (r *rig) receiver(id string) wire.Receiver {
	r.t.Helper()
	list := st.Must(r.Admin.Receivers(r.t.Context()))(r.t)
	i := slices.IndexFunc(list, func(one wire.Receiver) bool { return one.ID == id })
	if i < 0 {
		r.t.Fatalf("%s is not among %+v", id, list)
	}
	return list[i]
}

func portOf(l net.Listener) int { return int(netip.MustParseAddrPort(l.Addr().String()).Port()) }
