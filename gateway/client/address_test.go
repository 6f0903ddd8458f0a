package client_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"remit/gateway/client"
)

func TestAWrongAddressForAGatewayWithTLSSaysWhatToChange(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	for url, want := range map[string]string{
		strings.Replace(server.URL, "https:", "http:", 1):        "REMIT_URL must start with https://",
		strings.Replace(server.URL, "127.0.0.1", "localhost", 1): "REMIT_URL must have a name that is in its certificate",
	} {
		if _, err := client.New(url, "dummy").Connections(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %s", url, err, want)
		}
	}
}
