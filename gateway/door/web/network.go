package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/http/httpproxy"
)

const (
	lookupTimeout  = 10 * time.Second
	connectTimeout = 30 * time.Second
	maxAddresses   = 16  // of one name
	maxRoutes      = 256 // that keep connections open
	maxAnswerHead  = 256 << 10
)

// A route is where a request goes.
type route struct {
	addresses []netip.Addr
	port      uint16
	proxy     *url.URL // nil if there is none
}

// byName reports whether the proxy is to look the site up.
func (r route) byName() bool { return r.proxy != nil && len(r.addresses) == 0 }

// network is the way out. Each route has a transport of its own that can dial
// nothing else, so a connection is used again only by a request that was
// judged with the same addresses.
type network struct {
	lookUp     func(context.Context, string) ([]netip.Addr, error)
	dial       func(context.Context, string, string) (net.Conn, error)
	proxyFor   func(*url.URL) (*url.URL, error)
	tls        *tls.Config
	transports *lru.Cache[string, *http.Transport] // by route
}

func newNetwork(opts Options) *network {
	n := &network{lookUp: opts.Resolve, dial: opts.Dial, proxyFor: opts.Proxy, tls: &tls.Config{RootCAs: opts.Roots}}
	if n.lookUp == nil {
		n.lookUp = systemLookUp
	}
	if n.dial == nil {
		n.dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
	}
	if n.proxyFor == nil {
		n.proxyFor = httpproxy.FromEnvironment().ProxyFunc()
	}
	n.transports, _ = lru.NewWithEvict(maxRoutes, func(_ string, t *http.Transport) { t.CloseIdleConnections() })
	return n
}

func systemLookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	if strings.Contains(host, ".") {
		host += "." // so that no search domain makes another name of it
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// resolve returns a name's addresses in a fixed order, IPv4 first.
func (n *network) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	found, err := n.lookUp(ctx, host)
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return nil, errors.New(dns.Err) // the rest names the company's DNS server
	} else if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, errors.New("it has no address")
	}
	addresses := make([]netip.Addr, min(len(found), maxAddresses))
	for i := range addresses {
		addresses[i] = found[i].Unmap().WithZone("")
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses), nil
}

func (n *network) transport(r route) *http.Transport {
	key := fmt.Sprint(r.addresses, r.port, r.proxy)
	if t, ok := n.transports.Get(key); ok {
		return t
	}
	t := &http.Transport{
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return n.connect(ctx, r) },
		TLSClientConfig: n.tls.Clone(), TLSHandshakeTimeout: connectTimeout, ForceAttemptHTTP2: true,
		DisableCompression: true, MaxResponseHeaderBytes: maxAnswerHead,
		MaxIdleConns: 32, MaxIdleConnsPerHost: 32, IdleConnTimeout: 30 * time.Second,
	}
	if r.byName() {
		t.Proxy, t.DialContext = http.ProxyURL(r.proxy), n.dial
	}
	if earlier, ok, _ := n.transports.PeekOrAdd(key, t); ok {
		return earlier
	}
	return t
}

// connect tries a route's addresses in turn. Each gets a share of the time that is left.
func (n *network) connect(ctx context.Context, r route) (conn net.Conn, err error) {
	const leastShare = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	first := errors.New("it has no address")
	for i, addr := range r.addresses {
		attempt, cancel := context.WithTimeout(ctx, max(leastShare, time.Until(deadline)/time.Duration(len(r.addresses)-i)))
		if address := netip.AddrPortFrom(addr, r.port).String(); r.proxy == nil {
			conn, err = n.dial(attempt, "tcp", address)
		} else {
			conn, err = n.tunnel(attempt, r.proxy, address)
		}
		if cancel(); err == nil {
			return conn, nil
		} else if i == 0 {
			first = err
		}
	}
	return nil, first
}
