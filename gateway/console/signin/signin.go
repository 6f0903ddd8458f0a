// Package signin finds out who is at a browser or a command line, and keeps their session.
//
// Only someone on the roster can sign in, and nothing here adds to it. Signing in is
// authentication, so it is recorded but not judged; what a person then does, even with
// their own password, goes through the operations.
package signin

import (
	"cmp"
	"embed"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/store"
)

//go:embed templates/* assets/*
var files embed.FS

// DemoPath is where [frame.Demo] posts the person to switch to.
const DemoPath = "/signin/demo"

const smallForm = 16 << 10

// Options may be zero.
type Options struct {
	OIDC    OIDC
	Proxies []netip.Prefix // whose X-Forwarded-For is believed
}

// A desk has one gateway's options, and what signing in keeps in memory.
type desk struct {
	Options
	accounts, addresses *limiter
	hashing             chan struct{} // so that a flood of guesses leaves half of the processors to agents' calls
	logins              logins
}

// Section returns signing in and out for one gateway, with rate limits of its own.
func Section(opts Options) frame.Section {
	d := &desk{
		Options: opts, accounts: newLimiter(10, time.Minute), addresses: newLimiter(30, 6*time.Second),
		hashing: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)), logins: logins{bySecret: map[string]*login{}},
	}
	return frame.Section{Files: files, Routes: d.routes(), Account: []frame.Link{
		{Label: "Password", Path: passwordPath, Icon: "key", Needs: "password.change"},
		{Label: "Command line", Path: loginPath, Icon: "code", Needs: "token.login"},
	}}
}

func (d *desk) routes() []frame.Route {
	return []frame.Route{
		frame.Page(frame.SignInPath, "signin", d.page).Public(),
		frame.Action(frame.SignInPath, d.withPassword).Public().Limit(smallForm),
		frame.Action("/signin/token", d.withToken).Public().Limit(smallForm),
		frame.Handle("GET /signin/oidc", d.toProvider).Public(),
		frame.Handle("GET "+CallbackPath, d.fromProvider).Public(),
		frame.Page(linkPath+"{text}", "link", linkPage).Public(),
		frame.Action(linkPath+"{text}", d.withLink).Public().Limit(smallForm),
		frame.Action("/signout", signOut).Public().Limit(smallForm),

		frame.Reply("/signin/invite", "invite", invite),
		frame.Page(passwordPath, "password", passwordPage),
		frame.Action(passwordPath, d.changePassword),
		frame.Action(DemoPath, d.switchPerson),

		frame.Page(loginPath, "login", loginPage),
		frame.Action(loginPath, d.confirmLogin),
		loginStep("start", d.startLogin),
		loginStep("collect", d.collectLogin),
		loginStep("end", endLogin),
	}
}

// wanted is the page to go on to.
type wanted struct{ Next string }

func (w wanted) page() string { return cmp.Or(frame.Local(w.Next), "/") }

type choices struct {
	wanted
	Provider string // the name of the OIDC provider, if there is one
}

func (d *desk) page(v *frame.Visit) (choices, error) {
	c := choices{wanted{frame.Local(v.URL.Query().Get("next"))}, d.OIDC.label()}
	if v.Token.Person != "" {
		return c, frame.Redirect(c.page())
	}
	return c, nil
}

type tokenForm struct {
	wanted
	Token string `form:"token,required"`
}

func (d *desk) withToken(v *frame.Visit, f tokenForm) (frame.Done, error) {
	succeeded, err := d.attempt(v, "")
	if err != nil {
		return frame.Done{}, err
	}
	token, err := v.Gateway.Store.Authenticate(strings.TrimSpace(f.Token), v.Gateway.Now())
	switch {
	case err != nil:
		return frame.Done{}, frame.Invalid("token", "%v", err)
	case token.Person == "":
		return frame.Done{}, frame.Invalid("token", "this is an agent's token or a runner's, and signing in takes a person's")
	case token.Kind() == store.KindLogin: // or a session and a login could renew each other for ever
		return frame.Done{}, frame.Invalid("token", "this token is for the command line only")
	}
	succeeded()
	return frame.Done{To: f.page()}, d.start(v, token, "with a token")
}

type personForm struct {
	Person string `form:"person,required"`
}

func (d *desk) switchPerson(v *frame.Visit, f personForm) (frame.Done, error) {
	if !slices.Contains(v.Options().Demo.People, f.Person) {
		return frame.Done{}, frame.Fail(http.StatusNotFound, "Only the demo lets you switch, and only to its sample people.")
	}
	return frame.Done{To: "/"}, d.start(v, store.Token{Person: f.Person}, "in the demo, in place of "+v.Token.Person+",")
}

func signOut(v *frame.Visit, _ struct{}) (frame.Done, error) {
	return frame.Done{To: frame.SignInPath, Notice: "You are signed out."}, end(v)
}
