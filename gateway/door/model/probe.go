package model

import (
	"context"

	"remit/gateway/door/model/internal/format"
	"remit/gateway/roster"
	"remit/gateway/trust"
)

// Probe asks a provider for its list of models, the way that a call would reach it, and returns the HTTP status.
func Probe(ctx context.Context, p roster.Provider, key string) (status int, _ error) {
	request, err := format.Listing(ctx, p.Format, p.URL, key)
	if err != nil {
		return 0, err
	}
	transport := newTransport()
	transport.TLSClientConfig, transport.DisableKeepAlives = trust.TLS(p.CA), true
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}
