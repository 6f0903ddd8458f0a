// Package openapitest checks HTTP exchanges against Siemens' OpenAPI documents.
//
// The documents are not part of this repository. They are read from
// ../shared/polarion beside it, and without them nothing is checked.
package openapitest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Shared reads a file from ../shared/polarion beside the repository that holds the working folder.
func Shared(name string) ([]byte, error) {
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return os.ReadFile(filepath.Join(dir, "..", "shared", "polarion", name))
		}
		if dir == filepath.Dir(dir) {
			err = errors.New("the working folder is not in the repository")
		}
	}
	return nil, err
}

// A Document describes one release of the API. It is safe for concurrent use.
type Document struct {
	schemas map[string]jsontext.Value
	paths   map[string]func() (*openapi3.T, error) // each loads a document of that path alone
}

var documents sync.Map // from a release to its func() (*Document, error)

// Load returns the document of a release such as 2512. It fails with
// [fs.ErrNotExist] if there is none, and says so once on standard error.
func Load(release int) (*Document, error) {
	once, _ := documents.LoadOrStore(release, sync.OnceValues(func() (*Document, error) {
		d, err := read(release)
		if errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintf(os.Stderr, "Exchanges with Polarion %d will NOT be checked against its OpenAPI document: %v\n", release, err)
		}
		return d, err
	}))
	load, _ := once.(func() (*Document, error))
	return load()
}

// read only cuts the file into pieces. Loading all of it would take seconds, and a test uses few paths.
func read(release int) (*Document, error) {
	data, err := Shared(fmt.Sprintf("polarion-rest-v1-%d.openapi.json", release))
	if err != nil {
		return nil, err
	}
	var file pieces
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("reading the OpenAPI document of %d: %w", release, err)
	}
	d := &Document{file.Components.Schemas, map[string]func() (*openapi3.T, error){}}
	for template, item := range file.Paths {
		d.paths[template] = sync.OnceValues(func() (*openapi3.T, error) { return d.load(template, item) })
	}
	return d, nil
}

type pieces struct {
	Version    string                    `json:"openapi"`
	Paths      map[string]jsontext.Value `json:"paths"`
	Components struct {
		Schemas map[string]jsontext.Value `json:"schemas"`
	} `json:"components"`
}

var schemaRef = regexp.MustCompile(`"#/components/schemas/([^"]+)"`)

func (d *Document) load(template string, item jsontext.Value) (*openapi3.T, error) {
	part := pieces{Version: "3.0.1", Paths: map[string]jsontext.Value{template: item}}
	part.Components.Schemas = map[string]jsontext.Value{}
	for queue := []jsontext.Value{item}; len(queue) > 0; queue = queue[1:] {
		for _, match := range schemaRef.FindAllSubmatch(queue[0], -1) {
			if name := string(match[1]); part.Components.Schemas[name] == nil {
				part.Components.Schemas[name], queue = d.schemas[name], append(queue, d.schemas[name])
			}
		}
	}
	data, err := json.Marshal(part)
	if err != nil {
		return nil, err
	}
	loaded, err := openapi3.NewLoader().LoadFromData(data)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", template, err)
	}
	for name, schema := range loaded.Components.Schemas {
		if strings.Contains(name, "Request") {
			resourceType, _, _ := strings.Cut(strings.Replace(name, "Single", "List", 1), "List")
			forbidUnknownMembers(schema.Value, openEnded[resourceType])
		}
	}
	return loaded, nil
}

// openEnded names the objects of which the documents leave members out: custom
// fields, and all of a custom field's type but its kind.
var openEnded = map[string][]string{
	"workitems":    {"attributes", "relationships"},
	"documents":    {"attributes", "relationships"},
	"testruns":     {"attributes", "relationships"},
	"customfields": {"type"},
}

// forbidUnknownMembers tightens a request's schema, which as published would pass any misspelt name.
func forbidUnknownMembers(s *openapi3.Schema, except []string) {
	if len(s.Properties) > 0 {
		s.WithoutAdditionalProperties()
	}
	if s.Items != nil && s.Items.Ref == "" {
		forbidUnknownMembers(s.Items.Value, except)
	}
	for name, member := range s.Properties {
		if member.Ref != "" {
			continue
		}
		forbidUnknownMembers(member.Value, except)
		if slices.Contains(except, name) {
			member.Value.WithAnyAdditionalProperties()
		}
	}
}

// match finds the template for an escaped path, preferring the one with the fewest parameters.
func (d *Document) match(path string) (template string, params map[string]string) {
	segments := strings.Split(path, "/")
	for candidate := range d.paths {
		if found, ok := bind(strings.Split(candidate, "/"), segments); ok && (template == "" || len(found) < len(params)) {
			template, params = candidate, found
		}
	}
	return template, params
}

func bind(template, segments []string) (params map[string]string, ok bool) {
	if len(template) != len(segments) {
		return nil, false
	}
	params = map[string]string{}
	for i, want := range template {
		if strings.HasPrefix(want, "{") {
			params[strings.Trim(want, "{}")] = segments[i]
		} else if want != segments[i] {
			return nil, false
		}
	}
	return params, true
}
