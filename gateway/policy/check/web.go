package check

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/input"
	"remit/gateway/wire"
)

// webCall is a request to a website as a case writes it, which may be its URL alone.
type webCall webKeys

type webKeys struct {
	URL       string            `json:"url"`
	Method    string            `json:"method"`
	Headers   map[string]string `json:"headers"`
	Body      bool              `json:"body"`
	Given     bool              `json:"given"`
	Lookup    input.Lookup      `json:"lookup"`
	Addresses []string          `json:"addresses"`
	Recent    int               `json:"recent"`
}

func (w *webCall) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return textOrKeys(dec, &w.URL, (*webKeys)(w))
}

// onTheWeb gives a request to a website its facts. No name is looked up.
func (c *call) onTheWeb(f *input.Facts, at spot) {
	if !isOnly(input.KindWeb, c.Web != nil, f, at) {
		return
	}
	if f.Connection != "" {
		at.in("connection").report("a web call takes no connection")
	}
	w := cmp.Or(c.Web, &webCall{})
	request := wire.WebRequest{Method: cmp.Or(w.Method, http.MethodGet), URL: w.URL, Header: http.Header{}, Body: w.Body}
	for name, value := range w.Headers {
		request.Header[name] = []string{value}
	}
	var err error
	if f.Web, err = input.ExampleWeb(request); err != nil {
		at.in("web", "url").report("the request cannot be read: %v", err)
		return
	}
	f.Web.Given, f.Web.Recent = w.Given, cmp.Or(w.Recent, f.Recent)
	w.locate(f.Web, at.in("web"))
}

// locate puts what the case says of the host's addresses in place of the usual ones.
func (w *webCall) locate(f *input.Web, at spot) {
	f.Lookup = cmp.Or(w.Lookup, f.Lookup)
	requireAmong(inputSchema().Properties["web"], "lookup", string(f.Lookup), at)
	switch {
	case slices.Contains(f.Addresses, f.Host) && (w.Addresses != nil || f.Lookup != input.LookupDone):
		at.report("the URL has an address, so there is nothing to look up")
	case w.Addresses != nil && (len(w.Addresses) == 0 || f.Lookup != input.LookupDone):
		at.in("addresses").report("a host has addresses if its lookup is done, and otherwise none")
	case w.Addresses != nil || f.Lookup != input.LookupDone:
		f.Addresses = nil
	}
	for i, text := range w.Addresses {
		address, err := netip.ParseAddr(text)
		if err != nil {
			at.in("addresses", strconv.Itoa(i)).report("%q is not an IP address", text)
		}
		f.Addresses = append(f.Addresses, address.Unmap().String())
	}
}
