package oauthtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
	"time"
)

// CA returns, in PEM, the private authority that vouches for the servers of [StartTLS].
func CA() string { return authority().pem }

type certificates struct {
	pem  string
	leaf tls.Certificate
}

var authority = sync.OnceValue(func() certificates {
	rootKey, leafKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	end := time.Now().AddDate(0, 0, 1)
	root := &x509.Certificate{Subject: pkix.Name{CommonName: "Test authority"}, NotAfter: end, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	rootDER := must(x509.CreateCertificate(rand.Reader, root, root, rootKey.Public(), rootKey))
	leaf := &x509.Certificate{NotAfter: end, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	leafDER := must(x509.CreateCertificate(rand.Reader, leaf, must(x509.ParseCertificate(rootDER)), leafKey.Public(), rootKey))
	return certificates{
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: rootDER})),
		tls.Certificate{Certificate: [][]byte{leafDER}, PrivateKey: leafKey},
	}
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// StartTLS serves a handler on loopback, under [CA], until the test ends. It returns the address.
func StartTLS(t testing.TB, handler http.Handler) string {
	web := httptest.NewUnstartedServer(handler)
	web.TLS = &tls.Config{Certificates: []tls.Certificate{authority().leaf}}
	web.Config.ErrorLog = log.New(io.Discard, "", 0) // clients that do not trust it are part of the tests
	web.StartTLS()
	t.Cleanup(func() {
		_ = web.Listener.Close() // first, or a client would open its stream again
		web.CloseClientConnections()
		web.Close()
	})
	return web.URL
}

// InFront returns an address under [CA] for a plain server's.
func InFront(t testing.TB, address string) string {
	return StartTLS(t, httputil.NewSingleHostReverseProxy(must(url.Parse(address))))
}
