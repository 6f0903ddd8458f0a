package web_test

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"
	"time"

	"remit/gateway/door/web"
	st "remit/gateway/server/servertest"
)

// BenchmarkPage reads a page of 32 KiB over TLS, directly and through proxy and
// gateway. The difference is the time added, with the ledger's sync and without a real DNS.
func BenchmarkPage(b *testing.B) {
	r := start(b, web.Options{})
	page := []byte(strings.Repeat("a line of text.\n", 2048))
	r.serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	read := func(b *testing.B) {
		for b.Loop() {
			got := r.send(r.request("GET https://docs.example.test/guide/install.html?lang=en", "Accept: text/html", "Accept-Language: en"))
			st.Same(b, "the size", len(got.body), len(page))
			r.saw()
			r.Advance(time.Second) // to stay within the rate
		}
	}
	b.Run("proxied", read)
	r.browser = &http.Transport{DialContext: r.dial, TLSClientConfig: &tls.Config{RootCAs: r.roots}}
	b.Run("direct", read)
}
