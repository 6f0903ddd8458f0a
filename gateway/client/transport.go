package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// roots is nil for the system's own. Like the proxy, it is a setting of the whole process.
var roots atomic.Pointer[x509.CertPool]

// Trust makes these PEM certificates the only authorities for a gateway's own.
// It holds for the transports that are made afterwards, so call it first.
func Trust(authorities []byte) error {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(authorities) {
		return errors.New("it holds no PEM certificate")
	}
	roots.Store(pool)
	return nil
}

// NewTransport returns a transport for requests to a gateway, through whichever door.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute,
		TLSClientConfig: &tls.Config{RootCAs: roots.Load()}, TLSHandshakeTimeout: 10 * time.Second,
		// With HTTP/2 all requests share a connection, so one that has silently died must be noticed.
		ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

// A runner makes a client for each of hundreds of runs, and they share its connections.
var transport = sync.OnceValue(NewTransport)

// CloseIdleConnections closes those that clients share. A server that shuts down waits for one that was never used.
func CloseIdleConnections() { transport().CloseIdleConnections() }
