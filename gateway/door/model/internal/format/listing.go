package format

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// Listing returns the request for a provider's list of models, which takes its key and costs nothing.
func Listing(ctx context.Context, name, base, key string) (*http.Request, error) {
	for _, f := range []*Format{anthropic, openAIChat, openAIResponses, google} {
		if f.Name != name {
			continue
		}
		r := &Request{Endpoint: Endpoint{Format: f}, header: http.Header{}}
		if f == anthropic {
			r.header.Set("Anthropic-Version", "2023-06-01")
		}
		u, err := r.URL(base)
		if err != nil {
			return nil, err
		}
		u.Path = strings.TrimSuffix(u.Path, f.resource) + "/models"
		return (&http.Request{Method: http.MethodGet, URL: u, Header: r.Header(key)}).WithContext(ctx), nil
	}
	return nil, fmt.Errorf("there is no format %q", name)
}
