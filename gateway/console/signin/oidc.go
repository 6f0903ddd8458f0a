package signin

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"remit/gateway/console/frame"
	"remit/gateway/plain"
	"remit/gateway/store"
)

// CallbackPath ends the redirect URI that is registered with the provider.
const CallbackPath = "/signin/oidc/callback"

const tripCookie = "oidc"

// A trip is a visit to the provider. The browser keeps it, so it costs the gateway no memory, and no other browser can end it.
type trip struct {
	wanted
	State, Nonce, Verifier string
}

// withProvider reads the discovery document each time, so that the gateway starts while the provider is down, and follows its changes.
func (d *desk) withProvider(v *frame.Visit, use func(provider) error) error {
	o := d.OIDC
	if o.Issuer == "" {
		return frame.Fail(http.StatusNotFound, "This gateway has no OIDC provider.")
	}
	succeeded, err := d.attempt(v, "")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(v.Context(), 20*time.Second)
	defer cancel()
	e, err := o.discover(ctx)
	if err != nil {
		return d.providerFailed(v, err)
	}
	if err = use(o.provider(ctx, e, v.Options().PublicURL+CallbackPath)); err == nil {
		succeeded()
	}
	return err
}

func (d *desk) providerFailed(v *frame.Visit, cause error) error {
	v.Gateway.Log.Warn("signing in through OIDC failed", "error", plain.Shorten(cause.Error(), 500))
	return frame.Fail(http.StatusBadGateway, "Signing in with %s did not work. The gateway's log has the cause.", d.OIDC.label())
}

func (d *desk) toProvider(v *frame.Visit) error {
	return d.withProvider(v, func(p provider) error {
		t := trip{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
		if next := v.URL.Query().Get("next"); len(next) < 1000 { // or the cookie may be too large to keep
			t.Next = next
		}
		kept, err := json.Marshal(t)
		if err != nil {
			return frame.Fail(http.StatusUnprocessableEntity, "The page to go on to is not an address.")
		}
		v.Keep(tripCookie, string(kept), 15*time.Minute)
		address := p.BuildAuthURL(t.State, oauth2.S256ChallengeOption(t.Verifier), oauth2.SetAuthURLParam("nonce", t.Nonce))
		http.Redirect(v.Writer, v.Request, address, http.StatusSeeOther)
		return nil
	})
}

func (d *desk) fromProvider(v *frame.Visit) error {
	var t trip
	answer := v.URL.Query()
	if json.Unmarshal([]byte(v.Kept(tripCookie)), &t) != nil || t.State == "" || subtle.ConstantTimeCompare([]byte(t.State), []byte(answer.Get("state"))) != 1 {
		return frame.Fail(http.StatusUnprocessableEntity, "This sign-in did not start in this browser, or took too long. Start again.")
	}
	v.Keep(tripCookie, "", -time.Second)
	if answer.Has("error") {
		return frame.Fail(http.StatusForbidden, "%s did not sign you in: %.60q.", d.OIDC.label(), answer.Get("error"))
	}
	err := d.withProvider(v, func(p provider) error {
		user, err := p.user(answer.Get("code"), t)
		if err != nil {
			return d.providerFailed(v, err)
		}
		return d.admit(v, user.Id, user.Email)
	})
	if err != nil {
		return err
	}
	return frame.Redirect(t.page())
}

// admit signs in the person whom the provider vouches for, if the roster has them.
func (d *desk) admit(v *frame.Visit, subject, email string) error {
	o := d.OIDC
	who := fmt.Sprintf("subject %.255q of %s", subject, o.Issuer)
	switch person := byEmail(v.Gateway.Roster(), email); {
	case email == "":
		d.recordFailure(v, who, "no verified e-mail address")
		return frame.Fail(http.StatusForbidden, "%s has not verified an e-mail address of yours, and Remit knows people by that.", o.label())
	case person == "":
		d.recordFailure(v, who, fmt.Sprintf("%.255q is not the address of exactly one person", email))
		return frame.Fail(http.StatusForbidden, "Nobody on the roster has the address %.255s to themselves. Ask an admin to add you.", email)
	default:
		return d.start(v, store.Token{Person: person}, fmt.Sprintf("through OIDC as %q, %s,", email, who))
	}
}
