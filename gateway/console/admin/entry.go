package admin

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/roster"
)

// A group is a part of a form.
type group struct {
	Title, Hint string
	Rare        bool // folded away while it is empty
	Fields      []field
}

func (g group) Folded() bool {
	return g.Rare && !slices.ContainsFunc(g.Fields, func(f field) bool { return f.Value() != "" })
}

// A form lays out an entry, with its fields bound to it.
type form[E roster.Entry] func(*desk, *E) []group

// A kind is how one kind of entry is spoken of, and where.
type kind struct{ Path, Title, Word string }

func (k kind) pathOf(id string) string { return strings.TrimSuffix(k.Path+"/"+url.PathEscape(id), "/") }

// A noun is a kind of entry on the roster.
type noun[E roster.Entry] struct {
	kind
	id   func(*E) *string
	form form[E]
}

// An entry is what the page of one starts from.
type entry[E roster.Entry] struct {
	*desk
	Kind     kind
	ID, Path string
	Entry    *E
	Groups   []group
}

func (n noun[E]) open(v *frame.Visit) (*entry[E], error) {
	d, err := openDesk(v)
	if err != nil {
		return nil, err
	}
	id := v.PathValue("id")
	e := roster.Find[E](d.Team, id)
	if e == nil {
		return nil, frame.Fail(http.StatusNotFound, "There is no %s.", roster.Name[E](id))
	}
	return &entry[E]{d, n.kind, id, n.pathOf(id), e, n.form(d, e)}, nil
}

// routes has the pages that add, edit and remove an entry. No id starts with a tilde.
func (n noun[E]) routes() []frame.Route {
	return append(n.editing(n.Path+"/{id}/edit", n.form),
		frame.Page(n.Path+"/~new", "edit", n.blank),
		frame.Action(n.Path+"/~new", n.add),
		frame.Action(n.Path+"/{id}/remove", n.remove),
	)
}

// An editor is the page of a form.
type editor struct {
	Kind           kind
	ID             string
	Heading        string
	Action, Cancel string
	Revision       int64
	Groups         []group
}

// seen is the revision of the roster that a form showed.
type seen struct{ Revision int64 }

// editing has the page of a form for an entry, and what that is sent to.
func (n noun[E]) editing(path string, f form[E]) []frame.Route {
	show := func(v *frame.Visit) (editor, error) {
		e, err := n.open(v)
		if err != nil {
			return editor{}, err
		}
		heading := strings.TrimSpace("Edit " + n.Word + " " + e.ID)
		return editor{n.kind, e.ID, heading, v.URL.RequestURI(), e.Path, e.Revision, f(e.desk, e.Entry)}, v.MayEditRoster(v.Context())
	}
	return []frame.Route{
		frame.Page(path, "edit", show),
		frame.Action(path, func(v *frame.Visit, s seen) (frame.Done, error) {
			return frame.Done{To: n.pathOf(v.PathValue("id")), Notice: "Saved."}, n.save(v, s, f)
		}),
	}
}

func (n noun[E]) save(v *frame.Visit, s seen, f form[E]) error {
	return submit(v, f, func(read func(*E) error) error { return n.edit(v, s, read) })
}

// edit moves the form's basis on only past changes that the person has made or is told of, should the form come back.
func (n noun[E]) edit(v *frame.Visit, s seen, change func(*E) error) error {
	known, err := ops.EditEntry(v.Context(), v.Session, v.PathValue("id"), s.Revision, change)
	v.PostForm.Set("revision", strconv.FormatInt(known, 10))
	return err
}

// withID is the noun's form for an entry that has yet to be given its id.
func (n noun[E]) withID(d *desk, e *E) []group {
	groups := n.form(d, e)
	id := text("id", "ID", n.id(e)).required().hint("Letters, digits and hyphens. It cannot be changed later.")
	groups[0].Fields = slices.Insert(groups[0].Fields, 0, id)
	return groups
}

func (n noun[E]) blank(v *frame.Visit) (editor, error) {
	d, err := openDesk(v)
	if err != nil {
		return editor{}, err
	}
	return editor{Kind: n.kind, Heading: "New " + n.Word, Action: v.URL.Path, Cancel: n.Path, Groups: n.withID(d, new(E))}, v.MayEditRoster(v.Context())
}

func (n noun[E]) add(v *frame.Visit, _ struct{}) (frame.Done, error) {
	id := field{}.tidy(v.PostForm.Get("id"))
	return frame.Done{To: n.pathOf(id), Notice: "Added."}, submit(v, n.withID, func(read func(*E) error) error {
		return ops.AddEntry(v.Context(), v.Session, id, read)
	})
}

func (n noun[E]) remove(v *frame.Visit, s seen) (frame.Done, error) {
	id := v.PathValue("id")
	return frame.Done{To: n.Path, Notice: "Removed " + cmp.Or(id, n.Word) + "."}, ops.RemoveEntry[E](v.Context(), v.Session, id, s.Revision)
}

// submit has an operation read the posted form into its entry, and puts what the roster finds wrong beside its field.
func submit[E roster.Entry](v *frame.Visit, f form[E], operation func(read func(*E) error) error) error {
	d, err := openDesk(v)
	if err != nil {
		return err
	}
	var fields []field
	err = operation(func(e *E) error {
		for _, g := range f(d, e) {
			fields = append(fields, g.Fields...)
		}
		for _, one := range fields {
			if err := one.read(v.PostForm); err != nil {
				return err
			}
		}
		return nil
	})
	return place(err, fields)
}

func place(err error, fields []field) error {
	fault, ok := errors.AsType[roster.FieldError](err)
	within := func(f field) bool { return strings.HasPrefix(fault.Field+".", f.Name+".") }
	if !ok {
		return err
	} else if i := slices.IndexFunc(fields, within); i >= 0 {
		return frame.Invalid(fields[i].Name, "%s", fault.Reason)
	} else if fault.Field == "id" { // which is taken, so that no field was read
		return frame.Invalid(fault.Field, "%s", fault.Reason)
	}
	return err
}
