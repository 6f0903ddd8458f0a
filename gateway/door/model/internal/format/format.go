// Package format reads the requests and replies of the model providers' APIs.
//
// It finds out what a request asks for and how many tokens it can come to, and
// rewrites it by splicing, so that every other byte reaches the provider as it
// came. It works from lists of what is known to be harmless and names all else.
// Whether any of that is allowed is for the policy to say.
package format

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// Format is one API.
type Format struct {
	Name string // as in the team file

	origin    string   // the maker's
	version   string   // the first segment of a path
	resource  string   // what follows it
	keyHeader string   // "" if the key is a bearer token
	headers   []string // of the caller's, those that are passed on

	imageTokens int64 // the most that one image comes to

	read    func(*reader)
	event   func(*Meter, []byte) Step // reads one event of a stream
	whole   func(*Meter, []byte)      // reads a reply that is not streamed
	problem func(status int, message string) any
}

// Endpoint is what a request's path asks for.
type Endpoint struct {
	*Format
	model, method string // only Google's paths have them
}

var googlePath = regexp.MustCompile(`^/v1beta/models/([\w@-]+(?:[./][\w@-]+)*):(generateContent|streamGenerateContent)$`)

// At returns the endpoint at a provider's path. If there is none, the format
// is the one in which the caller is likeliest to understand that.
func At(path string) (_ Endpoint, found bool) {
	for _, f := range []*Format{anthropic, openAIChat, openAIResponses} {
		if rest, ok := strings.CutPrefix(path, f.Path()); ok {
			return Endpoint{Format: f}, rest == ""
		}
	}
	if m := googlePath.FindStringSubmatch(path); m != nil {
		return Endpoint{google, m[1], m[2]}, true
	}
	if strings.HasPrefix(path, google.version) {
		return Endpoint{Format: google}, false
	}
	return Endpoint{Format: openAIChat}, false
}

// Path returns the format's path, up to any model's name.
func (f *Format) Path() string { return f.version + f.resource }

// Authorization returns the caller's key as an Authorization header has it.
func (f *Format) Authorization(h http.Header) string {
	if key := h.Get(f.keyHeader); key != "" {
		return "Bearer " + key
	}
	return h.Get("Authorization")
}

// Problem returns an error in the format's own shape, to be encoded as JSON.
func (f *Format) Problem(status int, message string) any { return f.problem(status, message) }

type object = map[string]any

// Header returns the headers to send, with the provider's key if it has one.
func (r *Request) Header(key string) http.Header {
	h := r.header.Clone()
	h.Set("Content-Type", "application/json")
	switch {
	case key == "":
	case r.keyHeader == "":
		h.Set("Authorization", "Bearer "+key)
	default:
		h.Set(r.keyHeader, key)
	}
	return h
}

var versioned = regexp.MustCompile(`/v\d\w*$|/publishers/[^/]+$`)

// URL returns where to send the request, given a provider's url as people write
// it: blank for the maker's, the base that an SDK takes, or the endpoint itself.
func (r *Request) URL(base string) (*url.URL, error) {
	u, err := url.Parse(cmp.Or(base, r.origin))
	if err != nil {
		return nil, err
	}
	path, whole := strings.CutSuffix(strings.TrimRight(u.Path, "/"), r.resource)
	// OpenAI's SDKs add no version to a base, and the others' do.
	if !whole && !versioned.MatchString(path) && (path == "" || r.origin != openAIOrigin) {
		path += r.version
	}
	if path += r.resource; r.method != "" {
		path += "/" + r.model + ":" + r.method
	}
	u.Path, u.RawPath, u.RawQuery = path, "", strings.Trim(u.RawQuery+"&"+r.query, "&")
	return u, nil
}
