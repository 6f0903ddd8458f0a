package servertest

import "testing"

// Settle waits until the mirror has done all that it is going to.
func (w *Workshop) Settle(t testing.TB) {
	t.Helper()
	Eventually(t, "the mirror has caught up", func() bool {
		status := Must(w.Admin.PolarionStatus(t.Context()))(t)
		return status.Unread == 0 && len(status.Waiting) == 0
	})
}
