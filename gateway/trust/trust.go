// Package trust lets a client accept a private certificate authority, for the
// one system that the team file gives it for.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"sync"
)

// TLS returns settings that trust the PEM certificates in ca beside the
// system's. Without any it returns nil, which means the defaults.
func TLS(ca string) *tls.Config {
	if ca == "" {
		return nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool() // a host without certificates can still reach its private systems
	}
	roots.AppendCertsFromPEM([]byte(ca)) // the roster has checked them
	return &tls.Config{RootCAs: roots}
}

// Transports keeps a copy of Base for each authority, so that a connection
// that one of them vouched for never serves a system that does not trust it.
type Transports struct {
	Base *http.Transport
	byCA sync.Map
}

// For returns the transport that also trusts ca, which may be empty.
func (t *Transports) For(ca string) *http.Transport {
	if ca == "" {
		return t.Base
	}
	known, ok := t.byCA.Load(ca)
	if !ok {
		transport := t.Base.Clone()
		transport.TLSClientConfig = TLS(ca)
		known, _ = t.byCA.LoadOrStore(ca, transport)
	}
	return known.(*http.Transport) //nolint:errcheck // the map holds nothing else
}

// Advice ends the message of an error that a private authority would cure, and is otherwise empty.
// It reads the text, since libraries often keep no more of an error.
func Advice(err error) string {
	if strings.Contains(err.Error(), x509.UnknownAuthorityError{}.Error()) {
		return "; if it has a private CA, give that as ca"
	}
	return ""
}
