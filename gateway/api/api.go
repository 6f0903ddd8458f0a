// Package api serves the operations as JSON under /api, with an OpenAPI
// document at /api/openapi.json. It authenticates and translates; who may do
// what is decided further down.
package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/strictjson"
)

// Options configures the API.
type Options struct {
	Version   string
	PublicURL string
	Closing   context.Context // ends the streams that would otherwise never end
}

type api struct {
	huma.API
	ops  *ops.Ops
	opts Options
}

// Register adds the API's routes to mux.
func Register(mux *http.ServeMux, o *ops.Ops, opts Options) {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[roster.USD](), reflect.TypeFor[float64]())
	schemas.RegisterTypeAlias(reflect.TypeFor[jsontext.Value](), reflect.TypeFor[map[string]any]())
	format := huma.Format{Marshal: marshal, Unmarshal: unmarshal}
	a := &api{ops: o, opts: opts, API: humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI:  "3.1.0",
			Info:     &huma.Info{Title: "Remit", Version: cmp.Or(opts.Version, "unknown")},
			Security: []map[string][]string{{"token": {}}},
			Components: &huma.Components{
				Schemas:         schemas,
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
		OpenAPIPath:   "/api/openapi",
		Formats:       map[string]huma.Format{"application/json": format, "json": format},
		DefaultFormat: "application/json",
	})}
	a.UseMiddleware(a.authenticate, a.checkQuery, a.takeTurns)
	a.rosterRoutes()
	a.credentialRoutes()
	a.heldRoutes()
	a.taskRoutes()
	a.sandboxRoutes()
	a.ledgerRoutes()
	a.backupRoutes()
	a.policyRoutes()
	a.polarionRoutes()
	a.doctorRoutes()
}

// schemaName keeps the team file's types apart from the API's of the same name.
func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if strings.HasSuffix(t.PkgPath(), "/roster") {
		return "Team" + t.Name()
	}
	return huma.DefaultSchemaNamer(t, hint)
}

// A tool's result is kept as it came, which need not be strict JSON.
var asItCame = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

func marshal(w io.Writer, v any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, asItCame), v, json.Deterministic(true))
}

func unmarshal(data []byte, v any) error {
	err := strictjson.Read(data, func(r *strictjson.Reader) error {
		_, err := r.Value()
		return err
	})
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v, json.RejectUnknownMembers(true))
}

// A visitor is the person behind a request.
type visitor struct {
	ops.Session
	stillValid func() error // whether the token is
}

type visitorKey struct{}

func (a *api) authenticate(ctx huma.Context, next func(huma.Context)) {
	ctx.SetHeader("Cache-Control", "no-store")
	ctx.SetHeader("X-Content-Type-Options", "nosniff")
	authorization := ctx.Header("Authorization")
	switch token, err := a.ops.Gateway.Authenticate(authorization); {
	case err != nil:
		ctx.SetHeader("WWW-Authenticate", `Bearer realm="remit"`)
		_ = huma.WriteErr(a, ctx, http.StatusUnauthorized, err.Error())
	case token.Person == "":
		_ = huma.WriteErr(a, ctx, http.StatusForbidden, "this is an agent's token or a runner's, and the API takes a person's")
	default:
		next(huma.WithValue(ctx, visitorKey{}, visitor{a.ops.As(gateway.CallerOf(token)), func() error {
			_, err := a.ops.Gateway.Authenticate(authorization)
			return err
		}}))
	}
}

// checkQuery refuses what huma would quietly settle: dry_run= must not apply a file.
func (a *api) checkQuery(ctx huma.Context, next func(huma.Context)) {
	query, err := url.ParseQuery(ctx.URL().RawQuery)
	for name, values := range query {
		if len(values) > 1 || values[0] == "" {
			err = fmt.Errorf("give %.64q once, with a value", name)
		}
	}
	if err != nil {
		_ = huma.WriteErr(a, ctx, http.StatusUnprocessableEntity, "the query is malformed", err)
		return
	}
	next(ctx)
}

func visitorOf(ctx context.Context) visitor {
	return ctx.Value(visitorKey{}).(visitor) //nolint:errcheck // authenticate has put it there
}

// The shapes that many requests have.
type (
	nothing struct{}
	byID    struct {
		ID string `path:"id" maxLength:"128"`
	}
	inProject struct {
		Project string `query:"project" maxLength:"128"`
	}
	with[T any] struct {
		Body T
	}
	byIDWith[T any] struct {
		ID   string `path:"id" maxLength:"128"`
		Body T
	}
)

// route serves one operation. The pattern is a method and a path below /api.
func route[In, Out any](a *api, id, pattern, summary string, handle func(context.Context, ops.Session, *In) (Out, error)) {
	huma.Register(a, operation(id, pattern, summary), func(ctx context.Context, in *In) (*with[Out], error) {
		out, err := handle(ctx, visitorOf(ctx).Session, in)
		if err != nil {
			return nil, a.problemOf(err)
		}
		return &with[Out]{out}, nil
	})
}

// list serves an operation that takes nothing.
func list[Out any](a *api, id, pattern, summary string, op func(ops.Session, context.Context) (Out, error)) {
	route(a, id, pattern, summary, func(ctx context.Context, s ops.Session, _ *nothing) (Out, error) { return op(s, ctx) })
}

// on serves an operation that takes an id.
func on[Out any](a *api, id, pattern, summary string, op func(ops.Session, context.Context, string) (Out, error)) {
	route(a, id, pattern, summary, func(ctx context.Context, s ops.Session, in *byID) (Out, error) { return op(s, ctx, in.ID) })
}

// post serves an operation that takes a body.
func post[In, Out any](a *api, id, pattern, summary string, op func(ops.Session, context.Context, In) (Out, error)) {
	route(a, id, pattern, summary, func(ctx context.Context, s ops.Session, in *with[In]) (Out, error) { return op(s, ctx, in.Body) })
}

// postOn serves an operation that takes an id and a body.
func postOn[In, Out any](a *api, id, pattern, summary string, op func(ops.Session, context.Context, string, In) (Out, error)) {
	route(a, id, pattern, summary, func(ctx context.Context, s ops.Session, in *byIDWith[In]) (Out, error) {
		return op(s, ctx, in.ID, in.Body)
	})
}

func operation(id, pattern, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	op := huma.Operation{
		OperationID: id, Method: method, Path: "/api" + path, Summary: summary, BodyReadTimeout: time.Minute,
		MaxBodyBytes:                 1 << 20, // even a refused request is recorded with its details
		RejectUnknownQueryParameters: true,    // a misspelt dry_run must not apply a file
	}
	if id == "apply" {
		op.MaxBodyBytes = roster.MaxFileSize + 1
	}
	return op
}
