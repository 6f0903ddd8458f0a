//go:build !race

package admin_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway/alm"
	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// redefine has someone edit the definition of the tester's engagement in Polarion.
func redefine(t *testing.T, w *st.Workshop, from, to string) {
	t.Helper()
	w.Settle(t)
	hits := st.Must(w.PU.Search(t.Context(), polarion.Search{Query: "type:" + alm.TypeEngagement, Page: 1, Size: 10}))(t)
	for _, hit := range hits.Items {
		definition, _ := polarion.As[polarion.Text](w.Item(hit.ID).Values[alm.FieldDefinition])
		if text := definition.Value; strings.Contains(text, "agent: tester") {
			st.Mentions(t, text, from)
			edited := polarion.Text{Type: polarion.TypePlain, Value: strings.Replace(text, from, to, 1)}
			st.Must(0, w.PU.Update(t.Context(), hit.ID, polarion.Values{alm.FieldDefinition: polarion.ValueOf(edited)}))(t)
			return
		}
	}
	t.Fatal("the engagement has no item")
}

func TestPolarion(t *testing.T) {
	t.Parallel()
	w := st.StartBareWorkshop(t, standin.Options{Version: "2512"})
	admin := ct.As(t, w.Gateway, "admin")
	check := func(agent string) *ct.Page {
		return admin.Get("/admin/credentials").Submit("Check with Polarion").In("#account-" + agent)
	}
	websites := func() string {
		e, _ := w.Core().Roster().Engagement("tester", "PU")
		return strings.Join(e.Websites, " ")
	}

	t.Run("is set up after a dry run", func(t *testing.T) {
		check("analyst").Shows("No such user", "Not set", "No token to try")
		st.Same(t, "where its token is made", check("analyst").In("a[target]").Attr("href"), w.PolarionURL+"/#/user_tokens?id=bot-analyst")
		admin.Get("/admin/health").Shows("Not set up yet", "bot-analyst is not set")
		admin.Get("/admin/polarion").Submit("Preview the set-up").Shows("the option to drop link rules").Lacks("--drop")
		preview := admin.Get("/admin/polarion").Submit("Preview the set-up", "drop_link_rules", "on").Shows("create the user bot-analyst", "link roles")
		st.Same(t, "writes", slices.ContainsFunc(w.Polarion.Requests(), func(r standin.Request) bool { return r.Method != http.MethodGet }), false)
		photograph(t, w.Gateway, "admin", "/admin/polarion", "polarion-setup", "Preview the set-up")
		preview.Submit("Run the set-up").Shows("It made", "bot-analyst has no working token")
		admin.Get("/admin/polarion").Lacks("until the set-up has run").Submit("Preview the set-up").Shows("is in place")
	})

	t.Run("has each agent's user, token and sign-in checked", func(t *testing.T) {
		set := func(secret, user string) {
			admin.Get("/admin/credentials").In("#secret-"+secret).Submit("Set the secret", "value", w.Polarion.Token(user)).Is(http.StatusOK)
		}
		set("bot-analyst", "bot-analyst")
		set("bot-tester", "lead")
		check("analyst").Shows("Exists", "Set", "To PU")
		check("tester").Shows("Unusable", `is a token of the Polarion user "lead"`).Lacks("To PU")
		admin.Get("/admin/health").In("#check-Secrets").Shows("not of bot-tester")
		photograph(t, w.Gateway, "admin", "/admin/credentials", "credentials-checked", "Check with Polarion")
		w.Polarion.Inject(standin.Fault{Method: http.MethodGet, Status: http.StatusForbidden, Detail: "<b>Closed</b>", Times: -1})
		defer w.Polarion.ClearFaults()
		check("analyst").Shows("Unknown", "Not to PU", "<b>Closed</b>")
	})

	t.Run("has edits taken in, but only those that the dry run showed", func(t *testing.T) {
		admin.Get("/admin/polarion").Submit("Preview the edits").Shows("No edit changes anything")
		redefine(t, w, "supervisor: lead", "supervisor: lead\n    websites: [example.com]")
		preview := admin.Get("/admin/polarion").Submit("Preview the edits").Shows("[example.com]", "could then do").Lacks("remit secret")
		redefine(t, w, "example.com", "example.org")
		preview.Submit("Take in these edits").Is(http.StatusConflict)
		st.Same(t, "websites", websites(), "")
		admin.Get("/admin/polarion").Submit("Preview the edits").Submit("Take in these edits").Shows("The edits are taken in")
		st.Same(t, "websites", websites(), "example.org")

		redefine(t, w, "example.org", "example.net")
		st.Must(w.Admin.EditEngagement(t.Context(), "tester", "PU", wire.EngagementEdit{CallsPerMinute: new(5)}))(t)
		refused := admin.Get("/admin/polarion").Submit("Preview the edits").Is(http.StatusConflict).Shows("tick “Overwrite”")
		photograph(t, w.Gateway, "admin", "/admin/polarion", "polarion-edits", "Overwrite", "Preview the edits")
		refused.Submit("Preview the edits", "force", "on").Submit("Take in these edits").Is(http.StatusOK)
		st.Same(t, "websites", websites(), "example.net")
	})

	t.Run("is asked nothing by a page", func(t *testing.T) {
		w.Settle(t)
		before := len(w.Polarion.Requests())
		for _, path := range []string{"polarion", "credentials", "agents/analyst", "health"} {
			admin.Get("/admin/" + path).Is(http.StatusOK)
		}
		st.Same(t, "requests", len(w.Polarion.Requests()), before)
	})

	const day = 24 * time.Hour
	t.Run("has a write that it refuses listed", func(t *testing.T) {
		w.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/PU/workitems", Status: http.StatusBadRequest, Times: -1})
		defer w.Polarion.ClearFaults()
		task := w.Assign("analyst", "Unwelcome")
		st.Eventually(t, "it has failed", func() bool {
			status := st.Must(w.Admin.PolarionStatus(t.Context()))(t)
			return status.Unread == 0 && len(status.Waiting) == 1 && status.Waiting[0].Problem != ""
		})
		w.Advance(day)
		w.Settle(t)
		ct.As(t, w.Gateway, "auditor").Get("/admin/polarion").In("#given-up").Shows("update the item of task " + task).Follow("The ledger says why").Shows("polarion.give_up")
	})

	t.Run("has tokens that expire", func(t *testing.T) {
		admin.Get("/admin/credentials").Lacks("expires in")
		w.Advance(79 * day)
		admin.Get("/admin/credentials").Shows("The token in bot-analyst expires in 9 days")
		admin.Get("/admin/health").Shows("bot-analyst expires on", "will soon expire")
		photograph(t, w.Gateway, "admin", "/admin/health", "health-troubled")
		w.Advance(20 * day)
		admin.Get("/admin/agents/analyst").In("[id^=credential-]").Shows("Expired 10 days ago")
	})
}
