package frame

import (
	"context"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"strings"

	"remit/gateway/ops"
	"remit/gateway/store"
)

//go:embed templates/* assets/*
var files embed.FS

// Options configures the console.
type Options struct {
	PublicURL string
	Version   string
	Closing   context.Context // ends the live streams
	Demo      Demo
}

// Demo is a bar above every page, shown if it has a label.
type Demo struct {
	Label  string
	People []string // whom a visitor may switch to
	Action string   // the path to which the choice is posted, as the field "person"
}

// Section is a part of the console.
type Section struct {
	Title   string // above its links
	Links   []Link
	Account []Link // in the person's menu
	Files   fs.FS  // templates/ and, if it has any, assets/
	Funcs   template.FuncMap
	Routes  []Route

	// Lends marks a section whose templates/_*.html any page can show with
	// [Visit.Fragment]. Every page loads its assets, since a live update may bring one in.
	Lends bool
}

// Link is an entry in the navigation.
type Link struct {
	Label, Path, Icon string
	Needs             string   // the operation without which it is not shown
	Somewhere         bool     // whether being allowed that in one project is enough
	Also              []string // the starts of other paths that belong to it
}

// Identify returns the session of a visit.
type Identify func(*Visit) (store.Token, error)

type console struct {
	Options
	ops      *ops.Ops
	identify Identify
	sections []Section
	assets   assets
	layout   *template.Template
	lent     *template.Template
	problem  *view
	pages    *http.ServeMux // only the pages, to show one again after its form failed
	origins  *http.CrossOriginProtection
}

// Core has the frame's own routes.
var Core = Section{Files: files, Routes: []Route{Handle("GET "+livePath, live)}}

// Register adds the sections' routes to mux, and returns mux with a page for a
// browser that has lost its way. Like mux, it panics if a route is malformed.
func Register(mux *http.ServeMux, o *ops.Ops, opts Options, identify Identify, sections ...Section) http.Handler {
	c := &console{
		Options: opts, ops: o, identify: identify, sections: sections,
		assets: assets{}, pages: http.NewServeMux(), origins: http.NewCrossOriginProtection(),
	}
	// A proxy may pass on another Host. An address that is no origin leaves the stricter check.
	_ = c.origins.AddTrustedOrigin(opts.PublicURL)
	c.layout = template.Must(template.New("").Funcs(funcs(o.Gateway.Now)).ParseFS(files, "templates/_*.html"))
	shared := c.assets.add(files).with(c.lend())
	c.problem = c.view(Core, "problem", shared)
	for _, s := range append([]Section{Core}, sections...) {
		views := c.views(s, shared.with(c.assets.add(s.Files)))
		for _, route := range s.Routes {
			c.mount(mux, route, views[route.template])
		}
	}
	mux.Handle("GET "+assetPrefix+"{name}", c.assets)
	lost := c.handler(Route{public: true, serve: func(*Visit) error { return errNoPage }}, nil)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasPrefix(r.Header.Get("Accept"), "text/html") {
			if _, pattern := mux.Handler(r); pattern == "" {
				lost(w, r)
				return
			}
		}
		mux.ServeHTTP(w, r)
	})
}

func (c *console) mount(mux *http.ServeMux, route Route, view *view) {
	mux.Handle(route.Pattern, c.handler(route, view))
	if view != nil && strings.HasPrefix(route.Pattern, "GET ") {
		c.pages.HandleFunc(route.Pattern, func(_ http.ResponseWriter, r *http.Request) { showAgain(r, route, view) })
	}
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (c *console) secure() bool { return strings.HasPrefix(c.PublicURL, "https://") }

func (c *console) protect(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("Cache-Control", "no-store")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-Frame-Options", "DENY")
	if c.secure() { // browsers heed these only over TLS
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

func (c *console) handler(route Route, view *view) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c.protect(w.Header())
		v := &Visit{Request: r, Writer: w, Session: ops.Session{Ops: c.ops}, console: c, view: view, address: r.URL.RequestURI()}
		if token, err := c.identify(v); err == nil {
			v.Token, v.Session = token, c.as(token)
		}
		if err := v.serve(route); err != nil {
			v.fail(err)
		}
	}
}
