package consoletest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"remit/gateway/console/frame"
	st "remit/gateway/server/servertest"
)

// Who is a set of roles.
type Who uint8

// The roles, each played by a person of [st.Office].
const (
	Anonymous  Who = 1 << iota
	Supervisor     // lead, in the project PU
	Outsider       // outsider, who supervises in HR
	Admin
	Security
	Auditor

	Staff    = Admin | Security | Auditor
	SignedIn = Supervisor | Outsider | Staff
	Everyone = Anonymous | SignedIn
)

var cast = []struct {
	role          Who
	person, entry string
}{
	{Anonymous, "", ""},
	{Supervisor, "lead", "projects: [PU]"},
	{Outsider, "outsider", "projects: [HR]"},
	{Admin, "admin", "roles: [admin]"},
	{Security, "security", "roles: [security]"},
	{Auditor, "auditor", "roles: [auditor]"},
}

// Row says who may make one request. It has either Get or Post.
type Row struct {
	Get, Post string // a path with real ids
	Form      url.Values
	May       Who

	// Shows is a text that each who may is sent, and nobody else.
	Shows string

	// Reset restores what an action has used up, before each further role that may do it.
	// It may change the row's path and form. Without it, those roles may be told of a conflict.
	Reset func(*Row)
}

// Roles is a section's table of who may do what.
type Roles struct {
	Section frame.Section
	Private []string // texts of the project PU: the outsider is sent none, even on a page that is theirs to see
	Rows    []Row    // tried in order, and at least one for each route
}

// Check tries each row as each role, those to be refused first. It adds people whom the roster lacks.
// For a page with live updates, it tries the stream too.
func (table Roles) Check(t *testing.T, g *st.Gateway) {
	t.Helper()
	for _, pattern := range table.Uncovered() {
		t.Errorf("the table has no row for %s", pattern)
	}
	c := check{t: t, Roles: table, clients: map[Who]*Client{}, unseen: slices.Clone(table.Private)}
	for _, member := range cast {
		if member.person != "" && g.Gateway.Roster().Person(member.person) == nil {
			g.Apply(fmt.Sprintf("people: [{id: %s, %s}]", member.person, member.entry))
		}
	}
	for _, row := range table.Rows {
		for _, member := range cast {
			if c.clients[member.role] == nil || c.clients[member.role].signedIn() != (member.person != "") { // a row may sign in or out
				c.clients[member.role] = As(t, g, member.person)
				c.clients[member.role].http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
			}
		}
		c.refused(row)
		c.allowed(row)
	}
	for _, text := range c.unseen {
		t.Errorf("no page has the private text %q, so its absence proves nothing", text)
	}
}

// Uncovered returns the patterns of the routes that have no row.
func (table Roles) Uncovered() (patterns []string) {
	mux := http.NewServeMux()
	for _, route := range table.Section.Routes {
		mux.Handle(route.Pattern, http.NotFoundHandler())
		patterns = append(patterns, route.Pattern)
	}
	for _, row := range table.Rows {
		_, covered := mux.Handler(httptest.NewRequest(row.method(), row.path(), nil))
		patterns = slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == covered })
	}
	return patterns
}

func (row Row) path() string { return cmp.Or(row.Get, row.Post) }

func (row Row) method() string {
	if row.Post != "" {
		return http.MethodPost
	}
	return http.MethodGet
}

type check struct {
	Roles
	t       *testing.T
	clients map[Who]*Client
	unseen  []string
}

func (c *check) refused(row Row) {
	c.t.Helper()
	for _, member := range cast {
		if row.May&member.role != 0 {
			continue
		}
		p := c.clients[member.role].send(row.method(), row.path(), row.Form, "")
		turnedAway := p.Status == http.StatusForbidden || p.Status == http.StatusNotFound
		if member.role == Anonymous {
			turnedAway = p.Status == http.StatusUnauthorized || p.toSignIn()
		}
		if !turnedAway {
			c.fault(row, member.person, p, "is not refused")
		}
		c.keeps(row, member.person, p, append(slices.Clone(c.Private), row.Shows))
	}
}

func (c *check) allowed(row Row) {
	c.t.Helper()
	first := true
	for _, member := range cast {
		if row.May&member.role == 0 {
			continue
		}
		if !first && row.Reset != nil {
			row.Reset(&row)
		}
		client := c.clients[member.role]
		p := client.send(row.method(), row.path(), row.Form, "")
		late := !first && row.Post != "" && row.Reset == nil && p.Status == http.StatusConflict
		if first = false; p.Status >= http.StatusBadRequest && !late || p.toSignIn() && row.May != Everyone {
			c.fault(row, member.person, p, "does not succeed")
		} else if !p.has(row.Shows) {
			c.fault(row, member.person, p, fmt.Sprintf("is not sent %q", row.Shows))
		}
		if member.role&(Anonymous|Outsider) != 0 {
			c.keeps(row, member.person, p, c.Private)
		} else {
			c.unseen = slices.DeleteFunc(c.unseen, p.has)
		}
		if len(p.All("body[data-stream]")) > 0 {
			c.stream(client, p.In("body").Attr("data-stream"))
		}
	}
}

// stream checks that a page's viewer can follow it, and that nobody from outside its project can.
func (c *check) stream(viewer *Client, address string) {
	c.t.Helper()
	viewer.Get(address).Is(http.StatusOK)
	c.clients[Anonymous].Get(address).Is(http.StatusUnauthorized)
	if st.Must(url.Parse(address))(c.t).Query().Get("project") == "PU" {
		c.clients[Outsider].Get(address).Is(http.StatusForbidden)
	}
}

func (c *check) keeps(row Row, person string, p *Page, private []string) {
	c.t.Helper()
	for _, text := range private {
		if text != "" && p.has(text) {
			c.fault(row, person, p, fmt.Sprintf("is sent %q", text))
		}
	}
}

func (c *check) fault(row Row, person string, p *Page, what string) {
	c.t.Helper()
	c.t.Errorf("%s %s: %s %s. Status %d: %.600s", row.method(), row.path(), cmp.Or(person, "a stranger"), what, p.Status, cmp.Or(p.Text(), p.Body))
}

func (p *Page) has(text string) bool {
	return strings.Contains(p.Body, text) || strings.Contains(p.Text(), text)
}

func (p *Page) toSignIn() bool {
	path, _, _ := strings.Cut(p.Header.Get("Location"), "?")
	return path == frame.SignInPath
}

func (c *Client) signedIn() bool {
	return slices.ContainsFunc(c.http.Jar.Cookies(st.Must(url.Parse(c.url))(c.t)), func(k *http.Cookie) bool { return k.Name == sessionCookie })
}
