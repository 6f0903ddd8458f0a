package format

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// leastOutput is the lowest output cap that every API takes.
const leastOutput = 16

// Request is a request to a model, as far as cost and reach go.
type Request struct {
	Endpoint
	Model  string
	Stream bool
	Betas  []string

	// What it has that goes beyond text in and text out, each by its name in the API.
	ProviderTools []string
	Fetches       []string // of URLs, and of files that the provider stores
	Unbounded     []string // what makes it cost more than its size and its cap say
	Unknown       []string

	Output      int64 // the cap that it asks for, or 0
	LeastOutput int64 // the lowest cap under which it would still be valid
	HourCache   bool

	tokens      int64 // the most that its input comes to, unless
	fillsWindow bool  // it has something that could be of any length
	leastWindow int64 // to which it widens the model's context

	body       []byte
	edits      []edit
	header     http.Header
	query      string
	hidesUsage bool // the caller did not ask for usage in its stream
}

// Forget lets go of the body, after which [Request.Body] must not be called.
func (r *Request) Forget() { r.body, r.edits = nil, nil }

// Parse reads a request to e. It keeps body, which must not change.
func (e Endpoint) Parse(header http.Header, query url.Values, body []byte) (*Request, error) {
	root, err := parse(body)
	if err != nil {
		return nil, err
	}
	request := &Request{Endpoint: e, LeastOutput: leastOutput, tokens: textTokens(body), body: body, header: http.Header{}}
	for _, name := range e.headers {
		for _, value := range header.Values(name) {
			request.header.Add(name, value)
		}
	}
	r := &reader{Request: request, root: root, params: query}
	if e.read(r); r.Model == "" || len(r.Model) > maxName {
		r.fail("model must be a name of at most %d bytes", maxName)
	}
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return request, r.err
}

// An edit replaces a span of the body.
type edit struct {
	start, end int
	template   string // with %s for the value
	value      func(output int64) string
}

// Body returns the request as it is to be sent, with that cap on its output.
func (r *Request) Body(output int64) []byte {
	body, from := make([]byte, 0, len(r.body)+128), 0
	for _, e := range r.edits {
		body = fmt.Appendf(append(body, r.body[from:e.start]...), e.template, e.value(output))
		from = e.end
	}
	return append(body, r.body[from:]...)
}

// set has the value at a path replaced, or added with whatever objects lead to it.
func (r *reader) set(value func(output int64) string, path ...string) {
	parent := r.root
	for len(path) > 1 && r.get(parent, path[0]).is('{') {
		parent, path = r.get(parent, path[0]), path[1:]
	}
	e := edit{start: parent.start + 1, end: parent.start + 1, template: "%s", value: value}
	for _, name := range slices.Backward(path[1:]) {
		e.template = `{"` + name + `":` + e.template + `}`
	}
	switch old := r.member(parent, path[0]); {
	case old != nil:
		e.start, e.end = old.start, old.start+len(old.raw)
	case parent.head != nil:
		e.template = `"` + path[0] + `":` + e.template + ","
	default:
		e.template = `"` + path[0] + `":` + e.template
	}
	r.edits = append(r.edits, e)
}

func fixed(value string) func(int64) string { return func(int64) string { return value } }

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// capAt reads an output cap, and has the final one put in its place.
func (r *reader) capAt(path ...string) {
	r.Output = max(r.Output, r.number(r.get(r.root, path...)))
	r.set(decimal, path...)
}

// unstore turns off the provider's copy of a conversation, where that is asked for.
func (r *reader) unstore() {
	if r.get(r.root, "store") != nil {
		r.set(fixed("false"), "store")
	}
}
