package signin

import (
	"errors"
	"net/http"
	"time"

	"remit/gateway"
	"remit/gateway/console/frame"
	"remit/gateway/ledger"
	"remit/gateway/store"
	"remit/gateway/wire"
)

const linkPath = wire.SignInLinkPath

var errLink = frame.Fail(http.StatusNotFound, "This link has been used, has expired or was replaced. An admin can make you a new one.")

// NewLink returns the path of a one-time link that signs a person in. It is for
// whoever starts the gateway, who has its data folder and so needs no rule's leave.
func NewLink(g *gateway.Gateway, person string, life time.Duration) (path string, err error) {
	t := store.Token{ID: store.KindLink.NewID(""), Person: person, Created: g.Now(), Expires: g.Now().Add(life)}
	author := g.Notice(ledger.Notice{Actor: gateway.Self, Name: "token.create", Targets: []string{t.ID}})
	err = author.Commit("a sign-in link for "+person+", printed at the start", func(tx *store.Tx) (err error) {
		path, err = tx.AddLink(t)
		return err
	})
	return linkPath + path, err
}

type invitation struct {
	Person, URL, Issuer string
	Expires             time.Time
	Replaces            bool // a password
	Own                 bool
}

func invite(v *frame.Visit, f personForm) (invitation, error) {
	t, err := v.Invite(v.Context(), f.Person)
	if err != nil {
		return invitation{}, err
	}
	return invitation{
		Person: t.Person, URL: v.Options().PublicURL + linkPath + t.Token, Issuer: t.Issuer, Expires: t.Expires,
		Replaces: v.Gateway.Store.Password(t.Person).ID != "", Own: t.Person == v.Token.Person,
	}, nil
}

func linkOf(v *frame.Visit) (store.Token, error) {
	link, err := v.Gateway.Store.Link(v.PathValue("text"), v.Gateway.Now())
	if err != nil {
		return link, errLink
	}
	return link, nil
}

type welcome struct {
	Person, Path string
	Present      string // who is signed in at this browser
	Invite, Demo bool
}

// linkPage uses nothing up: mail scanners and chat programs fetch the links that they see.
func linkPage(v *frame.Visit) (welcome, error) {
	link, err := linkOf(v)
	return welcome{link.Person, v.URL.Path, v.Token.Person, link.Kind() == store.KindInvite, v.Options().Demo.Label != ""}, err
}

func (d *desk) withLink(v *frame.Visit, f newPassword) (frame.Done, error) {
	succeeded, err := d.attempt(v, "")
	if err != nil {
		return frame.Done{}, err
	}
	link, err := linkOf(v)
	if err != nil {
		return frame.Done{}, err
	}
	succeeded()
	use := func(tx *store.Tx) error {
		_, err := linkOf(v) // of two who use it at once, the second finds it gone
		return errors.Join(err, revoke(v, tx, link))
	}
	if link.Kind() == store.KindLink && f == (newPassword{}) {
		return frame.Done{To: "/"}, d.startWith(v, store.Token{Person: link.Person}, "with "+link.ID, use)
	}
	verifier, err := d.verifier(v, f)
	if err != nil {
		return frame.Done{}, err
	}
	password := store.NewPassword(link.Person, link.Issuer, verifier, v.Gateway.Now())
	return frame.Done{To: "/", Notice: "Your password is set."}, d.startWith(v, password, "setting a password with "+link.ID, func(tx *store.Tx) error {
		return errors.Join(use(tx), tx.SetPassword(password))
	})
}
