package frame_test

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"remit/gateway"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/frame"
	"remit/gateway/ops"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestPages(t *testing.T) {
	o := open(t)

	t.Run("each has a strict content policy, and is neither framed nor cached", func(t *testing.T) {
		for person, path := range map[string]string{"": "/signin", "lead": "/gallery", "outsider": "/waiting/PU", "auditor": "/nowhere"} {
			h := ct.As(t, o.Gateway, person).Get(path).Header
			policy := h.Get("Content-Security-Policy")
			st.Mentions(t, policy, "default-src 'none'", "script-src 'self';", "style-src 'self';", "frame-ancestors 'none'", "form-action 'self'")
			st.Same(t, path, h.Get("Cache-Control")+" "+h.Get("X-Content-Type-Options"), "no-store nosniff")
		}
	})

	t.Run("the navigation has what the policy allows", func(t *testing.T) {
		nav := func(person string) *ct.Page { return ct.As(t, o.Gateway, person).Get("/gallery").In("#sidebar") }
		nav("lead").Shows("Board", "Ledger", "PU").Lacks("Pool and administration", "Policy", "HR")
		nav("auditor").Shows("Policy", "Credentials", "HR").Lacks("Sandboxes")
		nav("admin").Shows("Sandboxes")
	})

	t.Run("a lost browser is told so", func(t *testing.T) {
		ct.As(t, o.Gateway, "lead").Get("/nowhere").Is(http.StatusNotFound).Shows("There is no page at this address.")
	})

	t.Run("a form from another site does nothing", func(t *testing.T) {
		id := o.hold("Forged")
		for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Sec-Fetch-Site": nil, "Origin": {"https://other.example"}}} {
			lead := ct.As(t, o.Gateway, "lead")
			lead.Header = header
			lead.Post("/waiting/"+id+"/deny", url.Values{"note": {"no"}}).Is(http.StatusForbidden).Shows("another site")
		}
		st.Same(t, "the call", o.Show(id).Status, "pending")
	})

	t.Run("a form with an error keeps what was typed, but no password", func(t *testing.T) {
		const name = `"><b>x`
		page := ct.As(t, o.Gateway, "lead").Get("/gallery")
		for range 2 { // the second time, the address no longer names the page
			page = page.Submit("Save", "name", name, "token", "hunter2", "tools", "write").Is(http.StatusUnprocessableEntity)
			st.Same(t, "the name", page.In("#name").Attr("value"), name)
			page.In("#name + #form-problem").Shows(name + " is taken.")
			st.Same(t, "the ticked box", page.In("#settings [checked]").Attr("value"), "write")
			st.Same(t, "the password is sent back", strings.Contains(page.Body, "hunter2"), false)
		}
	})

	t.Run("of two who decide, the second is told and keeps their note", func(t *testing.T) {
		id := o.hold("Twice")
		first, second := ct.As(t, o.Gateway, "lead").Get("/waiting/PU"), ct.As(t, o.Gateway, "deputy").Get("/waiting/PU")
		first.In("#held-"+id).Submit("Deny", "note", "Not\nnow").Is(http.StatusOK).Shows("Denied.").Lacks("Twice")
		second.In("#held-"+id).Submit("Deny", "note", "Ask the vendor").Is(http.StatusConflict).Shows("changed in the meantime", "Ask the vendor")
		st.Same(t, "the note", o.Show(id).Note, "Not\nnow")
	})

	t.Run("a session leads to the page wanted, and ends with its token or on signing out", func(t *testing.T) {
		token := st.Must(o.Admin.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Person: "lead"}}))(t)
		c := ct.As(t, o.Gateway, "")
		signIn := func() *ct.Page {
			st.Same(t, "a stranger's page", c.Get("/gallery").Path, "/signin?next=%2Fgallery")
			return c.Post("/signin/token", url.Values{"token": {token.Token}, "next": {"/gallery"}}).Shows("Every component")
		}
		signIn().Submit("Sign out").Shows("You are signed out.")
		signIn()
		st.Must(o.Admin.RevokeToken(t.Context(), token.ID))(t)
		st.Same(t, "the page after revoking", c.Get("/gallery").Path, "/signin?next=%2Fgallery")
	})

	t.Run("each route answers only those who may", func(t *testing.T) {
		deny := "/waiting/" + o.hold("The alarm is late") + "/deny"
		table := ct.Roles{Section: frame.Core, Private: []string{"The alarm is late"}, Rows: []ct.Row{
			{Get: "/live", May: ct.SignedIn},
			{Get: "/live?project=PU", May: ct.Supervisor | ct.Staff},
			{Get: "/waiting/PU", May: ct.Supervisor | ct.Staff, Shows: "Deny"},
			{Get: "/log/PU", May: ct.Supervisor | ct.Staff},
			{Post: deny, Form: url.Values{"note": {"no"}}, May: ct.Supervisor},
		}}
		table.Check(t, o.Gateway)
		table.Section = sample
		st.Same(t, "the routes without a row", strings.Join(table.Uncovered(), ", "), "GET /gallery, POST /gallery/settings")
	})

	t.Run("nobody is told of another project's changes", func(t *testing.T) {
		mark := st.Must(o.ops.Mark())(t)
		o.hold("News")
		o.Token(wire.Holder{Person: "lead"}) // has each follower asked whether to go on
		enough := errors.New("enough")
		for person, want := range map[string]bool{"lead": true, "outsider": false} {
			told := false
			err := o.ops.As(gateway.Caller{Person: person}).Follow(t.Context(), ops.Interest{}, mark, func() error { return enough }, func() { told = true })
			st.Same(t, "the end", errors.Is(err, enough), true)
			st.Same(t, person+" is told", told, want)
		}
	})
}

func TestOnlyPathsOfThisSiteAreLocal(t *testing.T) {
	for _, address := range []string{"https://other.example", "//other.example", `/\other.example`, "/\t/other.example", "javascript:x", ""} {
		st.Same(t, address, frame.Local(address), "")
	}
	st.Same(t, "a path", frame.Local("/tasks/1?tab=trace"), "/tasks/1?tab=trace")
}
