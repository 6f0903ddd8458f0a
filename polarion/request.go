package polarion

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// A request is a method and a path below the API's root, with what goes in
// them. Its methods return changed copies.
type request struct {
	method, path string
	query        url.Values
	body         []byte
	contentType  string
	err          error // from building it
}

// at starts a GET. Each segment stays one segment, whatever it holds.
func at(segments ...string) request {
	return request{method: http.MethodGet}.below(segments...)
}

func (r request) below(segments ...string) request {
	for _, segment := range segments {
		// A proxy may decode a slash and then resolve the dots, which would lead out of the project.
		steps := strings.FieldsFunc(segment, func(c rune) bool { return c == '/' || c == '\\' || c == ';' })
		if len(steps) == 0 || slices.Contains(steps, ".") || slices.Contains(steps, "..") {
			r.err = fmt.Errorf("%.80q cannot name anything: %w", segment, ErrNotFound)
		}
		r.path += "/" + url.PathEscape(segment)
	}
	return r
}

// with sets a query parameter, unless the value is empty.
func (r request) with(name, value string) request {
	if value != "" {
		query := url.Values{}
		maps.Copy(query, r.query)
		query.Set(name, value)
		r.query = query
	}
	return r
}

// The sets of fields that Polarion names.
const (
	all   = "@all"
	basic = "@basic"
)

// fields asks for some fields of a type of resource. Without it, most lists have none.
func (r request) fields(resourceType, names string) request {
	return r.with("fields["+resourceType+"]", names)
}

// sending makes the request a write with a JSON body.
func sending[T any](method string, r request, body T) request {
	encoded, err := json.Marshal(body, json.Deterministic(true))
	if r.method, r.body, r.contentType = method, encoded, jsonType; err != nil {
		r.err = err
	}
	return r
}

const jsonType = "application/json"

func (r request) String() string { return r.method + " " + r.path }

func (r request) url(base string) string {
	if len(r.query) == 0 {
		return base + apiPath + r.path
	}
	return base + apiPath + r.path + "?" + strings.ReplaceAll(r.query.Encode(), "+", "%20")
}
