package signin

import (
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/console/frame"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// A command line signs in as a television does: it shows a code, and asks until the person has
// typed that into a browser, on any machine. The code is in no link, so a click confirms nothing.

const (
	loginPath  = "/signin/cli"
	loginLife  = 10 * time.Minute
	mostLogins = 1000
)

type login struct {
	code    string
	from    netip.Addr
	expires time.Time
	claimed bool
	token   wire.Token
}

// logins are those under way.
type logins struct {
	mu       sync.Mutex
	bySecret map[string]*login
}

// current gives f the logins that have not expired, to read and change.
func (l *logins) current(now time.Time, f func(map[string]*login)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.bySecret, func(_ string, in *login) bool { return !now.Before(in.expires) })
	f(l.bySecret)
}

// loginStep is a route for the command line, which answers as the API does.
func loginStep[T any](name string, step func(*frame.Visit) (T, error)) frame.Route {
	return frame.Handle("POST "+loginPath+"/"+name, func(v *frame.Visit) error {
		v.Writer.Header().Set("Content-Type", "application/json")
		answer, err := step(v)
		if err == nil {
			return json.MarshalWrite(v.Writer, answer)
		}
		problem, ok := errors.AsType[*wire.Problem](err)
		if !ok {
			problem = v.ProblemOf(err)
		}
		v.Writer.WriteHeader(problem.Status)
		return json.MarshalWrite(v.Writer, problem)
	}).Public().Limit(smallForm)
}

// Codes have no letter that could be taken for a one or a zero.
var unmistakable = strings.NewReplacer("I", "8", "O", "9")

func (d *desk) startLogin(v *frame.Visit) (answer wire.Login, err error) {
	if _, err := d.attempt(v, ""); err != nil {
		return answer, err
	}
	code, from := unmistakable.Replace(rand.Text()[:8]), d.addressOf(v)
	answer = wire.Login{Secret: rand.Text(), Code: code[:4] + "-" + code[4:], URL: v.Options().PublicURL + loginPath}
	d.logins.current(v.Gateway.Now(), func(all map[string]*login) {
		if len(all) >= mostLogins && !makeRoom(all, from) {
			err = frame.Fail(http.StatusTooManyRequests, "%d logins are under way, which is the limit; try again in a few minutes", mostLogins)
			return
		}
		all[answer.Secret] = &login{code: code, from: from, expires: v.Gateway.Now().Add(loginLife)}
	})
	return answer, err
}

// makeRoom drops a login of the network that has the most under way, unless the asker's would then
// have more. So a few machines that fill the table keep nobody else from signing in.
func makeRoom(all map[string]*login, asker netip.Addr) bool {
	waiting, most := map[string][]string{}, ""
	for secret, in := range all {
		if network := networkOf(in.from); !in.claimed {
			if waiting[network] = append(waiting[network], secret); len(waiting[network]) > len(waiting[most]) {
				most = network
			}
		}
	}
	if len(waiting[most]) <= len(waiting[networkOf(asker)])+1 {
		return false
	}
	delete(all, waiting[most][0])
	return true
}

func (d *desk) collectLogin(v *frame.Visit) (token wire.Token, err error) {
	secret := strings.TrimPrefix(v.Header.Get("Authorization"), "Bearer ")
	d.logins.current(v.Gateway.Now(), func(all map[string]*login) {
		if in := all[secret]; in == nil {
			err = frame.Fail(http.StatusNotFound, "the login was refused, or not confirmed in time; run remit login again")
		} else if token = in.token; token.ID != "" {
			delete(all, secret)
		}
	})
	return token, err
}

func endLogin(v *frame.Visit) (wire.State, error) {
	token, err := v.Gateway.Authenticate(v.Header.Get("Authorization"))
	if err != nil || token.Kind() != store.KindLogin {
		return wire.State{}, frame.Fail(http.StatusUnauthorized, "this is not a valid token from remit login")
	}
	return wire.State{ID: token.ID, Status: "revoked"}, giveUp(v, token)
}

func loginPage(v *frame.Visit) (struct{ Person, URL string }, error) {
	return struct{ Person, URL string }{v.Token.Person, v.Options().PublicURL}, nil
}

type codeForm struct {
	Code string `form:"code,required"`
}

func (d *desk) confirmLogin(v *frame.Visit, f codeForm) (frame.Done, error) {
	succeeded, err := d.attempt(v, "code "+v.Token.Person)
	if err != nil {
		return frame.Done{}, err
	}
	secret, in := d.claim(v, strings.NewReplacer("-", "", " ", "").Replace(strings.ToUpper(f.Code)))
	if in == nil {
		return frame.Done{}, frame.Invalid("code", "no command line is waiting with this code; check it, or run remit login again")
	}
	succeeded()
	token, err := v.LogIn(v.Context(), v.Token.Parent(), in.from.String())
	d.logins.current(v.Gateway.Now(), func(all map[string]*login) {
		if err != nil {
			delete(all, secret)
		} else {
			in.token = *token
		}
	})
	return frame.Done{To: loginPath, Notice: "The command line at " + in.from.String() + " is signed in. You can go back to it."}, err
}

// claim finds the login with a code, for only one person to confirm.
func (d *desk) claim(v *frame.Visit, code string) (secret string, found *login) {
	d.logins.current(v.Gateway.Now(), func(all map[string]*login) {
		for s, in := range all {
			if in.code == code && !in.claimed {
				secret, found, in.claimed = s, in, true
				return
			}
		}
	})
	return secret, found
}
