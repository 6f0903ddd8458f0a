package format

import (
	"fmt"
	"iter"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"remit/gateway/plain"
)

// Names from a request are stored with its decision, so they are few and short.
const (
	maxName  = 200
	maxNoted = 32
)

// A reader fills in a request from its tree. It keeps the first error and goes
// on, and a nil node is a value that is absent, so the formats read as tables.
type reader struct {
	*Request
	root   *node
	params url.Values
	err    error

	snakeCase   bool  // whether a_name is another spelling of aName
	largestTool int64 // in bytes
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// member returns an object's member, even if it is null. A key that a lenient
// decoder would take for it is an error, or the provider could read another
// request than the policy did. Keys that are never looked up, such as those of
// a tool's arguments, mean nothing to the provider and may be spelt in any way.
func (r *reader) member(n *node, name string) (found *node) {
	if !n.is('{') {
		return nil
	}
	loose := loosen(name)
	for m := n.head; m != nil; m = m.next {
		if m.key.loose != loose {
			continue
		}
		if found != nil || m.key.name != name && (!r.snakeCase || m.key.name != snake(name)) {
			r.fail("%q must be spelt so and given once, but there is %.64q", name, m.key.name)
		}
		found = m
	}
	return found
}

func snake(name string) string {
	var b strings.Builder
	for _, c := range name {
		if unicode.IsUpper(c) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(c))
	}
	return b.String()
}

// get returns the value at a path, or nil if it is absent or null.
func (r *reader) get(n *node, path ...string) *node {
	for _, name := range path {
		if n != nil && !n.is('{') {
			r.mistyped(n, "an object")
		}
		if n = r.member(n, name); n.is('n') {
			return nil
		}
	}
	return n
}

func (r *reader) mistyped(n *node, want string) {
	what := "the value"
	if n.key != nil {
		what = strconv.Quote(n.key.name)
	}
	r.fail("%s at byte %d must be %s", what, n.start, want)
}

// list yields the elements of a list. Some servers take one object for a list
// of one, and text for a list of text, which needs no look.
func (r *reader) list(n *node, path ...string) iter.Seq[*node] {
	switch n = r.get(n, path...); {
	case n.is('{'):
		return slices.Values([]*node{n})
	case n != nil && !n.is('[') && !n.is('"'):
		r.mistyped(n, "a list")
	}
	return n.children
}

func (r *reader) text(n *node, path ...string) string {
	if n = r.get(n, path...); n.is('"') {
		return unquote(n.raw)
	} else if n != nil {
		r.mistyped(n, "a string")
	}
	return ""
}

func (r *reader) flag(n *node, path ...string) bool {
	if n = r.get(n, path...); n != nil && !n.is('t') && !n.is('f') {
		r.mistyped(n, "true or false")
	}
	return n.is('t')
}

// number returns a count, or 0 if there is none. A 0 is not taken, since some servers read it as no limit.
func (r *reader) number(n *node) int64 {
	if n == nil {
		return 0
	}
	f, err := strconv.ParseFloat(string(n.raw), 64)
	if err != nil || f < 1 || f != math.Trunc(f) {
		r.mistyped(n, "a whole number of 1 or more")
		return 0
	}
	return int64(min(f, math.MaxInt32))
}

// note adds a name to one of the request's lists.
func note(list *[]string, name string) {
	if name = plain.Shorten(name, 64); len(*list) < maxNoted && !slices.Contains(*list, name) {
		*list = append(*list, name)
	}
}

// fields sorts the members that an object may have by what they mean. Each is a list of names, with blanks between.
type fields struct{ plain, tools, fetches, unbounded string }

// sort notes each of an object's members that is not plain.
func (r *reader) sort(n *node, f fields) {
	if n != nil && !n.is('{') {
		r.mistyped(n, "an object")
		return
	}
	for m := range n.children {
		switch name := m.key.name; {
		case r.among(f.plain, name):
		case r.among(f.tools, name):
			note(&r.ProviderTools, name)
		case r.among(f.fetches, name):
			note(&r.Fetches, name)
		case r.among(f.unbounded, name):
			note(&r.Unbounded, name)
		default:
			for known := range strings.FieldsSeq(f.plain + " " + f.tools + " " + f.fetches + " " + f.unbounded) {
				r.member(n, known) // one that is only spelt wrong is an error, which no policy can let through
			}
			note(&r.Unknown, name)
		}
	}
}

func (r *reader) among(names, name string) bool {
	for known := range strings.FieldsSeq(names) {
		if name == known || r.snakeCase && strings.Contains(name, "_") && name == snake(known) {
			return true
		}
	}
	return false
}

// usual notes a setting as unbounded unless it has one of the values that the price table covers.
func (r *reader) usual(n *node, name, values string) {
	if value := r.text(n, name); value != "" && !r.among(values, value) {
		note(&r.Unbounded, name+"="+value)
	}
}

// single notes a request for several answers, each of which has the whole cap.
func (r *reader) single(n *node, name string) {
	if answers := r.number(r.get(n, name)); answers > 1 {
		note(&r.Unbounded, name+"="+decimal(answers))
	}
}

// textOnly notes each kind of output that is not text.
func (r *reader) textOnly(n *node, name string) {
	if list := r.get(n, name); list != nil && !list.is('[') {
		r.mistyped(list, "a list")
	}
	for modality := range r.list(n, name) {
		if kind := r.text(modality); !strings.EqualFold(kind, "text") {
			note(&r.Unbounded, name+"="+kind)
		}
	}
}
