package standin

import (
	"net/http"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A call is one REST request while it holds the server's lock.
type call struct {
	*state
	opts     *Options
	searches *lru.Cache[search, []*item]
	journal  journal

	request *http.Request
	query   url.Values
	body    []byte
	now     time.Time
	base    string // what links start with
	user    *user

	// What the path names. Each is nil if the route does not have it.
	project  *project
	item     *item
	document *document
	run      *testRun
}

func (s *Server) newCall(r *http.Request, body []byte) *call {
	c := &call{
		state: s.state, opts: &s.opts, searches: s.searches,
		request: r, query: r.URL.Query(), body: body,
		now: s.opts.Now().UTC().Truncate(time.Millisecond),
	}
	switch {
	case s.opts.BaseURL != "":
		c.base = s.opts.BaseURL
	case r.TLS != nil:
		c.base = "https://" + r.Host
	default:
		c.base = "http://" + r.Host
	}
	return c
}

// param returns a wildcard of the route's path.
func (c *call) param(name string) string { return c.request.PathValue(name) }

// An access says who may use a route.
type access int

const (
	anyone       access = iota // with a token
	globalReader               // with a global role
	globalAdmin
	member       // with a role in the path's project
	configReader // a member or a projectAdmin, as the quirks say
	projectAdmin
)

// admit checks the caller and the parameters, and finds what the path names.
func (c *call) admit(needs access, user string) error {
	if c.user = c.Users[user]; c.user == nil {
		return errUnauthorized
	}
	if !c.permitted(needs) {
		return errForbidden
	}
	if c.query.Has("fields") {
		return badParameter("fields", "Invalid query parameter: fields.")
	}
	if c.query.Has("revision") {
		return badParameter("revision", "The stand-in keeps no history.")
	}
	return c.locate()
}

func (c *call) permitted(needs access) bool {
	project := c.param("project")
	switch needs {
	case anyone:
		return true
	case globalReader:
		return len(c.user.GlobalRoles) > 0
	case member:
		return c.user.belongsTo(project)
	case configReader:
		return c.user.administers(project) || c.opts.Quirks.ReadableCustomFields && c.user.belongsTo(project)
	case projectAdmin:
		return c.user.administers(project)
	default:
		return c.user.isAdmin()
	}
}

func (c *call) locate() error {
	project := c.param("project")
	if project == "" {
		return nil
	}
	if c.project = c.Projects[project]; c.project == nil {
		return notFound("Project", project)
	}
	if id := c.param("item"); id != "" {
		if c.item = c.items[project+"/"+id]; c.item == nil {
			return notFound("Work Item", project+"/"+id)
		}
	}
	if name := c.param("document"); name != "" {
		location := c.param("space") + "/" + name
		if c.document = c.project.Documents[location]; c.document == nil {
			return notFound("Document", project+"/"+location)
		}
	}
	if id := c.param("run"); id != "" {
		if c.run = c.project.Runs[id]; c.run == nil {
			return notFound("Test Run", project+"/"+id)
		}
	}
	return nil
}

// owner returns the item or the document that the path names.
func (c *call) owner() (ref, *record) {
	if c.item != nil {
		return c.item.identity(), &c.item.record
	}
	return c.document.identity(), &c.document.record
}

// author returns who is to be named as the author of something new.
func (c *call) author(in envelope) (string, error) {
	author, err := in.related("author", "users")
	switch {
	case err != nil, author == "", author == c.user.ID:
		return c.user.ID, err
	case !c.opts.Quirks.AnyoneSetsAuthor && !c.user.administers(c.project.ID):
		return "", errForbidden
	}
	return author, nil
}
