// Package standin is an in-memory stand-in for Polarion's REST API v1, for
// demos and tests. It is not Polarion, and has not been compared with a live
// server: it follows Siemens' OpenAPI documents and what other clients report.
//
// It keeps the real server's rough edges. Almost nothing is validated, lists
// are replaced whole, and some writes are acknowledged and then dropped. Where
// the real behaviour is unknown, [Quirks] chooses. It shares no code with the
// client, so that the two are independent readings of the API.
//
// Projects and first users come from Go, and all content arrives over REST.
// Read-only pages under /polarion/ show that content without a token, so serve
// it on loopback only.
package standin

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// The releases that the stand-in can act.
const (
	v2512 = "2512"
	v2606 = "2606"
)

const (
	restPrefix = "/polarion/rest/v1"
	label      = "Remit stand-in, not Polarion"
	bodyLimit  = 2 << 20
)

// Options configure a [Server]. The zero value is valid.
type Options struct {
	Version string           // "2512" or "2606", the default
	BaseURL string           // what links start with; by default the request's own host
	Latency time.Duration    // added to each REST request, outside any lock
	Now     func() time.Time // by default time.Now
	Quirks  Quirks

	// File, if set, is where the state is loaded from and kept. It is replaced
	// atomically soon after each change, and by Close.
	File string

	PageSize        int // the default and the largest page; 100
	MaxIncluded     int // resources in "included"; 500
	MaxRelationship int // ids inlined in one relationship; 100
}

func (o Options) withDefaults() Options {
	o.Version = cmp.Or(o.Version, v2606)
	o.BaseURL = strings.TrimSuffix(strings.TrimSuffix(o.BaseURL, "/"), "/polarion")
	o.PageSize = cmp.Or(o.PageSize, 100)
	o.MaxIncluded = cmp.Or(o.MaxIncluded, 500)
	o.MaxRelationship = cmp.Or(o.MaxRelationship, 100)
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

// A Server is an http.Handler for everything under /polarion/.
type Server struct {
	opts     Options
	mux      *http.ServeMux
	searches *lru.Cache[search, []*item] // so that paging does not repeat a search
	trouble  trouble
	log      requestLog
	saver    *saver // nil without a file

	mu    sync.RWMutex
	state *state // guarded by mu
}

// New returns a server that is empty, or holds what opts.File does.
func New(opts Options) (*Server, error) {
	opts = opts.withDefaults()
	if opts.Version != v2512 && opts.Version != v2606 {
		return nil, fmt.Errorf("the stand-in acts as Polarion %s or %s, not %q", v2512, v2606, opts.Version)
	}
	if min(opts.PageSize, opts.MaxIncluded, opts.MaxRelationship) < 0 {
		return nil, errors.New("the stand-in's limits cannot be negative")
	}
	st, err := load(opts.File)
	if err != nil {
		return nil, fmt.Errorf("loading the stand-in's state: %w", err)
	}
	searches, err := lru.New[search, []*item](16)
	if err != nil {
		return nil, fmt.Errorf("making the search cache: %w", err)
	}
	s := &Server{opts: opts, mux: http.NewServeMux(), searches: searches, state: st}
	s.routeREST()
	s.routePages()
	if opts.File != "" {
		if err := s.save(); err != nil {
			return nil, err
		}
		s.saver = startSaver(s.save)
	}
	return s, nil
}

// Close writes the state to the file, if there is one.
func (s *Server) Close() error { return s.saver.close() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Polarion-Stand-In", label)
	s.mux.ServeHTTP(w, r)
}

// AddProject adds a project with the stock configuration, unless it exists.
// Its items are numbered from prefix-1.
func (s *Server) AddProject(id, name, prefix string) {
	s.change(func(st *state) {
		if st.Projects[id] == nil {
			st.Projects[id] = newProject(id, name, prefix)
		}
	})
}

// AddUser adds a user, unless it exists. A role is a project's, such as
// "PU/project_user", or global: "admin" may do everything, and any other, such
// as "user", may read the lists of users and projects.
func (s *Server) AddUser(id, name string, roles ...string) {
	u := &user{ID: id, Name: name}
	for _, role := range roles {
		if strings.Contains(role, "/") {
			u.ProjectRoles = append(u.ProjectRoles, role)
		} else {
			u.GlobalRoles = append(u.GlobalRoles, role)
		}
	}
	s.change(func(st *state) {
		if st.Users[id] == nil {
			st.Users[id] = u
		}
	})
}

// SetStepColumns sets the keys of a project's test steps, which REST can
// neither set nor read. It panics if the project does not exist.
func (s *Server) SetStepColumns(project string, keys ...string) {
	s.change(func(st *state) { st.Projects[project].StepColumns = keys })
}

// FlushIndex lets searches find every item made so far. See [Quirks.IndexLag].
func (s *Server) FlushIndex() {
	s.change(func(st *state) { st.Indexed = st.Serial })
}

func (s *Server) change(apply func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply(s.state)
	s.changed()
}

// changed must follow every change to the state, with mu still held.
func (s *Server) changed() {
	s.state.generation++
	s.saver.wake()
}
