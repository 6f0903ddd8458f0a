// Package signin finds out who is at a browser, and keeps their session.
package signin

import (
	"cmp"
	"embed"
	"errors"
	"strings"

	"remit/gateway/console/frame"
)

//go:embed templates/*
var files embed.FS

// Section is signing in and out.
var Section = frame.Section{
	Files: files,
	Routes: []frame.Route{
		frame.Page(frame.SignInPath, "signin", page).Public(),
		frame.Action(frame.SignInPath+"/token", withToken).Public().Limit(16 << 10),
		frame.Action("/signout", signOut).Public().Limit(16 << 10),
	},
}

// wanted is the page to go on to.
type wanted struct{ Next string }

func (w wanted) page() string { return cmp.Or(frame.Local(w.Next), "/") }

func page(v *frame.Visit) (wanted, error) {
	w := wanted{v.URL.Query().Get("next")}
	if v.Token.Person != "" {
		return w, frame.Redirect(w.page())
	}
	return w, nil
}

type tokenForm struct {
	wanted
	Token string `form:"token,required"`
}

func withToken(v *frame.Visit, f tokenForm) (frame.Done, error) {
	token, err := v.Gateway.Store.Authenticate(strings.TrimSpace(f.Token), v.Gateway.Now())
	switch {
	case err != nil:
		return frame.Done{}, frame.Invalid("token", "%v", err)
	case token.Person == "":
		return frame.Done{}, frame.Invalid("token", "this is an agent's token or a runner's, and signing in takes a person's")
	}
	if err = start(v, token, "with a token"); errors.Is(err, errNotOnRoster) {
		err = frame.Invalid("token", "%v", err)
	}
	return frame.Done{To: f.page()}, err
}

func signOut(v *frame.Visit, _ struct{}) (frame.Done, error) {
	return frame.Done{To: frame.SignInPath, Notice: "You are signed out."}, end(v)
}
