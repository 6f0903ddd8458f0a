package frame

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"

	"remit/gateway/roster"
)

// A view is a page's template within the layout.
type view struct {
	template func() *template.Template
	linked   linked
}

func (v *view) ExecuteTemplate(w io.Writer, name string, data any) error {
	return v.template().ExecuteTemplate(w, name, data)
}

// views returns a section's views by name. Each has its own copy of the layout
// and of the section's shared templates, so none is parsed until it is shown.
func (c *console) views(s Section, linked linked) map[string]*view {
	views := map[string]*view{}
	for _, route := range s.Routes {
		if route.template != "" {
			views[route.template] = c.view(s, route.template, linked)
		}
	}
	return views
}

func (c *console) view(s Section, name string, linked linked) *view {
	return &view{sync.OnceValue(func() *template.Template { return c.parse(s, name) }), linked}
}

func (c *console) parse(s Section, name string) *template.Template {
	t := template.Must(c.layout.Clone()).Funcs(s.Funcs)
	if shared, _ := fs.Glob(s.Files, "templates/_*.html"); len(shared) > 0 { // the pattern is well formed
		template.Must(t.ParseFS(s.Files, shared...))
	}
	template.Must(t.ParseFS(s.Files, "templates/"+name+".html"))
	template.Must(t.New("main").Parse(fmt.Sprintf(`{{template "%s.html" .}}`, name)))
	return t
}

// lend parses the templates that sections lend, and returns their assets.
func (c *console) lend() (needed linked) {
	c.lent = template.Must(c.layout.Clone())
	for _, s := range c.sections {
		if s.Lends {
			template.Must(c.lent.Funcs(s.Funcs).ParseFS(s.Files, "templates/_*.html"))
			needed = needed.with(c.assets.add(s.Files))
		}
	}
	return needed
}

// Fragment renders a template of a section that [Section.Lends], for whichever page is being shown.
func (v *Visit) Fragment(name string, data any) (template.HTML, error) {
	var b strings.Builder
	err := v.console.lent.ExecuteTemplate(&b, name, data)
	return template.HTML(b.String()), err
}

// A shell is what the layout shows around a page.
type shell struct {
	Options
	Data     any
	Assets   linked
	Person   *roster.Person
	Project  string
	Projects []string
	Groups   []group
	Account  []Link
	Notice   notice
	Address  string
	Stream   string
	Frozen   bool // after a restore
}

type group struct {
	Title string
	Links []shownLink
}

type shownLink struct {
	Link
	Current bool
}

func (v *Visit) render(data any) error {
	s := shell{Options: v.console.Options, Data: data, Assets: v.view.linked, Project: v.Project, Notice: v.takeNotice(), Address: v.address, Stream: v.stream()}
	if s.Person = v.Gateway.Roster().Person(v.Token.Person); s.Person != nil {
		v.offered, s.Frozen = map[need]bool{}, v.Gateway.Roster().Roster.Frozen != nil
		s.Projects, s.Groups, s.Account = v.Projects(v.Context()), v.navigation(), v.account()
	}
	var page bytes.Buffer
	if err := v.view.ExecuteTemplate(&page, "layout", s); err != nil {
		return err
	}
	if v.sent != nil {
		if err := v.refill(&page); err != nil {
			return err
		}
	}
	v.Writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.Writer.WriteHeader(cmp.Or(v.status, http.StatusOK))
	_, _ = page.WriteTo(v.Writer) // the browser has gone, and there is nobody to tell
	return nil
}

func (v *Visit) navigation() (groups []group) {
	var current *shownLink
	longest := 0
	for _, s := range v.console.sections {
		g := group{Title: s.Title}
		for _, link := range s.Links {
			if v.offers(link) {
				g.Links = append(g.Links, shownLink{Link: link})
			}
		}
		for i, link := range g.Links {
			if n := link.match(v.URL.Path); n > longest {
				current, longest = &g.Links[i], n
			}
		}
		if len(g.Links) > 0 {
			groups = append(groups, g)
		}
	}
	if current != nil {
		current.Current = true
	}
	return groups
}

func (v *Visit) account() (links []Link) {
	for _, s := range v.console.sections {
		links = append(links, s.Account...)
	}
	return slices.DeleteFunc(links, func(link Link) bool { return !v.offers(link) })
}

// A need is a question for the policy, which many links share.
type need struct {
	operation string
	somewhere bool
}

func (v *Visit) offers(link Link) bool {
	n := need{link.Needs, link.Somewhere}
	offered, asked := v.offered[n]
	if !asked {
		offered = n.operation == "" || v.May(v.Context(), n.operation, "") || n.somewhere && v.MaySomewhere(v.Context(), n.operation)
		v.offered[n] = offered
	}
	return offered
}

// match returns how much of a path the link accounts for.
func (l Link) match(path string) (n int) {
	for _, start := range slices.Concat(l.Also, []string{l.Path}) {
		if path == start || start != "/" && strings.HasPrefix(path, strings.TrimSuffix(start, "/")+"/") {
			n = max(n, len(start))
		}
	}
	return n
}
