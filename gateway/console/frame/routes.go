package frame

import (
	"cmp"
	"io"
	"mime"
	"net/http"
)

// Route is one address of a section.
type Route struct {
	Pattern string // as for [http.ServeMux]

	template string
	public   bool
	limit    int64
	serve    func(*Visit) error
}

// Public opens the route to someone who has not signed in.
func (r Route) Public() Route { r.public = true; return r }

// Limit sets the most bytes that the route's form may have, in place of 1 MiB.
func (r Route) Limit(bytes int64) Route { r.limit = bytes; return r }

// Page shows what load returns with the section's templates/NAME.html.
func Page[T any](path, name string, load func(*Visit) (T, error)) Route {
	return Route{Pattern: "GET " + path, template: name, serve: func(v *Visit) (err error) {
		if v.mark, err = v.Mark(); err != nil { // before anything is read, so that no change falls in between
			return err
		}
		data, err := load(v)
		if err != nil {
			return err
		}
		return v.render(data)
	}}
}

// Done is how an action ended.
type Done struct {
	To      string // a path of the console; by default, the page that the form was on
	Notice  string // shown there once
	Warning bool   // whether the notice is of something other than what the person hoped for
	Midway  bool   // the form has more to be decided, so its page is shown again with what was typed and ticked
}

// Action reads a posted form into F, acts on it, and redirects.
func Action[F any](path string, act func(*Visit, F) (Done, error)) Route {
	return Route{Pattern: "POST " + path, serve: func(v *Visit) error {
		done, err := submit(v, act)
		if err != nil {
			return err
		}
		if v.notice = done.notice(); done.Midway && v.showOrigin() {
			return nil
		}
		v.leaveNotice(done)
		return Redirect(cmp.Or(done.To, v.Origin(), "/"))
	}}
}

// Reply is an action that answers with a page, for what must not be in an address
// or cannot be fetched twice: a trial, a step of a wizard, a new token.
// If that page has the form too, it is filled in.
func Reply[F, T any](path, name string, act func(*Visit, F) (T, error)) Route {
	return Route{Pattern: "POST " + path, template: name, serve: func(v *Visit) error {
		data, err := submit(v, act)
		if err != nil {
			return err
		}
		v.address = cmp.Or(v.Origin(), "/")
		return v.render(data)
	}}
}

func submit[F, T any](v *Visit, act func(*Visit, F) (T, error)) (result T, err error) {
	var form F
	v.sent = &sentForm{method: "post", path: v.URL.Path, values: v.PostForm}
	if v.sent.prose, err = decode(v.PostForm, &form); err != nil {
		return result, err
	}
	return act(v, form)
}

// File is what a download sends.
type File struct {
	Name, Type string
	Inline     bool // for an image in a page
	Write      func(io.Writer) error
}

// Download sends a file. If writing fails, the connection is cut, so that half a file cannot pass for all of it.
func Download(path string, open func(*Visit) (File, error)) Route {
	return Handle("GET "+path, func(v *Visit) error {
		file, err := open(v)
		if err != nil {
			return err
		}
		disposition := "attachment"
		if file.Inline {
			disposition = "inline"
		}
		h := v.Writer.Header()
		h.Set("Content-Type", file.Type)
		h.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": file.Name}))
		h.Set("Content-Security-Policy", "default-src 'none'; sandbox")
		if err := file.Write(v.Writer); err != nil {
			v.Gateway.Log.Warn("a download broke off", "path", v.URL.Path, "error", err)
			panic(http.ErrAbortHandler)
		}
		return nil
	})
}

// Handle is a route that writes its own response, unless it returns an error.
func Handle(pattern string, serve func(*Visit) error) Route {
	return Route{Pattern: pattern, serve: serve}
}
