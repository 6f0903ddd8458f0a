//go:build !race

package signin_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/gateway/client"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/frame"
	"remit/gateway/console/signin"
	"remit/gateway/ledger"
	"remit/gateway/ops"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestMain(m *testing.M) { ct.Main(m) }

const (
	secret = "four unrelated words here"
	wrong  = "The name or the password is wrong."
)

// An office is a gateway behind a proxy on loopback, so that each browser can have an address of its own.
type office struct {
	*st.Office
	t        *testing.T
	browsers *int
}

func open(t *testing.T, opts server.Options) office {
	t.Parallel()
	opts.SignIn.Proxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	return office{st.StartOffice(t, opts), t, new(int)}
}

func (o office) run(name string, test func(*testing.T, office)) {
	o.t.Run(name, func(t *testing.T) { test(t, office{o.Office, t, o.browsers}) })
}

func (o office) from(address string) *ct.Client {
	c := ct.As(o.t, o.Gateway, "")
	c.Header.Set("X-Forwarded-For", address)
	return c
}

func (o office) stranger() *ct.Client {
	*o.browsers++
	return o.from(fmt.Sprintf("192.0.2.%d", *o.browsers))
}

// invite returns the path of a link that the admin makes.
func (o office) invite(person string) string {
	page := ct.As(o.t, o.Gateway, "admin").Post("/signin/invite", url.Values{"person": {person}}).Is(http.StatusOK)
	return strings.TrimPrefix(page.In("#link").Text(), o.URL)
}

func choose(page *ct.Page, password string) *ct.Page {
	return page.Submit("Set the password and sign in", "password", password, "again", password)
}

// enrol puts a person on the roster, and returns the browser in which they have set a password.
func (o office) enrol(person string) *ct.Client {
	o.Apply(fmt.Sprintf("people: [{id: %s, email: %[1]s@example.com, projects: [PU]}]", person))
	c := o.stranger()
	choose(c.Get(o.invite(person)), secret).Shows("Your password is set.")
	return c
}

func signIn(c *ct.Client, name, password string) *ct.Page {
	return c.Get("/signin").Submit("Sign in", "name", name, "password", password)
}

// who returns the person whom a browser is signed in as, or "".
func who(c *ct.Client) string {
	page := c.Get("/signin/cli")
	if page.Path != "/signin/cli" {
		return ""
	}
	return strings.Fields(page.In(".account summary").Text())[0]
}

// logIn signs a command line in as the browser's person.
func (o office) logIn(c *ct.Client) wire.Token {
	asked := st.Must(client.New(o.URL, "").StartLogin(o.t.Context()))(o.t)
	c.Get("/signin/cli").Submit("Confirm", "code", asked.Code).Shows("is signed in")
	return st.Must(client.New(o.URL, asked.Secret).CollectLogin(o.t.Context()))(o.t)
}

func (o office) works(token wire.Token) string {
	return st.Answer(client.New(o.URL, token.Token).Engagements(o.t.Context(), "PU"))
}

// notices returns the ledger's notices of one name, as text.
func (o office) notices(name string) (text string) {
	st.Must(0, o.Core().Flush())(o.t)
	for _, e := range st.Must(o.Admin.Entries(o.t.Context(), wire.LedgerFilter{Kind: ledger.KindNotice, Name: name}, 200))(o.t) {
		text += fmt.Sprintln(e.Actor, e.Targets, e.Note)
	}
	return text
}

func TestPasswords(t *testing.T) {
	o := open(t, server.Options{})

	o.run("a person signs in by id or address, across a restart, and it is recorded", func(t *testing.T, o office) {
		o.enrol("ana")
		o.Restart()
		for _, name := range []string{"ana", " Ana@Example.com "} {
			c := o.from("198.51.100.1")
			page := c.Get("/signin/password").Submit("Sign in", "name", name, "password", secret)
			st.Same(t, "the page", page.Path, "/signin/password")
			st.Same(t, "the person", who(c), "ana")
		}
		st.Mentions(t, o.notices("session.start"), "ana [session-", "with a password from 198.51.100.1; issuer: admin")
	})

	o.run("a wrong password, no password and an unknown name get one answer", func(t *testing.T, o office) {
		o.enrol("bo")
		bodies := map[string]bool{}
		for _, name := range []string{"bo", "deputy", "<b>hunter2"} {
			c := o.stranger()
			page := signIn(c, name, "not the password").Is(http.StatusUnprocessableEntity).Shows(wrong)
			st.Same(t, "the name is kept", page.In("#name").Attr("value"), name)
			st.Same(t, "the person", who(c), "")
			bodies[page.Text()] = true
		}
		st.Same(t, "the answers", len(bodies), 1)
		failures := o.notices("session.refuse")
		st.Mentions(t, failures, "[bo] a wrong password, from 192.0.2.")
		st.Same(t, "an unknown name is recorded", strings.Contains(failures, "hunter2"), false)
	})

	o.run("signing in leads to no other site", func(t *testing.T, o office) {
		o.enrol("cy")
		for _, next := range []string{o.URL + "/signin/password", "/" + strings.TrimPrefix(o.URL, "http:/") + "/signin/password"} {
			c := o.stranger()
			st.Same(t, next, c.Post("/signin", url.Values{"name": {"cy"}, "password": {secret}, "next": {next}}).Path, "/")
			st.Same(t, next, c.Get(frame.Address("/signin", "next", next)).Path, "/")
		}
	})

	o.run("changing it takes the current one, and signs out everything else", func(t *testing.T, o office) {
		const next = "another few wo\u0301rds"
		here, elsewhere := o.enrol("di"), o.stranger()
		signIn(elsewhere, "di", secret)
		login := o.logIn(elsewhere)
		change := func(current, password, again string) *ct.Page {
			return here.Get("/signin/password").Submit("Change the password", "current", current, "password", password, "again", again)
		}
		change("a guess", next, next).Shows("This is not your password.")
		change(secret, "short", "short").Shows("at least 12 characters")
		change(secret, strings.Repeat("x", 73), strings.Repeat("x", 73)).Shows("at most 72 bytes")
		change(secret, next, next+"!").Shows("The two passwords differ.")
		st.Same(t, "the login before", o.works(login), "ok")

		change(secret, next, next).Shows("Your password is changed", "from admin")
		st.Same(t, "who is left", who(here)+"|"+who(elsewhere)+"|"+o.works(login), "di||401")
		signIn(elsewhere, "di", secret).Shows(wrong)
		signIn(elsewhere, "di", "another few w\u00f3rds")
		st.Same(t, "with the accent composed", who(elsewhere), "di")
	})

	o.run("someone removed loses everything, and their id inherits nothing", func(t *testing.T, o office) {
		c := o.enrol("ed")
		login, link := o.logIn(c), o.invite("ed")
		o.Prune(o.Team())
		o.Apply("people: [{id: ed, projects: [PU]}]")
		st.Same(t, "the session and the login", who(c)+"|"+o.works(login), "|401")
		c.Get(link).Is(http.StatusNotFound)
		signIn(c, "ed", secret).Shows(wrong)
	})

	o.run("revoking a password ends what came from it", func(t *testing.T, o office) {
		c := o.enrol("flo")
		login := o.logIn(c)
		st.Must(o.Admin.RevokeToken(t.Context(), o.Core().Store.Password("flo").ID))(t)
		st.Same(t, "the session and the login", who(c)+"|"+o.works(login), "|401")
		signIn(c, "flo", secret).Shows(wrong)
	})

	o.run("guesses at an account are limited from all addresses together, whether or not it exists", func(t *testing.T, o office) {
		o.enrol("gus")
		for _, name := range []string{"gus", "nobody"} {
			for range 10 {
				signIn(o.stranger(), name, "a guess").Shows(wrong)
			}
			page := signIn(o.stranger(), name, secret).Is(http.StatusTooManyRequests).Shows("Too many attempts")
			st.Same(t, "the wait", page.Header.Get("Retry-After"), "61")
		}
		o.Advance(time.Minute)
		for range 2 { // a success costs nothing
			signIn(o.stranger(), "gus", secret).Is(http.StatusOK)
		}
	})

	o.run("guesses from a network are limited, whatever it claims to forward", func(_ *testing.T, o office) {
		guess := func(address string) *ct.Page {
			return o.from(address).Post("/signin/token", url.Values{"token": {"remit_guess"}})
		}
		for i := range 30 {
			guess(fmt.Sprintf("203.0.113.%d, 2001:db8::%[1]d", i)).Is(http.StatusUnprocessableEntity)
		}
		guess("2001:db8::ffff").Is(http.StatusTooManyRequests)
		signIn(o.from("2001:db8::ffff"), "lead", secret).Is(http.StatusTooManyRequests)
		guess("2001:db8:0:1::1").Is(http.StatusUnprocessableEntity)
	})

	o.run("sessions end after their time, and are then forgotten", func(t *testing.T, o office) {
		c := o.enrol("hal")
		login := o.logIn(c)
		o.Advance(ops.SessionLife)
		st.Same(t, "the session and the login", who(c)+"|"+o.works(login), "|401")
		signIn(c, "hal", secret)
		o.Restart()
		var kept []string
		for _, token := range o.Core().Store.Tokens() {
			if token.Person == "hal" {
				kept = append(kept, string(token.Kind()))
			}
		}
		st.Same(t, "how many tokens are kept", len(kept), 3) // the invite, the password and the new session
	})
}

func TestLinks(t *testing.T) {
	o := open(t, server.Options{})

	o.run("fetching a link, or a slip in its form, does not use it up, and setting a password does", func(t *testing.T, o office) {
		link := o.invite("lead")
		o.stranger().Get(link).Is(http.StatusOK)
		c := o.stranger()
		c.Post(link, nil).Is(http.StatusUnprocessableEntity)
		page := choose(c.Get(link), "short").Shows("at least 12 characters")
		st.Same(t, "the person", who(c), "")
		choose(page, secret)
		st.Same(t, "the person", who(c), "lead")
		choose(page, secret+"!").Is(http.StatusNotFound).Shows("This link has been used")
	})

	o.run("of several who use a link at once, one gets in", func(t *testing.T, o office) {
		link := o.invite("member")
		var using sync.WaitGroup
		browsers := []*ct.Client{o.stranger(), o.stranger(), o.stranger()}
		for _, c := range browsers {
			using.Go(func() { c.Post(link, url.Values{"password": {secret}, "again": {secret}}) })
		}
		using.Wait()
		st.Same(t, "who is in", who(browsers[0])+who(browsers[1])+who(browsers[2]), "member")
		st.Same(t, "the sign-ins", strings.Count(o.notices("session.start"), "member ["), 1)
	})

	o.run("what is done with the password names who made the link", func(t *testing.T, o office) {
		login := o.logIn(o.enrol("ana"))
		st.Same(t, "the login's issuer", login.Issuer, "admin")
		st.Same(t, "the decision's", o.Ledger(wire.LedgerFilter{Actor: "ana", Name: "token.login"})[0].Issuer, "admin")
	})

	o.run("a link is neither a token nor a session, and is not in the ledger", func(t *testing.T, o office) {
		text := strings.TrimPrefix(o.invite("lead"), "/signin/link/")
		st.Same(t, "as a token", o.works(wire.Token{Token: text}), "401")
		c := o.stranger()
		c.Header.Set("Cookie", "remit_session="+text)
		st.Same(t, "as a session", who(c), "")
		for _, e := range o.Ledger(wire.LedgerFilter{Name: "token.create"}) {
			st.Same(t, "it is recorded", strings.Contains(string(e.Input), text), false)
		}
	})

	o.run("the gateway's own link signs in with no password and no issuer", func(t *testing.T, o office) {
		link, c := st.Must(signin.NewLink(o.Core(), "admin", time.Hour))(t), o.stranger()
		c.Get(link).Submit("Sign in as admin")
		st.Same(t, "the issuer", o.logIn(c).Issuer, "")
		c.Get("/signin/password").Shows("You have no password").Submit("Make a link").Shows("A link for admin")
		c.Get(link).Is(http.StatusNotFound)
	})

	o.run("a link ends when another is made, and after its time", func(_ *testing.T, o office) {
		first, second := o.invite("deputy"), o.invite("deputy")
		o.stranger().Get(first).Is(http.StatusNotFound)
		o.stranger().Get(second).Is(http.StatusOK)
		o.Advance(ops.InviteLife)
		o.stranger().Get(second).Is(http.StatusNotFound)
	})

	o.run("a site's rule on tokens holds for links", func(t *testing.T, o office) {
		o.Site(`refuse contains {"rule": "site.own", "reason": "not for lead"} if {
			input.operation == "token.create"
			input.args.person == "lead"
		}`)
		admin := ct.As(t, o.Gateway, "admin")
		admin.Post("/signin/invite", url.Values{"person": {"lead"}}).Is(http.StatusForbidden).Shows("site.own")
		admin.Post("/signin/invite", url.Values{"person": {"nobody"}}).Is(http.StatusNotFound)
	})
}

func TestTheCommandLine(t *testing.T) {
	o := open(t, server.Options{})
	ask := func(t *testing.T) (wire.Login, func() (wire.Token, error)) {
		asked := st.Must(client.New(o.URL, "").StartLogin(t.Context()))(t)
		return asked, func() (wire.Token, error) { return client.New(o.URL, asked.Secret).CollectLogin(t.Context()) }
	}
	confirm := func(t *testing.T, person, code string) *ct.Page {
		return ct.As(t, o.Gateway, person).Get("/signin/cli").Submit("Confirm", "code", code)
	}

	o.run("it gets its token once, from the first who confirms", func(t *testing.T, o office) {
		asked, collect := ask(t)
		st.Same(t, "the token before", st.Must(collect())(t).Token, "")
		confirm(t, "lead", "AAAA-0000").Shows("No command line is waiting")
		confirm(t, "lead", strings.ToLower(asked.Code)).Shows("The command line at 127.0.0.1 is signed in.")
		confirm(t, "admin", asked.Code).Shows("No command line is waiting")
		st.Same(t, "with the code for a secret", st.Answer(client.New(o.URL, asked.Code).CollectLogin(t.Context())), "404")
		token := st.Must(collect())(t)
		st.Same(t, "the token", token.Person+" "+o.works(token), "lead ok")
		st.Same(t, "a second time", st.Answer(collect()), "404")
		o.stranger().Post("/signin/token", url.Values{"token": {token.Token}}).Shows("for the command line only")

		st.Must(client.New(o.URL, token.Token).EndLogin(t.Context()))(t)
		st.Same(t, "after logging out", o.works(token), "401")
		st.Same(t, "logging another token out", st.Answer(o.Lead.EndLogin(t.Context())), "401")
	})

	o.run("it does not outlast the token that its browser signed in with", func(t *testing.T, o office) {
		c, given := o.stranger(), st.Must(o.Admin.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Person: "lead"}, Seconds: 60}))(t)
		c.Post("/signin/token", url.Values{"token": {given.Token}})
		login := o.logIn(c)
		st.Same(t, "at first", o.works(login), "ok")
		o.Advance(time.Minute)
		st.Same(t, "later", o.works(login), "401")
	})

	o.run("a code expires", func(t *testing.T, o office) {
		asked, collect := ask(t)
		o.Advance(10 * time.Minute)
		confirm(t, "lead", asked.Code).Shows("No command line is waiting")
		st.Same(t, "collecting", st.Answer(collect()), "404")
	})

	o.run("a few networks that fill the table keep nobody else out", func(t *testing.T, o office) {
		early, collect := ask(t)
		start := func(network int) *ct.Page {
			return o.from(fmt.Sprintf("2001:db8:%d::1", network)).Post("/signin/cli/start", nil)
		}
		for i := range 999 {
			start(i % 100).Is(http.StatusOK)
		}
		st.Mentions(t, start(0).Is(http.StatusTooManyRequests).Body, "1000 logins are under way")
		st.Same(t, "a newcomer's login", o.works(o.logIn(ct.As(t, o.Gateway, "lead"))), "ok")
		confirm(t, "lead", early.Code).Shows("is signed in")
		st.Same(t, "the login that was waiting", o.works(st.Must(collect())(t)), "ok")
	})

	o.run("a site's rule can refuse it", func(t *testing.T, o office) {
		asked, collect := ask(t)
		o.Site(`refuse contains {"rule": "site.no_cli", "reason": "use the console"} if input.operation == "token.login"`)
		confirm(t, "lead", asked.Code).Is(http.StatusForbidden).Shows("site.no_cli")
		st.Same(t, "collecting", st.Answer(collect()), "404")
	})
}

func TestOnlyTheDemoSwitchesPeople(t *testing.T) {
	o := office{st.StartOffice(t, server.Options{}), t, new(int)}
	lead, toAdmin := ct.As(t, o.Gateway, "lead"), url.Values{"person": {"admin"}}
	lead.Post(signin.DemoPath, toAdmin).Is(http.StatusNotFound)
	st.Same(t, "the person", who(lead), "lead")

	o.Options.Demo = frame.Demo{Label: "Demo", People: []string{"lead", "admin"}, Action: signin.DemoPath}
	o.Restart()
	lead.Post(signin.DemoPath, url.Values{"person": {"auditor"}}).Is(http.StatusNotFound)
	lead.Get("/signin/cli").Submit("admin")
	st.Same(t, "the person", who(lead), "admin")
	// This gateway trusts no proxy.
	signIn(o.from("198.51.100.1"), "lead", "a guess")
	st.Mentions(t, o.notices("session.start")+o.notices("session.refuse"), "in the demo, in place of lead, from 127.0.0.1", "a wrong password, from 127.0.0.1")
}

func TestEachRouteAnswersOnlyThoseWhoMay(t *testing.T) {
	idp := startProvider(t)
	o := open(t, server.Options{Demo: frame.Demo{People: []string{"lead"}}, SignIn: signin.Options{OIDC: idp.options()}})
	link := func(row *ct.Row) { row.Post = st.Must(signin.NewLink(o.Core(), "member", time.Hour))(t) }
	code := func(row *ct.Row) {
		row.Form = url.Values{"code": {st.Must(client.New(o.URL, "").StartLogin(t.Context()))(t).Code}}
	}
	first := func(row ct.Row) ct.Row { row.Reset(&row); return row }
	o.enrol("ana")
	table := ct.Roles{Section: signin.Section(signin.Options{}), Rows: []ct.Row{
		{Get: "/signin", May: ct.Everyone},
		{Get: "/signin/oidc", May: ct.Everyone},
		{Get: o.invite("deputy"), May: ct.Everyone},
		{Post: "/signin/invite", Form: url.Values{"person": {"lead"}}, May: ct.Admin, Shows: "/signin/link/"},
		{Get: "/signin/password", May: ct.SignedIn},
		{Get: "/signin/cli", May: ct.SignedIn},
		{Post: "/signin/cli/start", May: ct.Everyone},
		first(ct.Row{Post: "/signin/cli", May: ct.SignedIn, Reset: code}),
		{Post: "/signout", May: ct.Everyone},

		// These leave each browser signed in as someone else.
		{Post: signin.DemoPath, Form: url.Values{"person": {"lead"}}, May: ct.SignedIn},
		{Post: "/signin", Form: url.Values{"name": {"ana"}, "password": {secret}}, May: ct.Everyone},
		{Post: "/signin/token", Form: url.Values{"token": {o.Token(wire.Holder{Person: "member"})}}, May: ct.Everyone},
		first(ct.Row{May: ct.Everyone, Reset: link}),
	}}

	// No role is enough for the rest, each of which takes a proof of its own.
	st.Same(t, "the routes without a row", strings.Join(table.Uncovered(), ", "),
		"GET /signin/oidc/callback, POST /signin/password, POST /signin/cli/collect, POST /signin/cli/end")
	for _, person := range []string{"", "lead", "outsider", "admin", "security", "auditor"} {
		c := ct.As(t, o.Gateway, person)
		c.Get(signin.CallbackPath).Is(http.StatusUnprocessableEntity)
		c.Post("/signin/cli/collect", nil).Is(http.StatusNotFound)
		c.Post("/signin/cli/end", nil).Is(http.StatusUnauthorized)
		c.Post("/signin/password", url.Values{"current": {secret}, "password": {secret}, "again": {secret}})
		st.Same(t, person+"'s password", o.Core().Store.Password(person).ID, "")
	}
	table.Section = frame.Section{}
	table.Check(t, o.Gateway)
}

func TestInABrowser(t *testing.T) {
	idp := startProvider(t)
	o := open(t, server.Options{SignIn: signin.Options{OIDC: idp.options()}})
	idp.callback = o.URL + signin.CallbackPath
	o.Apply("people: [{id: lead, email: lead@example.com, projects: [PU]}]")

	b := ct.Open(t, o.Gateway, "", st.Must(signin.NewLink(o.Core(), "admin", time.Hour))(t))
	b.Screenshot("welcome")
	b.Press("Sign in as admin")
	b.WaitText("All projects")
	b.Go("/signin/password")
	b.Screenshot("no-password")
	b.Press("Make a link")
	b.WaitText("It is shown only now.")
	b.Screenshot("invite")

	b.Go(o.invite("lead"))
	b.Screenshot("choose")
	b.Type("#password", secret)
	b.Type("#again", secret+"\r")
	b.WaitText("Your password is set.")
	b.Go("/signin/password")
	b.Screenshot("password")
	b.Click(".account summary")
	b.Press("Sign out")

	b.WaitText("You are signed out.")
	b.Type("#name", "lead")
	b.Type("#password", "a guess\r")
	b.WaitText(wrong)
	b.Screenshot("signin")

	asked := st.Must(client.New(o.URL, "").StartLogin(t.Context()))(t)
	b.Go(strings.TrimPrefix(asked.URL, o.URL))
	b.Press("Sign in with Company")
	b.Type("#code", asked.Code)
	b.Screenshot("login")
	b.Press("Confirm")
	b.WaitText("is signed in")
	st.Same(t, "the command line", st.Must(client.New(o.URL, asked.Secret).CollectLogin(t.Context()))(t).Person, "lead")
}
