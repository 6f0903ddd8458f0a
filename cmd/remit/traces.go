package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"remit/gateway/tracing"
)

// traceFlags say where traces go. The rest is left to OpenTelemetry's own variables.
type traceFlags struct {
	endpoint string
	ownIDs   bool
}

func (t *traceFlags) add(f *pflag.FlagSet) {
	f.StringVar(&t.endpoint, "otlp-endpoint", "", "send traces to the OTLP/HTTP collector at this base `URL` (default: OTEL_EXPORTER_OTLP_ENDPOINT, or none)")
	f.BoolVar(&t.ownIDs, "own-trace-ids", false, "only link to a client's trace, so that no id of its choosing reaches an upstream")
}

// otlpVariable returns the setting for traces, or else the one for all signals.
func otlpVariable(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// exporting returns the exporter's options, and whether traces are on.
func (t *traceFlags) exporting() (opts []otlptracehttp.Option, on bool, _ error) {
	endpoint := cmp.Or(t.endpoint, otlpVariable("ENDPOINT"))
	disabled := strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(os.Getenv("OTEL_TRACES_EXPORTER"), "none")
	u, err := url.Parse(endpoint)
	switch {
	case endpoint == "" || disabled:
		return nil, false, nil
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https": // the exporter would quietly use its default
		return nil, false, errors.New("the OTLP endpoint must be a URL, such as http://127.0.0.1:4318")
	case t.endpoint != "":
		return []otlptracehttp.Option{otlptracehttp.WithEndpointURL(strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/v1/traces") + "/v1/traces")}, true, nil
	case otlpVariable("PROTOCOL") == "grpc":
		return nil, false, errors.New("traces go over HTTP, not gRPC: give --otlp-endpoint the collector's HTTP address, whose port is usually 4318")
	default:
		return nil, true, nil
	}
}

// trace returns next as it is if traces are off. Stop sends the spans that are left.
func (t *traceFlags) trace(ctx context.Context, next http.Handler, log *slog.Logger) (_ http.Handler, stop func(), _ error) {
	opts, on, err := t.exporting()
	if !on {
		return next, func() {}, err
	}
	warn := func(err error) { log.Warn("tracing", "error", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	otel.SetLogger(funcr.New(func(_, text string) { warn(errors.New(text)) }, funcr.Options{
		RenderArgsHook: func([]any) []any { return nil }, // they quote a malformed header, which may hold a key
	}))
	exporter, err := otlptracehttp.New(ctx, opts...)
	if err != nil {
		return nil, nil, fmt.Errorf("setting up traces: %w", err)
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "remit"), attribute.String("service.version", version())), resource.WithFromEnv())
	if err != nil {
		warn(err) // the attributes that it could read are there
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return tracing.Handler(next, tracing.Options{Provider: provider, OwnIDs: t.ownIDs}), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			warn(err)
		}
	}, nil
}
