package doctor_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner"
)

func TestMain(m *testing.M) {
	upstreamtest.MainIfChild()
	m.Run()
}

const (
	ok   = wire.CheckOK
	warn = wire.CheckWarn
	fail = wire.CheckFail
)

// A report is one run of the checks.
type report struct {
	wire.Preflight
	t *testing.T
}

func examine(t *testing.T, g *st.Gateway) report {
	t.Helper()
	r := report{st.Must(g.Admin.Preflight(t.Context()))(t), t}
	for _, c := range r.Checks {
		if (c.Status == ok) != (c.Remedy == "") || len(c.Summary) < 10 {
			t.Errorf("a check lacks its summary or its remedy: %+v", c)
		}
	}
	return r
}

// has ends the test unless a check has that status, and mentions those things.
func (r report) has(id string, status wire.CheckStatus, mentions ...string) report {
	r.t.Helper()
	i := slices.IndexFunc(r.Checks, func(c wire.Check) bool { return c.ID == id })
	if i < 0 {
		r.t.Fatalf("there is no check %s in %+v", id, r.Checks)
	}
	c := r.Checks[i]
	st.Same(r.t, id+": "+c.Summary, c.Status, status)
	st.Mentions(r.t, c.Summary+" "+c.Remedy, mentions...)
	return r
}

// folder makes a folder that only its owner can enter.
func folder(t *testing.T, path ...string) string {
	t.Helper()
	dir := filepath.Join(path...)
	st.Same(t, "making a folder", os.MkdirAll(dir, 0o700), nil)
	return dir
}

// policyIn writes a bundle that is quick to load. A test then puts the one that it needs in force.
func policyIn(t *testing.T, dir string) string {
	t.Helper()
	st.Same(t, "writing", os.WriteFile(filepath.Join(dir, "main.rego"), st.AllowEverything["main.rego"], 0o600), nil)
	return dir
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	web := httptest.NewServer(handle)
	t.Cleanup(web.Close)
	return web.URL
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func startRunner(t *testing.T, g *st.Gateway, name string, opts runner.Options) {
	t.Helper()
	opts.URL, opts.Token = g.URL, g.Token(wire.Holder{Runner: name})
	ended := make(chan error)
	go func() { ended <- runner.Run(t.Context(), opts) }()
	t.Cleanup(func() { st.Same(t, "how the runner ended", <-ended, nil) })
	st.Eventually(t, "the runner has called", func() bool {
		return slices.ContainsFunc(g.Doctor.Sandboxes.Runners(), func(r wire.RunnerHealth) bool { return r.Name == name })
	})
}
