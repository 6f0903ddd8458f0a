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
	"slices"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/store"
)

//go:embed templates/* assets/*
var files embed.FS

// DemoPath is where [frame.Demo] posts the person to switch to.
const DemoPath = "/signin/demo"

const smallForm = 16 << 10

// Section is signing in and out.
var Section = frame.Section{
	Files: files,
	Account: []frame.Link{
		{Label: "Password", Path: passwordPath, Icon: "key", Needs: "password.change"},
		{Label: "Command line", Path: loginPath, Icon: "code", Needs: "token.login"},
	},
	Routes: []frame.Route{
		frame.Page(frame.SignInPath, "signin", page).Public(),
		frame.Action(frame.SignInPath, withPassword).Public().Limit(smallForm),
		frame.Action("/signin/token", withToken).Public().Limit(smallForm),
		frame.Handle("GET /signin/oidc", toProvider).Public(),
		frame.Handle("GET "+CallbackPath, fromProvider).Public(),
		frame.Page(linkPath+"{text}", "link", linkPage).Public(),
		frame.Action(linkPath+"{text}", withLink).Public().Limit(smallForm),
		frame.Action("/signout", signOut).Public().Limit(smallForm),

		frame.Reply("/signin/invite", "invite", invite),
		frame.Page(passwordPath, "password", passwordPage),
		frame.Action(passwordPath, changePassword),
		frame.Action(DemoPath, switchPerson),

		frame.Page(loginPath, "login", loginPage),
		frame.Action(loginPath, confirmLogin),
		loginStep("start", startLogin),
		loginStep("collect", collectLogin),
		loginStep("end", endLogin),
	},
}

// wanted is the page to go on to.
type wanted struct{ Next string }

func (w wanted) page() string { return cmp.Or(frame.Local(w.Next), "/") }

type choices struct {
	wanted
	Provider string // the name of the OIDC provider, if there is one
}

func page(v *frame.Visit) (choices, error) {
	c := choices{wanted{frame.Local(v.URL.Query().Get("next"))}, deskOf(v).OIDC.label()}
	if v.Token.Person != "" {
		return c, frame.Redirect(c.page())
	}
	return c, nil
}

type tokenForm struct {
	wanted
	Token string `form:"token,required"`
}

func withToken(v *frame.Visit, f tokenForm) (frame.Done, error) {
	succeeded, err := attempt(v, "")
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
	return frame.Done{To: f.page()}, start(v, token, "with a token")
}

type personForm struct {
	Person string `form:"person,required"`
}

func switchPerson(v *frame.Visit, f personForm) (frame.Done, error) {
	if !slices.Contains(v.Options().Demo.People, f.Person) {
		return frame.Done{}, frame.Fail(http.StatusNotFound, "Only the demo lets you switch, and only to its sample people.")
	}
	return frame.Done{To: "/"}, start(v, store.Token{Person: f.Person}, "in the demo, in place of "+v.Token.Person+",")
}

func signOut(v *frame.Visit, _ struct{}) (frame.Done, error) {
	return frame.Done{To: frame.SignInPath, Notice: "You are signed out."}, end(v)
}
