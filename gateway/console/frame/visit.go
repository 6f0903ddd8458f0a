package frame

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"remit/gateway"
	"remit/gateway/ops"
	"remit/gateway/plain"
	"remit/gateway/store"
)

// SignInPath is where someone without a session is sent, with the page that they wanted as "next".
const SignInPath = "/signin"

// Visit is one request, with the operations as its person performs them.
type Visit struct {
	*http.Request
	ops.Session
	Writer  http.ResponseWriter
	Token   store.Token // the session; zero for a stranger on a public route
	Project string      // a page sets it for the project switcher to show

	console  *console
	view     *view
	address  string // where the page can be fetched again
	mark     ops.Mark
	interest *ops.Interest
	sent     *sentForm
	status   int
	notice   notice // for a page that is shown without a redirect
	offered  map[need]bool
}

func (c *console) as(t store.Token) ops.Session { return c.ops.As(gateway.CallerOf(t)) }

// Options returns the console's options.
func (v *Visit) Options() Options { return v.console.Options }

// Watch keeps the page's data-live elements up to date.
func (v *Visit) Watch(in ops.Interest) { v.interest = &in }

// byScript reports whether the page's script made the request, and not the person.
func (v *Visit) byScript() bool { return v.Header.Get("Remit-Live") != "" || v.URL.Path == livePath }

func (v *Visit) serve(route Route) error {
	if v.console.origins.Check(v.Request) != nil {
		return Fail(http.StatusForbidden, "That form was sent from another site, so nothing was done.")
	}
	if v.Token.Person == "" && !route.public {
		return v.signInFirst()
	}
	if v.Method == http.MethodPost {
		if err := v.readForm(cmp.Or(route.limit, 1<<20)); err != nil {
			return err
		}
	}
	return route.serve(v)
}

func (v *Visit) signInFirst() error {
	next := v.address
	switch {
	case v.byScript():
		return Fail(http.StatusUnauthorized, "You are signed out.")
	case v.Method == http.MethodPost:
		next = v.Origin()
		v.leaveNotice(Done{Notice: "You were signed out, so nothing was done. Sign in and try again.", Warning: true})
	}
	if next == "/" || next == "" {
		return Redirect(SignInPath)
	}
	return Redirect(Address(SignInPath, "next", next))
}

func (v *Visit) readForm(limit int64) error {
	// Not every writer has deadlines. Once the body is read, one left in place would end a slow action.
	control := http.NewResponseController(v.Writer)
	_ = control.SetReadDeadline(time.Now().Add(time.Minute))
	defer control.SetReadDeadline(time.Time{}) //nolint:errcheck // as above
	v.Body = http.MaxBytesReader(v.Writer, v.Body, limit)
	err := errors.Join(v.ParseForm(), v.ParseMultipartForm(limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return Fail(http.StatusRequestEntityTooLarge, "This form takes at most %d KiB, so nothing was done. Go back and shorten it.", limit>>10)
	}
	return nil
}

// Origin returns the page that a posted form was on, or "".
func (v *Visit) Origin() string {
	if page := v.PostForm.Get(pageField); page != "" {
		return Local(page)
	}
	from, err := url.Parse(v.Referer())
	if err != nil || from.Host != v.Host && from.Scheme+"://"+from.Host != v.console.PublicURL {
		return ""
	}
	return Local(from.RequestURI())
}

// Local returns address if it is a path on this site, and otherwise "".
func Local(address string) string {
	// Browsers take a backslash for a slash. Parse refuses the control characters that they skip.
	if _, err := url.Parse(address); err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || strings.Contains(address, `\`) {
		return ""
	}
	return address
}

// Address sets parameters, given as names and values in turn, in an address. An empty value removes one.
func Address(address string, parameters ...string) string {
	path, raw, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(raw) // what is malformed is left out
	for i := 0; i+1 < len(parameters); i += 2 {
		if query.Del(parameters[i]); parameters[i+1] != "" {
			query.Set(parameters[i], parameters[i+1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func (v *Visit) cookieName(name string) string {
	if v.console.secure() {
		return "__Host-remit_" + name // which no sibling domain can set
	}
	return "remit_" + name
}

// Keep has the browser keep a value, out of reach of scripts, for a time. A negative one removes it.
func (v *Visit) Keep(name, value string, life time.Duration) {
	http.SetCookie(v.Writer, &http.Cookie{
		Name: v.cookieName(name), Value: url.QueryEscape(value), Path: "/", MaxAge: int(life / time.Second),
		HttpOnly: true, Secure: v.console.secure(), SameSite: http.SameSiteLaxMode, // links from mail and Polarion must work
	})
}

// Kept returns what [Visit.Keep] left with the browser, or "".
func (v *Visit) Kept(name string) string {
	cookie, err := v.Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value) // "" if it is malformed
	return value
}

type notice struct{ Tone, Text string }

func (d Done) notice() notice {
	if d.Warning {
		return notice{"warn", d.Notice}
	}
	return notice{"good", d.Notice}
}

func (v *Visit) leaveNotice(done Done) {
	if n := done.notice(); n.Text != "" {
		v.Keep("notice", n.Tone+" "+plain.Shorten(n.Text, 300), time.Minute)
	}
}

func (v *Visit) takeNotice() notice {
	if v.notice.Text != "" {
		return v.notice
	}
	tone, text, found := strings.Cut(v.Kept("notice"), " ")
	if !found || v.byScript() {
		return notice{}
	}
	v.Keep("notice", "", -time.Second)
	return notice{tone, text}
}
