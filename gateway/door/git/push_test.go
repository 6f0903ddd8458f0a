package git_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"remit/gateway/door/git"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
)

// noise returns bytes that do not compress.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func TestEachRefusalLivesOnlyInRego(t *testing.T) {
	t.Parallel()
	r := rigOn(t, st.Start(t, server.Options{}))
	person := r.person()
	person.Commit("theirs", "1")
	person.Git("push", "origin", "HEAD:feature/shared", "HEAD:agent/old")
	work := r.clone()
	mine := work.Commit("mine", "1")
	cases := []struct{ rule, refspec, ref, then string }{
		{"git.branch", "HEAD:main", "main", mine},
		{"git.branch", "HEAD:refs/heads/agent/a/b", "agent/a/b", mine},
		{"git.namespace", "HEAD:refs/tags/agent/v1", "refs/tags/agent/v1", mine},
		{"git.namespace", "HEAD:refs/for/main", "refs/for/main", mine},
		{"git.delete", ":agent/old", "agent/old", ""},
		{"git.discards", "+HEAD:feature/shared", "feature/shared", mine},
	}
	var rules []string
	for _, c := range cases {
		r.refused(work, c.rule, "origin", c.refspec)
		rules = append(rules, r.last("push").Rules...)
	}
	office := &st.Office{Gateway: r.Gateway}
	office.Enforce(st.StockWith(t, "git_per_minute: 1"))
	st.Mentions(t, r.post(pkt(zeros+" "+mine+" refs/heads/agent/x\x00report-status")+"0000"+packOf(work, mine)), "(git.rate)")
	st.Same(t, "the pushes that the host saw", r.host.Pushes(), 0)
	st.CoversRefusals(t, "git", append(rules, "git.rate")...)

	office.Enforce(st.AllowEverything)
	for _, c := range cases {
		work.Git("push", "origin", c.refspec)
		r.at(c.ref, c.then)
	}
}

func TestOneBadRefRefusesTheWholePush(t *testing.T) {
	r := start(t)
	work := r.clone()
	mine, main := work.Commit("mine", "1"), r.host.Ref(app, "main")
	st.Mentions(t, r.refused(work, "git.branch", "origin", "HEAD:agent/x", "HEAD:main"),
		`! [remote rejected] HEAD -> agent/x (Remit: refused: you may not push to main; use a branch that matches ["agent/*", "feature/*"]`)
	good, bad := zeros+" "+mine+" refs/heads/agent/x", main+" "+mine+" refs/heads/main"
	for _, order := range [][2]string{{good, bad}, {bad, good}} {
		st.Mentions(t, r.post(pkt(order[0]+"\x00report-status")+pkt(order[1])+"0000"+packOf(work, mine)), "(git.branch)")
	}
	st.Same(t, "the pushes that the host saw", r.host.Pushes(), 0)
}

// Git sends a push of over 1 MiB in chunks, and reads no answer until it has sent it all.
func TestALargePushIsStreamedOrRefusedWithItsReason(t *testing.T) {
	r := start(t)
	work := r.clone()
	mine := work.Commit("large", noise(3<<20))
	r.refused(work, "git.branch", "origin", "HEAD:main")
	work.Git("push", "origin", "HEAD:agent/x")
	r.at("agent/x", mine)
}

func TestAPushOverTheLimitChangesNothing(t *testing.T) {
	t.Parallel()
	r := rigOn(t, st.Start(t, server.Options{Git: git.Options{MaxPush: 2 << 20}}))
	work := r.clone()
	work.Commit("large", noise(3<<20))
	st.Mentions(t, fails(t, work, "push", "origin", "HEAD:agent/x"), "over the limit of 2 MiB")
	r.at("agent/x", "")
}

func TestACompressedPushIsJudgedLikeAnyOther(t *testing.T) {
	r := start(t)
	work := r.clone()
	mine := work.Commit("mine", "1")
	for ref, want := range map[string]string{"refs/heads/release": "(git.branch)", "refs/heads/agent/x": "ok refs/heads/agent/x"} {
		var body bytes.Buffer
		zip := gzip.NewWriter(&body)
		fmt.Fprint(zip, command(zeros, mine, ref), packOf(work, mine))
		st.Same(t, "closing", zip.Close(), nil)
		st.Mentions(t, r.post(body.String(), "Content-Encoding", "gzip"), want)
	}
	r.at("release", "")
	r.at("agent/x", mine)
}

func TestAMalformedPushNeverReachesTheHost(t *testing.T) {
	r := start(t)
	work := r.clone()
	mine := work.Commit("mine", "1")
	pack, line := packOf(work, mine), zeros+" "+mine+" refs/heads/agent/x"
	first, many := pkt(line+"\x00report-status"), ""
	for i := range 100 {
		many += pkt(fmt.Sprint(line, i))
	}
	for _, c := range []struct{ body, want string }{
		{"0000" + pack, "(no_permit)"},
		{first, "unexpected EOF"},
		{first + "0003", "not the length of a pkt-line"},
		{first + "0001" + pack, "not two ids and a ref"},
		{first + pkt(line) + "0000" + pack, "names refs/heads/agent/x twice"},
		{first + many + "0000" + pack, "limited to 100 refs"},
		{first + "0000" + command(zeros, mine, "refs/heads/release") + pack, "the pack does not start where it must"},
		{first + pkt(line+"y\x00push-options") + "0000" + pack, "not a ref's name"},
		{command(zeros, mine, "refs/heads/agent/-x") + pack, "not a ref's name"},
		{command(zeros, mine, "refs/heads/agent/../main") + pack, "not a ref's name"},
		{command(zeros, mine, "HEAD") + pack, "not a ref's name"},
		{command(zeros, strings.Repeat("A", 40), "refs/heads/agent/x") + pack, "not two ids and a ref"},
		{pkt(line) + "0000" + pack, "must ask for report-status"},
		{pkt(line+"\x00report-status push-options") + "0000" + pkt("merge") + "0000" + pack, "push options"},
		{pkt("push-cert\x00report-status") + pkt(line) + "0000" + pack, "signed pushes"},
	} {
		st.Mentions(t, r.post(c.body), c.want)
	}
	st.Mentions(t, r.post(first+"0000"+pack, "Content-Type", "text/plain"), "the Content-Type must be")
	st.Mentions(t, r.post(first+"0000"+pack, "Content-Encoding", "br"), "in gzip")
	r.host.Bare(app).Git("config", "receive.advertisePushOptions", "true")
	st.Mentions(t, fails(t, work, "push", "--push-option=merge", "origin", "HEAD:agent/x"), "does not support push options")
	st.Same(t, "the pushes that the host saw", r.host.Pushes(), 0)
}

func TestARefMayBeCalledPACK(t *testing.T) {
	r := start(t)
	work := r.clone()
	mine := work.Commit("PACK", "0000PACK")
	r.refused(work, "git.branch", "origin", "HEAD:agent/PACK", "HEAD:zzz")
	work.Git("push", "origin", "HEAD:agent/PACK")
	r.at("agent/PACK", mine)
}

func TestAPushOutlastsTheWebServersTimeForARequest(t *testing.T) {
	r := start(t)
	hasty := httptest.NewUnstartedServer(r.Server)
	hasty.Config.ReadHeaderTimeout, hasty.Config.IdleTimeout, hasty.Config.ReadTimeout = time.Minute, time.Minute, time.Nanosecond
	hasty.Start()
	defer hasty.Close()
	work := r.clone()
	mine := work.Commit("large", noise(100_000))
	work.Git("push", strings.Replace(r.remote(r.token, app), r.URL[len("http://"):], hasty.Listener.Addr().String(), 1), "HEAD:refs/heads/agent/x")
	r.at("agent/x", mine)
}
