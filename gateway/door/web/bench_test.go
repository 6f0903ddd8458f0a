package web_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"remit/gateway/door/web"
	st "remit/gateway/server/servertest"
)

// BenchmarkPage reads a page over TLS, directly and through proxy and gateway. The
// difference is the time added, with the ledger's sync and without a real DNS.
func BenchmarkPage(b *testing.B) {
	r := start(b, web.Options{})
	proxied, direct := r.browser, &http.Transport{DialContext: r.dial, TLSClientConfig: &tls.Config{RootCAs: r.roots}}
	for _, kibibytes := range []int{1, 32, 10 << 10} {
		page := []byte(strings.Repeat("a line of text.\n", kibibytes*64))
		r.serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
		read := func(b *testing.B) {
			r.Cost(b, func() {
				got := r.send(r.request("GET https://docs.example.test/guide/gr%C3%B6%C3%9Fe.html?lang=en", "Accept: text/html", "Accept-Language: en"))
				st.Same(b, "the size", len(got.body), len(page))
				r.saw()
			})
		}
		r.browser = proxied
		b.Run(fmt.Sprint(kibibytes, "KiB/proxied"), read)
		r.browser = direct
		b.Run(fmt.Sprint(kibibytes, "KiB/direct"), read)
	}
}
