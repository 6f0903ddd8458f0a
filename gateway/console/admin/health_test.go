//go:build !race

package admin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
)

func TestHealthShowsTheOutboxAndChecksTheSetUp(t *testing.T) {
	o := st.ParallelOffice(t)
	broken := httptest.NewServer(http.NotFoundHandler())
	defer broken.Close()
	admin := ct.As(t, o.Gateway, "admin")
	admin.Get("/admin/health").In("#check-Notifications").Shows("Not used")

	st.Must(o.Admin.SetSecret(t.Context(), "key", "whsec_bWFkZS11cC1mb3ItdGhpcy10ZXN0LW9ubHk="))(t)
	o.Apply(fmt.Sprintf("notifications: {webhooks: [{id: chat, url: %q, secret: key}]}", broken.URL))
	o.Analyst.Hold("tracker__merge", st.InScope)
	o.Advance(time.Minute)
	st.Same(t, "flushing", o.Notifier.Flush(t.Context()), nil)
	health := admin.Get("/admin/health")
	health.In("#check-Notifications").Shows("Failing", "webhook:chat has 1 notice waiting", "HTTP 404")
	health.Submit("Check the whole set-up").In("#preflight").Shows("notifications.webhook.chat", "Remedy", "remit notify test", "5 accepted tools")
	photograph(t, o.Gateway, "admin", "/admin/health", "preflight", "Check the whole set-up")
}
