package signin

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/unicode/norm"

	"remit/gateway/console/frame"
	"remit/gateway/store"
)

const (
	passwordPath = "/signin/password"

	shortestPassword = 12 // characters
	longestPassword  = 72 // bytes, which is all that bcrypt reads
)

// decoy is checked for someone who has no password, so that the answer takes as long.
var decoy = sync.OnceValue(func() string {
	hash, _ := bcrypt.GenerateFromPassword([]byte(rand.Text()), bcrypt.DefaultCost) // it fails only for its arguments
	return string(hash)
})

// spelt makes a password the same bytes on every keyboard.
func spelt(password string) []byte { return norm.NFKC.Bytes([]byte(password)) }

// inTurn runs a slow hash when a processor is free for it.
func (d *desk) inTurn(v *frame.Visit, hash func() error) error {
	select {
	case d.hashing <- struct{}{}:
		defer func() { <-d.hashing }()
		return hash()
	case <-v.Context().Done():
		return v.Context().Err()
	case <-time.After(20 * time.Second):
		return frame.Fail(http.StatusTooManyRequests, "Too many people are signing in. Try again in a moment.")
	}
}

// verify returns a person's password token if typed is their password, and otherwise wrong.
func (d *desk) verify(v *frame.Visit, account, person, typed string, wrong error) (store.Token, error) {
	succeeded, err := d.attempt(v, account)
	if err != nil {
		return store.Token{}, err
	}
	password := v.Gateway.Store.Password(person)
	return password, d.inTurn(v, func() error {
		err := bcrypt.CompareHashAndPassword([]byte(cmp.Or(password.Verifier, decoy())), spelt(typed))
		if err == nil && password.ID != "" && len(spelt(typed)) <= longestPassword {
			succeeded()
			return nil
		}
		if person != "" { // any other name may be a password in the wrong field
			d.recordFailure(v, person, "a wrong password")
		}
		return wrong
	})
}

type passwordForm struct {
	wanted
	Name     string `form:"name,required"`
	Password string `form:"password,required"`
}

func (d *desk) withPassword(v *frame.Visit, f passwordForm) (frame.Done, error) {
	name, snapshot := strings.TrimSpace(f.Name), v.Gateway.Roster()
	person := byEmail(snapshot, name)
	if snapshot.Person(name) != nil {
		person = name
	}
	// The limit goes by what was typed, or it would tell whose address that is.
	password, err := d.verify(v, "name "+strings.ToLower(name), person, f.Password, frame.Invalid("password", "the name or the password is wrong"))
	if err != nil {
		return frame.Done{}, err
	}
	return frame.Done{To: f.page()}, d.start(v, password, "with a password")
}

// newPassword is the fields of the template "new-password".
type newPassword struct{ Password, Again string }

func (d *desk) verifier(v *frame.Visit, p newPassword) (verifier string, err error) {
	switch text := spelt(p.Password); {
	case utf8.RuneCount(text) < shortestPassword:
		return "", frame.Invalid("password", "use at least %d characters", shortestPassword)
	case len(text) > longestPassword:
		return "", frame.Invalid("password", "use at most %d bytes, which is as many plain letters", longestPassword)
	case p.Again != p.Password:
		return "", frame.Invalid("again", "the two passwords differ")
	}
	err = d.inTurn(v, func() error {
		hash, err := bcrypt.GenerateFromPassword(spelt(p.Password), bcrypt.DefaultCost)
		verifier = string(hash)
		return err
	})
	return verifier, err
}

type account struct {
	Person, Issuer string
	Set            time.Time // zero without a password
	MayInvite      bool
}

func passwordPage(v *frame.Visit) (account, error) {
	password := v.Gateway.Store.Password(v.Token.Person)
	return account{v.Token.Person, password.Issuer, password.Created, v.May(v.Context(), "token.create", "")}, nil
}

type changeForm struct {
	Current string `form:"current,required"`
	newPassword
}

// changePassword needs the current one, so that no session can turn itself into something that lasts.
func (d *desk) changePassword(v *frame.Visit, f changeForm) (frame.Done, error) {
	old, err := d.verify(v, "change "+v.Token.Person, v.Token.Person, f.Current, frame.Invalid("current", "this is not your password"))
	if err != nil {
		return frame.Done{}, err
	}
	verifier, err := d.verifier(v, f.newPassword)
	if err != nil {
		return frame.Done{}, err
	}
	password, err := v.ChangePassword(v.Context(), old, verifier)
	if err != nil {
		return frame.Done{}, err
	}
	return frame.Done{To: passwordPath, Notice: "Your password is changed, and you are signed out everywhere else."}, d.start(v, password, "with a new password")
}
