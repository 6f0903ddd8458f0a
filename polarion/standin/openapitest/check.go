package openapitest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-json-experiment/json"
)

// An Exchange is a request and its answer, with both bodies read.
type Exchange struct {
	Request  *http.Request
	Sent     []byte
	Response *http.Response
	Received []byte
}

// Check says how an exchange departs from the document. It is stricter than the
// document in refusing a parameter or a member of a request that is not declared.
// It is laxer in allowing null where Polarion is known to: in a PATCH, and in an error.
func (d *Document) Check(e Exchange) error {
	_, path, _ := strings.Cut(e.Request.URL.EscapedPath(), "/polarion/rest/v1")
	template, params := d.match(path)
	if template == "" {
		return fmt.Errorf("the path %s is not declared", e.Request.URL.Path)
	}
	spec, err := d.paths[template]()
	if err != nil {
		return err
	}
	route := &routers.Route{Spec: spec, Path: template, PathItem: spec.Paths.Value(template), Method: e.Request.Method}
	if route.Operation = route.PathItem.GetOperation(route.Method); route.Operation == nil {
		return fmt.Errorf("%s %s is not declared", route.Method, template)
	}
	if err := errors.Join(checkParameters(route, params, e.Request), checkRequestBody(route.Operation, e)); err != nil {
		return fmt.Errorf("the request: %w", err)
	}
	if err := checkResponse(route, e); err != nil {
		return fmt.Errorf("the answer %d: %w", e.Response.StatusCode, err)
	}
	return nil
}

func checkParameters(route *routers.Route, params map[string]string, r *http.Request) error {
	for name := range r.URL.Query() {
		if !declares(route.Operation.Parameters, name) {
			return fmt.Errorf("the parameter %s is not declared", name)
		}
	}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: params, Route: route,
		Options: &openapi3filter.Options{ExcludeRequestBody: true, SkipSettingDefaults: true},
	})
}

// declares knows fields[workitems] as a member of the parameter fields.
func declares(declared openapi3.Parameters, name string) bool {
	if declared.GetByInAndName(openapi3.ParameterInQuery, name) != nil {
		return true
	}
	name, member, _ := strings.Cut(strings.TrimSuffix(name, "]"), "[")
	object := declared.GetByInAndName(openapi3.ParameterInQuery, name)
	return object != nil && object.Schema.Value.Properties[member] != nil
}

func checkRequestBody(op *openapi3.Operation, e Exchange) error {
	if op.RequestBody == nil {
		return checkBody(nil, e.Request.Header, e.Sent, false)
	}
	return checkBody(op.RequestBody.Value.Content, e.Request.Header, e.Sent, e.Request.Method == http.MethodPatch)
}

func checkResponse(route *routers.Route, e Exchange) error {
	status := e.Response.StatusCode
	if status >= http.StatusBadRequest { // declared for all at once, in 2512 under a key that is not legal
		return checkBody(openapi3.NewContentWithJSONSchemaRef(route.Spec.Components.Schemas["errors"]), e.Response.Header, e.Received, true)
	}
	declared := route.Operation.Responses.Status(status)
	if declared == nil {
		return errors.New("the status is not declared")
	}
	return checkBody(declared.Value.Content, e.Response.Header, e.Received, false)
}

func checkBody(declared openapi3.Content, header http.Header, body []byte, allowNull bool) error {
	if len(declared) == 0 && len(body) == 0 {
		return nil
	}
	mediaType, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	content := declared.Get(mediaType)
	if content == nil {
		return fmt.Errorf("a body of the type %q is not declared", mediaType)
	}
	var value any
	var err error
	switch mediaType {
	case "application/json":
		err = json.Unmarshal(body, &value)
	case "multipart/form-data":
		value, err = decodeForm(multipart.NewReader(bytes.NewReader(body), params["boundary"]))
	default:
		value = string(body)
	}
	if err != nil {
		return err
	}
	if allowNull {
		dropNulls(value)
	}
	return content.Schema.Value.VisitJSON(value, openapi3.EnableFormatValidation(), openapi3.SetSchemaErrorMessageCustomizer(briefly))
}

// briefly leaves out the schema, which runs to pages.
func briefly(e *openapi3.SchemaError) string {
	return fmt.Sprintf("at /%s: %s", strings.Join(e.JSONPointer(), "/"), e.Reason)
}

// decodeForm reads plain fields as JSON, which is how Polarion wants an upload's metadata.
func decodeForm(form *multipart.Reader) (map[string]any, error) {
	fields := map[string]any{}
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return fields, nil
		} else if err != nil {
			return nil, err
		}
		if part.FileName() != "" {
			files, _ := fields[part.FormName()].([]any)
			fields[part.FormName()] = append(files, part.FileName())
			continue
		}
		var value any
		if err := json.UnmarshalRead(part, &value); err != nil {
			return nil, err
		}
		fields[part.FormName()] = value
	}
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, member any) bool {
			dropNulls(member)
			return member == nil
		})
	case []any:
		for _, element := range value {
			dropNulls(element)
		}
	}
}
