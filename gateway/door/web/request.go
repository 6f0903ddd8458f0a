package web

import (
	"net/http"
	"net/url"

	"remit/gateway/input"
	"remit/gateway/wire"
)

// Package input reads requests, so that a policy's test cases have the very facts that the door gives.
var (
	basic        = input.BasicLogin
	defaultPorts = input.DefaultPorts
	dropHopByHop = input.DropHopByHop
)

// A request is what a sandbox asked for, in the one form that is judged and sent.
type request struct {
	target
	method   string
	header   http.Header
	describe func(issued func(cookie string) bool) *input.Web
}

// A target is a URL in its normal form, without a user or a fragment.
type target struct {
	url  *url.URL
	host string
	port uint16
}

func parse(envelope wire.WebRequest) (*request, error) {
	r, err := input.ParseWebRequest(envelope)
	if err != nil {
		return nil, err
	}
	return &request{target{r.URL, r.Host, r.Port}, r.Method, r.Header, r.Describe}, nil
}

func targetOf(u *url.URL) (target, error) {
	t, err := input.WebTargetOf(u)
	return target{t.URL, t.Host, t.Port}, err
}
