package git_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/door/git/gittest"
	"remit/gateway/input"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives another
	st.RunLeasing(m)
}

const app = "acme/app"

// A rig is a git host with acme/app behind a gateway, and two outside agents whose scope is acme/*.
type rig struct {
	*st.Gateway
	t            testing.TB
	host         *gittest.Server
	agent, token string
}

var rigs atomic.Int64

// start starts a parallel test. The options are git init's.
func start(t *testing.T, options ...string) *rig {
	t.Parallel()
	return rigOn(t, st.Lease(t), options...)
}

func rigOn(t testing.TB, g *st.Gateway, options ...string) *rig {
	r := &rig{Gateway: g, t: t, host: gittest.New(t), agent: fmt.Sprint("coder-", rigs.Add(1))}
	r.host.Create(app, options...)
	st.Must(g.Admin.SetSecret(t.Context(), "code", r.host.Secret))(t)
	g.Apply(fmt.Sprintf(`
connections: [{id: code, git: %q, secret: code}]
agents: [{id: %[2]s, connections: [code]}, {id: colleague, connections: [code]}]
engagements:
  - {agent: %[2]s, project: P, supervisor: admin, connections: {code: {scope: ["acme/*"]}}}
  - {agent: colleague, project: P, supervisor: admin, connections: {code: {scope: ["acme/*"]}}}
`, r.host.URL, r.agent))
	r.token = g.Token(wire.Holder{Agent: r.agent, Project: "P"})
	return r
}

// remote returns a repository's URL at the gateway, with a token as the password.
func (r *rig) remote(token, repository string) string {
	return strings.Replace(r.URL, "://", "://agent:"+token+"@", 1) + "/git/code/" + repository + ".git"
}

// clone clones acme/app as the agent.
func (r *rig) clone(options ...string) *gittest.Dir {
	r.t.Helper()
	return gittest.Clone(r.t, append(options, r.remote(r.token, app))...)
}

// person clones acme/app from the host's own disk.
func (r *rig) person() *gittest.Dir {
	r.t.Helper()
	return gittest.Clone(r.t, r.host.Bare(app).Path)
}

func (r *rig) at(ref, want string) {
	r.t.Helper()
	st.Same(r.t, ref, r.host.Ref(app, ref), want)
}

// fails runs a command that must fail, and returns what it printed.
func fails(t testing.TB, d *gittest.Dir, args ...string) string {
	t.Helper()
	out, err := d.Try(args...)
	if err == nil {
		t.Fatalf("git %s succeeded:\n%s", strings.Join(args, " "), out)
	}
	return out
}

// refused pushes, and checks that git prints the rule and that the host got no push.
func (r *rig) refused(d *gittest.Dir, rule string, args ...string) string {
	r.t.Helper()
	before := r.host.Pushes()
	out := fails(r.t, d, append([]string{"push"}, args...)...)
	st.Mentions(r.t, out, "Remit: refused: ", "("+rule+")")
	st.Same(r.t, "the pushes that the host saw", r.host.Pushes(), before)
	return out
}

// last returns the agent's latest decision on a fetch or a push, once it has an outcome.
func (r *rig) last(operation string) (entry *wire.Entry) {
	r.t.Helper()
	st.Eventually(r.t, "the outcome is recorded", func() bool {
		entries := r.Ledger(wire.LedgerFilter{Actor: r.agent, Name: operation})
		entry = entries[len(entries)-1]
		return entry.Outcome != "running"
	})
	return entry
}

// discarded returns what the policy was told of the latest push's first ref.
func (r *rig) discarded() input.Discards {
	r.t.Helper()
	var in struct {
		Git input.Git `json:"git"`
	}
	if err := json.Unmarshal(r.last("push").Input, &in); err != nil {
		r.t.Fatal(err)
	}
	return in.Git.Refs[0].Discards
}

// onPush has f answer pushes in the host's place.
func (r *rig) onPush(f gittest.Interceptor) {
	r.host.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.HasSuffix(req.URL.Path, "/git-receive-pack") {
			f(w, req, next)
		} else {
			next.ServeHTTP(w, req)
		}
	})
}

// send makes a request by hand with the agent's token. Header alternates names and values.
func (r *rig) send(method, path, body string, header ...string) (status int, answer string) {
	r.t.Helper()
	req := st.Must(http.NewRequestWithContext(r.t.Context(), method, r.URL+path, strings.NewReader(body)))(r.t)
	req.SetBasicAuth("agent", r.token)
	req.Header.Set("Content-Type", "application/x-"+path[strings.LastIndexByte(path, '/')+1:]+"-request")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp := st.Must(http.DefaultTransport.RoundTrip(req))(r.t) //nolint:bodyclose // on the next line
	defer resp.Body.Close()
	return resp.StatusCode, string(st.Must(io.ReadAll(resp.Body))(r.t))
}

// post sends a push to acme/app by hand.
func (r *rig) post(body string, header ...string) string {
	r.t.Helper()
	_, answer := r.send("POST", "/git/code/acme/app.git/git-receive-pack", body, header...)
	return answer
}

var zeros = strings.Repeat("0", 40)

func pkt(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

// command returns the start of a push of one ref.
func command(from, to, ref string) string {
	return pkt(from+" "+to+" "+ref+"\x00 report-status") + "0000"
}

// packOf returns a pack of all that some commits reach.
func packOf(d *gittest.Dir, commits ...string) string {
	return d.Pipe(strings.Join(commits, "\n")+"\n", "pack-objects", "--quiet", "--revs", "--stdout")
}
