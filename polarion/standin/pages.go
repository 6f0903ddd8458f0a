package standin

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"strings"
	"sync"
)

//go:embed pages
var pageFiles embed.FS

var pageTemplates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(pageFiles, "pages/*.html")) })

const pagePolicy = "default-src 'none'; img-src 'self'; style-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// A page answers for the project and the id in its address.
type page func(st *state, project, id string, r *http.Request) response

func (s *Server) routePages() {
	const inPortal = "GET /polarion/redirect/project/{project}/"
	for pattern, p := range map[string]page{
		"GET /polarion/{$}":     (*state).showIndex,
		inPortal + "workitems":  (*state).showIndex,
		inPortal + "workitem":   (*state).showItem,
		inPortal + "document":   (*state).showDocument,
		inPortal + "testrun":    (*state).showRun,
		inPortal + "attachment": (*state).showAttachment,
	} {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", pagePolicy)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Referrer-Policy", "no-referrer")
			s.show(p, r).send(w)
		})
	}
	s.mux.HandleFunc("GET /polarion/style.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, pageFiles, "pages/style.css")
	})
}

func (s *Server) show(p page, r *http.Request) response {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return p(s.state, r.PathValue("project"), r.URL.Query().Get("id"), r)
}

func renderPage(status int, name string, data any) response {
	var b bytes.Buffer
	if err := pageTemplates().ExecuteTemplate(&b, name, data); err != nil {
		return errorResponse(err)
	}
	return response{status, "text/html; charset=utf-8", b.Bytes()}
}

func missingPage(id string) response { return renderPage(http.StatusNotFound, "missing.html", id) }

// An entry is one line about an item, a document or a test run.
type entry struct{ URL, ID, Title, Type, Status string }

func (r *record) entry(page, id string) entry {
	return entry{portal(r.Project, page, id), id, r.title(), r.kind(), r.Fields["status"].String()}
}

// itemEntry has no address if the item does not exist.
func (st *state) itemEntry(id string) entry {
	if it := st.items[id]; it != nil {
		return it.entry("workitem", it.ID)
	}
	return entry{ID: id, Title: "(does not exist)"}
}

func (st *state) showIndex(only, _ string, _ *http.Request) response {
	type listing struct {
		ID, Name               string
		Documents, Items, Runs []entry
	}
	var listings []listing
	for _, p := range inKeyOrder(st.Projects) {
		if only != "" && p.ID != only {
			continue
		}
		l := listing{ID: p.ID, Name: p.Name}
		for _, d := range inKeyOrder(p.Documents) {
			l.Documents = append(l.Documents, d.entry("document", d.location()))
		}
		for _, it := range without(p.Items, func(it *item) bool { return it.kind() == headingType }) {
			l.Items = append(l.Items, it.entry("workitem", it.ID))
		}
		for _, r := range inKeyOrder(p.Runs) {
			l.Runs = append(l.Runs, r.entry("testrun", r.ID))
		}
		listings = append(listings, l)
	}
	return renderPage(http.StatusOK, "index.html", listings)
}

// showAttachment lets a browser display raster images only. Anything else,
// SVG and HTML included, is a download.
func (st *state) showAttachment(project, id string, r *http.Request) response {
	var a *attachment
	file := r.URL.Query().Get("file")
	if it := st.items[project+"/"+id]; it != nil {
		a = it.attachment(file)
	} else if d := st.findDocument(project + "/" + id); d != nil {
		a = d.attachment(file)
	}
	if a == nil {
		return missingPage(file)
	}
	return response{http.StatusOK, a.mediaType(), a.Content}
}

func (a *attachment) mediaType() string {
	if t := http.DetectContentType(a.Content); strings.HasPrefix(t, "image/") {
		return t
	}
	return binaryType
}
