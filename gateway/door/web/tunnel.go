package web

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"remit/gateway/input"
)

// tunnel has the company's proxy connect to an address. The transport's own
// way through a proxy would give it the name, which it might look up otherwise.
func (n *network) tunnel(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	standard, known := input.DefaultPorts[proxy.Scheme]
	if !known {
		return nil, fmt.Errorf("the company's proxy speaks %s, which needs web_proxy_resolves in the policy", proxy.Scheme)
	}
	raw, err := n.dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), standard)))
	if err != nil {
		return nil, fmt.Errorf("the company's proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	conn := raw
	if proxy.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{RootCAs: n.tls.RootCAs, ServerName: proxy.Hostname()})
	}
	if err := askForTunnel(conn, proxy.User, address); err != nil {
		raw.Close()
		return nil, fmt.Errorf("the company's proxy: %w", err)
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, login *url.Userinfo, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if login != nil {
		req.Header.Set("Proxy-Authorization", input.BasicLogin(login))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// Nothing is lost in the buffer: a site says nothing until it is spoken to.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxAnswerHead)), req) //nolint:bodyclose // its body is the tunnel
	switch {
	case err != nil:
		return err
	case resp.StatusCode == http.StatusProxyAuthRequired:
		return errors.New("it wants a login; tell an administrator")
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("it answered %d when asked for %s; one that takes only names needs web_proxy_resolves in the policy", resp.StatusCode, address)
	}
	return nil
}
