package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"remit/gateway/input"
	"remit/gateway/tunnel"
)

// tunnel has the company's proxy connect to an address. The transport's own
// way through a proxy would give it the name, which it might look up otherwise.
func (n *network) tunnel(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	if _, known := input.DefaultPorts[proxy.Scheme]; !known {
		return nil, fmt.Errorf("the company's proxy speaks %s, which needs web_proxy_resolves in the policy", proxy.Scheme)
	}
	conn, err := tunnel.Open(ctx, n.dial, proxy, n.tls, address)
	if status, refused := errors.AsType[tunnel.RefusedError](err); refused && status != http.StatusProxyAuthRequired {
		err = fmt.Errorf("%w when asked for %s; one that takes only names needs web_proxy_resolves in the policy", err, address)
	}
	if err != nil {
		return nil, fmt.Errorf("the company's proxy: %w", err)
	}
	return conn, nil
}
