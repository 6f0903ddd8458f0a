package mirror_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

// A shop is a workshop as one test or subtest has it, so that a failure ends the right one.
type shop struct {
	*st.Workshop
	t *testing.T
}

// run runs a subtest, after which Polarion is well again.
func run(t *testing.T, w *st.Workshop, name string, test func(*testing.T, shop)) {
	t.Run(name, func(t *testing.T) {
		defer w.Polarion.SetOutage(standin.NoOutage)
		defer w.Polarion.ClearFaults()
		test(t, shop{w, t})
	})
}

func (s shop) status() wire.PolarionStatus {
	s.t.Helper()
	return st.Must(s.Admin.PolarionStatus(s.t.Context()))(s.t)
}

// settle waits until the mirror has done all that it is going to.
func (s shop) settle() {
	s.t.Helper()
	s.Settle(s.t)
}

// stuck waits until a job has failed, and returns it.
func (s shop) stuck() (job wire.WaitingJob) {
	s.t.Helper()
	st.Eventually(s.t, "a job has failed", func() bool {
		for _, job = range s.status().Waiting {
			if job.Problem != "" {
				return true
			}
		}
		return false
	})
	return job
}

// writes counts the requests so far that were not reads.
func (s shop) writes() int { return s.writesTo("/") }

func (s shop) writesTo(path string) int {
	return len(slices.DeleteFunc(s.Polarion.Requests(), func(r standin.Request) bool { return r.Method == http.MethodGet || !strings.HasPrefix(r.Path, path) }))
}

// roles returns a user's roles in all projects.
func (s shop) roles(user string) string {
	s.t.Helper()
	return strings.Join(st.Must(s.As("service").User(s.t.Context(), user))(s.t).ProjectRoles, " ")
}

func (s shop) setUp(request wire.Setup) wire.SetupReport {
	s.t.Helper()
	return st.Must(s.Admin.SetUpPolarion(s.t.Context(), request))(s.t)
}

// lastNote returns the outcome and note of the newest ledger entry that f selects.
func (s shop) lastNote(f wire.LedgerFilter) string {
	s.t.Helper()
	entries := st.Must(s.Admin.Entries(s.t.Context(), f, 1))(s.t)
	st.Same(s.t, "entries", len(entries), 1)
	return entries[0].Outcome + ": " + entries[0].Note
}

func lines(list []string) string { return strings.Join(list, "\n") }

const botRoles = "PU/project_assignable PU/project_user"
