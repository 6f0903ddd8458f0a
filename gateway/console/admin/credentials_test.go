//go:build !race

package admin_test

import (
	"net/http"
	"testing"
	"time"

	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
)

func TestAModelKeysExpiryIsShownAndWarnedOf(t *testing.T) {
	o := st.ParallelOffice(t)
	o.Apply(`providers: [{id: company, format: google, secret: model-key}]`)
	admin := ct.As(t, o.Gateway, "admin")
	key := func() *ct.Page { return admin.Get("/admin/credentials").In("#secret-model-key") }

	for _, bad := range []string{"soon", "2030-03-04"} {
		page := key().Submit("Set the secret", "value", "a dummy value", "expires", bad).Is(http.StatusUnprocessableEntity)
		st.Same(t, "the field at fault", page.In("[aria-invalid]").Attr("name"), "expires")
	}
	key().Submit("Set the secret", "value", "a dummy value", "expires", "2030-04-01").Shows("Valid until 1 Apr 2030").Lacks("expires in")
	o.Advance(20 * 24 * time.Hour)
	admin.Get("/admin/credentials").Shows("The token in model-key expires in 7 days")
	admin.Get("/admin/models/company").Shows("Expires in 7 days")
	admin.Get("/admin/health").Shows("model-key expires on")
	key().Submit("Replace", "value", "one that lasts").Lacks("expires in", "Valid until")
}
