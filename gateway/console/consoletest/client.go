// Package consoletest uses the console of a servertest gateway as people do: with
// a [Client] that reads pages and sends their forms, with a table of who may reach
// each route ([Roles]), and with a real [Browser].
package consoletest

import (
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	st "remit/gateway/server/servertest"
	"remit/gateway/store"
)

const sessionCookie = "remit_session"

// session signs a person in without the sign-in page, and so without its rate limit.
func session(t testing.TB, g *st.Gateway, person string) (text string) {
	t.Helper()
	now := g.Gateway.Now()
	err := g.Gateway.Store.Write(func(tx *store.Tx) (err error) {
		text, err = tx.AddSession(store.Token{ID: store.NewSessionID(""), Person: person, Created: now, Expires: now.AddDate(1, 0, 0)})
		return err
	})
	return st.Must(text, err)(t)
}

// Client is a browser without script.
type Client struct {
	Header http.Header // added to each request

	t    testing.TB
	url  string
	http http.Client
}

// As returns a client that is signed in as a person, or with "" one that is not.
func As(t testing.TB, g *st.Gateway, person string) *Client {
	t.Helper()
	jar := st.Must(cookiejar.New(nil))(t)
	if person != "" {
		jar.SetCookies(st.Must(url.Parse(g.URL))(t), []*http.Cookie{{Name: sessionCookie, Value: session(t, g, person)}})
	}
	return &Client{Header: http.Header{}, t: t, url: g.URL, http: http.Client{Jar: jar, Timeout: time.Minute}}
}

// Get fetches a path, and follows redirects.
func (c *Client) Get(path string) *Page {
	c.t.Helper()
	return c.send(http.MethodGet, path, nil, "")
}

// Post sends fields that no page need have offered. [Page.Submit] sends a page's own form.
func (c *Client) Post(path string, form url.Values) *Page {
	c.t.Helper()
	return c.send(http.MethodPost, path, form, "")
}

func (c *Client) send(method, path string, form url.Values, from string) *Page {
	c.t.Helper()
	r := st.Must(http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(form.Encode())))(c.t)
	r.Header.Set("Accept", "text/html")
	r.Header.Set("Sec-Fetch-Site", "same-origin")
	if method == http.MethodPost {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if from != "" {
		r.Header.Set("Referer", c.url+from)
	}
	maps.Copy(r.Header, c.Header)
	response, err := c.http.Do(r)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	p := &Page{Status: response.StatusCode, Header: response.Header, Path: response.Request.URL.RequestURI(), client: c, root: &html.Node{}}
	kind := response.Header.Get("Content-Type")
	if kind != "text/event-stream" { // which has no end
		p.Body = string(st.Must(io.ReadAll(response.Body))(c.t))
	}
	if strings.HasPrefix(kind, "text/html") {
		p.root = st.Must(html.Parse(strings.NewReader(p.Body)))(c.t)
		p.checkMarkup()
	}
	return p
}
