package api_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	st "remit/gateway/server/servertest"
)

// A document is the OpenAPI document, as the gateway serves it.
type document struct {
	Version    string                      `json:"openapi"`
	Info       map[string]string           `json:"info"`
	Paths      map[string]map[string]route `json:"paths"`
	Components struct {
		Schemas map[string]any `json:"schemas"`
	} `json:"components"`

	text   string
	routes []route
}

type route struct {
	OperationID string `json:"operationId"`
	Summary     string `json:"summary"`
	Parameters  []struct {
		Name     string `json:"name"`
		In       string `json:"in"`
		Required bool   `json:"required"`
	} `json:"parameters"`
	Request   body            `json:"requestBody"`
	Responses map[string]body `json:"responses"`

	pattern string
}

type body struct {
	Content map[string]struct {
		Schema any `json:"schema"`
	} `json:"content"`
}

func readDocument(t *testing.T, o *st.Office) *document {
	d := new(document)
	_, d.text = send(t, o, "", "GET /api/openapi.json", "")
	st.Same(t, "decoding the document", json.Unmarshal([]byte(d.text), d), nil)
	for path, methods := range d.Paths {
		for method, r := range methods {
			r.pattern = strings.ToUpper(method) + " " + path
			d.routes = append(d.routes, r)
		}
	}
	return d
}

// compile checks a schema of the document against JSON Schema's own, and follows its references.
func (d *document) compile(schema any) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // which loads nothing
	err := compiler.AddResource("urn:remit", map[string]any{"allOf": []any{schema}, "components": map[string]any{"schemas": d.Components.Schemas}})
	if err != nil {
		return nil, err
	}
	return compiler.Compile("urn:remit")
}

func TestTheDocumentIsWellFormed(t *testing.T) {
	d := readDocument(t, open(t))
	st.Same(t, "the version and title", d.Version+" "+d.Info["title"], "3.1.0 Remit")
	st.Same(t, "it has a version of its own", d.Info["version"] != "", true)
	for _, reference := range regexp.MustCompile(`"\$ref":"([^"]*)"`).FindAllStringSubmatch(d.text, -1) {
		st.Same(t, reference[1]+" exists", d.Components.Schemas[strings.TrimPrefix(reference[1], "#/components/schemas/")] != nil, true)
	}
	st.Must(d.compile(map[string]any{"$defs": d.Components.Schemas}))(t)
	for _, r := range d.routes {
		undeclared := r.pattern
		for _, p := range r.Parameters {
			if p.In == "path" && p.Required {
				undeclared = strings.Replace(undeclared, "{"+p.Name+"}", "", 1)
			}
		}
		if strings.Contains(undeclared, "{") || r.Summary == "" || r.Responses["200"].Content == nil || r.Responses["default"].Content == nil {
			t.Errorf("%s is not described in full: %+v", r.pattern, r)
		}
	}
}

// checkedAgainstDocument returns a URL for the gateway at which each request
// and answer must be as the document says.
func checkedAgainstDocument(t *testing.T, o *st.Office) string {
	d, mux := readDocument(t, o), http.NewServeMux()
	for _, route := range d.routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			sent, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(sent))
			answer, described := httptest.NewRecorder(), route.Responses["default"]
			if o.ServeHTTP(answer, r); answer.Code == http.StatusOK {
				described = route.Responses["200"]
			}
			d.check(t, "the request to "+route.OperationID, route.Request, r.Header, sent)
			d.check(t, "the answer of "+route.OperationID, described, answer.Header(), answer.Body.Bytes())
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		})
	}
	front := httptest.NewServer(mux)
	t.Cleanup(front.Close)
	return front.URL
}

func (d *document) check(t *testing.T, what string, described body, header http.Header, content []byte) {
	contentType := header.Get("Content-Type")
	media, ok := described.Content[contentType]
	if !ok && (len(content) > 0 || described.Content != nil) {
		t.Errorf("%s is of type %q, but the document has %v", what, contentType, slices.Collect(maps.Keys(described.Content)))
	}
	if !ok || !strings.Contains(contentType, "json") {
		return
	}
	schema, err := d.compile(media.Schema)
	for line := range bytes.Lines(content) {
		var value any
		if err == nil {
			err = json.Unmarshal(line, &value)
		}
		if err == nil {
			err = schema.Validate(value)
		}
	}
	if err != nil {
		t.Errorf("%s: %v", what, err)
	}
}
