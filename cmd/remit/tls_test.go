package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/client"
	"remit/gateway/door/git/gittest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// An authority is a private CA, which issues certificates for 127.0.0.1 into two files.
type authority struct {
	t                         *testing.T
	caFile, certFile, keyFile string
	root                      *x509.Certificate
	key                       *ecdsa.PrivateKey
}

func newAuthority(t *testing.T) *authority {
	dir := t.TempDir()
	a := &authority{t: t, caFile: dir + "/ca.pem", certFile: dir + "/cert.pem", keyFile: dir + "/key.pem"}
	a.key = st.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	a.root = &x509.Certificate{
		Subject: pkix.Name{CommonName: "A private CA"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	a.save(a.caFile, "CERTIFICATE", st.Must(x509.CreateCertificate(rand.Reader, a.root, a.root, a.key.Public(), a.key))(t))
	return a
}

func (a *authority) save(path, kind string, der []byte) {
	writeFile(a.t, path, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
}

// issue returns when the new certificate expires.
func (a *authority) issue(life time.Duration) int64 {
	key := st.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(a.t)
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Remit"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(life),
	}
	a.save(a.certFile, "CERTIFICATE", st.Must(x509.CreateCertificate(rand.Reader, leaf, a.root, key.Public(), a.key))(a.t))
	a.save(a.keyFile, "PRIVATE KEY", st.Must(x509.MarshalPKCS8PrivateKey(key))(a.t))
	return leaf.NotAfter.Unix()
}

func (a *authority) trusting() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(readFile(a.t, a.caFile)))
	return &tls.Config{RootCAs: roots}
}

func TestARenewedCertificateIsTakenUpAndABadOneIsNot(t *testing.T) {
	ca, log := newAuthority(t), new(bytes.Buffer)
	first := ca.issue(time.Hour)
	l := listenFlags{address: "127.0.0.1:0", certificate: certificate{certFile: ca.certFile, keyFile: ca.keyFile}}
	listener := st.Must(l.listen())(t)
	defer listener.Close()
	go (&http.Server{}).Serve(listener) //nolint:errcheck // it ends by being closed
	presented := func() int64 {
		l.certificate.reload(slog.New(slog.NewTextHandler(log, nil)))
		conn := st.Must(tls.Dial("tcp", listener.Addr().String(), ca.trusting()))(t)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].NotAfter.Unix()
	}
	st.Same(t, "at first", presented(), first)
	st.Same(t, "the log", log.String(), "")

	oldKey := readFile(t, ca.keyFile)
	ca.issue(2 * time.Hour)
	writeFile(t, ca.keyFile, oldKey)
	st.Same(t, "with the wrong key", presented(), first)
	st.Same(t, "and again", presented(), first)
	st.Same(t, "times that it is logged", strings.Count(log.String(), "private key does not match"), 1)
	ca.issue(-time.Minute)
	st.Same(t, "with an expired one", presented(), first)

	renewed := ca.issue(3 * time.Hour)
	st.Same(t, "once renewed", presented(), renewed)
	wantIn(t, log.String(), "is valid only from", "was renewed")
}

func TestPlainHTTPBeyondLoopbackIsServedOnlyWhenAsked(t *testing.T) {
	for flags, want := range map[string]string{
		"serve --listen :0":                          "--listen :0 is beyond loopback",
		"demo --listen 0.0.0.0:0":                    "give --tls-cert and --tls-key, or else --allow-plain-http",
		"serve --metrics-listen :0":                  "--metrics-listen :0 is beyond loopback",
		"serve --tls-cert cert.pem":                  "--tls-cert and --tls-key go together",
		"serve --tls-cert no.pem --tls-key no.pem":   "open no.pem: no such file",
		"serve --tls-cert c --public-url http://own": "--public-url must start with https://",
	} {
		words, data := strings.Fields(flags), filepath.Join(t.TempDir(), "data")
		cmd := exec.Command(program(t, "remit"), slices.Concat(words[:1], []string{"--data", data}, patient, words[1:])...)
		cmd.Env = bareEnv(t)
		start(t, cmd).await(t, "^remit: .*"+regexp.QuoteMeta(want))
		_, err := os.Stat(data)
		st.Same(t, "the data folder is untouched", os.IsNotExist(err), true)
	}
	st.Must((&listenFlags{address: ":0", allowPlain: true}).listen())(t).Close()
}

// startSecureGateway starts a gateway with TLS and no runner from a file of settings.
// It returns that, and a command line that trusts it.
func startSecureGateway(t *testing.T, ca *authority) (g *served, trusted func(args ...string) *exec.Cmd) {
	g, config := &served{t: t, data: t.TempDir()}, filepath.Join(t.TempDir(), "remit.yaml")
	writeFile(t, config, fmt.Sprintf("data: %s\ntls-cert: %s\ntls-key: %s\nlog-format: json\nno-runner: true\nmetrics-listen: 127.0.0.1:0\n", g.data, ca.certFile, ca.keyFile))
	cmd := g.command(append([]string{"serve", "--config", config}, patient...)...)
	cmd.Stdout = st.Must(os.Create(g.data + "/link"))(t)
	g.process = start(t, cmd)
	g.url = g.await(t, `"msg":"serving","url":"(https://[^"]+)"`)
	g.token = strings.TrimSpace(readFile(t, filepath.Join(g.data, server.AdminTokenFile)))
	return g, func(args ...string) *exec.Cmd {
		cmd := g.command(args...)
		cmd.Env = append(cmd.Env, "REMIT_CA_FILE="+ca.caFile)
		return cmd
	}
}

func TestEveryClientWorksWithAPrivateAuthority(t *testing.T) {
	t.Parallel()
	ca, host := newAuthority(t), gittest.New(t)
	expires := ca.issue(time.Hour)
	g, trusted := startSecureGateway(t, ca)
	browser := &http.Client{Transport: &http.Transport{TLSClientConfig: ca.trusting(), ForceAttemptHTTP2: true}}

	t.Log("a browser")
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	page := st.Must(browser.PostForm(regexp.MustCompile(`https://\S+`).FindString(readFile(t, g.data+"/link")), nil))(t) //nolint:bodyclose // on the next line
	defer page.Body.Close()
	wantIn(t, fmt.Sprint(page.Proto, page.Header), "HTTP/2", "Strict-Transport-Security:[max-age=", "Set-Cookie:[__Host-", "; Secure")

	t.Log("the command line")
	out, _ := g.command("token", "list").CombinedOutput()
	wantIn(t, string(out), "is not trusted", "REMIT_CA_FILE")
	host.Create("acme/app")
	tracker, model := startModel(t)
	feed := func(input string, cmd *exec.Cmd) string {
		cmd.Stdin = strings.NewReader(input)
		return output(t, cmd)
	}
	feed(host.Secret, trusted("secret", "set", "code"))
	feed(fmt.Sprintf(observedTeam, model, tracker.URL, host.URL), trusted("apply", "-f", "-"))
	output(t, trusted("connection", "review", "tracker", "--accept"))
	agent := output(t, trusted("token", "create", "--agent", "analyst", "--project", "PU"))

	t.Log("remit mcp, as remit connect sets it up")
	type servers struct {
		Servers map[string]struct {
			Env map[string]string `json:"env"`
		} `json:"mcpServers"`
	}
	env := decode[servers](t, decode[[]setup](t, output(t, trusted("connect", "stdio", "--json")))[0].Text).Servers["remit"].Env
	bridge := exec.Command(program(t, "remit"), "mcp")
	bridge.Env = []string{"REMIT_URL=" + env["REMIT_URL"], "REMIT_CA_FILE=" + env["REMIT_CA_FILE"], "REMIT_AGENT_TOKEN=" + agent}
	wantIn(t, feed(st.CallMessage("tracker__echo", `{"over":"tls"}`)+"\n", bridge), `"result"`, "tls")

	t.Log("git, likewise")
	option := strings.Fields(decode[[]setup](t, output(t, trusted("connect", "git", "--json")))[0].Text)[3:]
	clone := gittest.Clone(t, "-c", strings.Join(option, "="), strings.Replace(g.url, "://", "://agent:"+agent+"@", 1)+"/git/code/acme/app.git")
	commit := clone.Commit("note", "over TLS")
	clone.Git("push", "origin", "HEAD:refs/heads/agent/tls")
	st.Same(t, "the pushed branch", host.Ref("acme/app", "refs/heads/agent/tls"), commit)

	t.Log("remit runner")
	tokenFile := filepath.Join(t.TempDir(), "token")
	writeFile(t, tokenFile, output(t, trusted("token", "create", "--runner", "second")))
	start(t, g.command("runner", "--ca-file", ca.caFile, "--runner-token-file", tokenFile))
	task := decode[wire.Task](t, output(t, trusted("task", "create", "--agent", "analyst", "--project", "PU", "--title", "Tidy up", "--wait", "--json")))
	st.Same(t, "the task", task.Status, wire.TaskAwaitingApproval)

	t.Log("monitoring")
	monitor := "http://" + g.await(t, `"msg":"monitoring","address":"([^"]+)"`)
	st.Same(t, "its health", g.remit("health", monitor), "ok")
	metrics := st.Must(browser.Get(monitor + "/metrics"))(t) //nolint:bodyclose // on the next line
	defer metrics.Body.Close()
	wantIn(t, string(st.Must(io.ReadAll(metrics.Body))(t)), fmt.Sprint("remit_certificate_expiry_timestamp_seconds ", float64(expires)))
	log := readFile(t, g.logFile)
	for line := range strings.Lines(log) {
		if !jsontext.Value(line).IsValid() || strings.Contains(line, "remit_") || strings.Contains(line, host.Secret) {
			t.Errorf("in the log: %s", line)
		}
	}
	wantIn(t, log, `"level":"WARN","msg":"http: TLS handshake error`)
}

func TestAFileWithoutAnAuthorityIsRefused(t *testing.T) {
	wantIn(t, fmt.Sprint(client.Trust([]byte("not PEM"))), "no PEM certificate")
}
