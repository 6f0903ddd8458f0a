package webproxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"remit/sandbox"
)

const (
	leafLife  = 24 * time.Hour
	maxLeaves = 1024
	clockSkew = time.Hour
)

// Authority signs certificates for the sites that sandboxes ask for. Its key
// is never stored and only sandboxes trust it, so it ends with the process.
type Authority struct {
	root         *x509.Certificate
	key, leafKey *ecdsa.PrivateKey
	leaves       *lru.Cache[string, *tls.Certificate] // by host
}

// NewAuthority returns an authority with a new key. One serves all of a runner's sandboxes.
func NewAuthority() (a *Authority, err error) {
	a = new(Authority)
	if a.leaves, err = lru.New[string, *tls.Certificate](maxLeaves); err != nil {
		return nil, err
	}
	if a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	if a.leafKey, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	a.root = &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Remit sandbox proxy"},
		NotBefore: time.Now().Add(-clockSkew), NotAfter: time.Now().AddDate(10, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	a.root, err = a.sign(a.root, a.key)
	return a, err
}

func (a *Authority) sign(template *x509.Certificate, subject *ecdsa.PrivateKey) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, a.root, subject.Public(), a.key)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	return x509.ParseCertificate(der)
}

// certificate returns one for a host in its normal form, with half its life or more ahead of it.
func (a *Authority) certificate(host string, now time.Time) (*tls.Certificate, error) {
	if c, ok := a.leaves.Get(host); ok && now.After(c.Leaf.NotBefore) && now.Add(leafLife/2).Before(c.Leaf.NotAfter) {
		return c, nil
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"Remit"}},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(leafLife),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	leaf, err := a.sign(template, a.leafKey)
	if err != nil {
		return nil, err
	}
	c := &tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: a.leafKey, Leaf: leaf}
	a.leaves.Add(host, c)
	return c, nil
}

// Where a sandbox finds the files of [Authority.Settings].
const (
	rootFile = "/run/remit-web/ca.pem"
	aptFile  = "/run/remit-web/apt.conf"
)

// Settings returns what to add to the Env and Files of a [sandbox.Command], so
// that its programs use the proxy and trust the authority. Loopback is left
// alone: the gateway's own paths and the agent's servers are there.
func (a *Authority) Settings() (env []string, files map[string][]byte) {
	const proxy, loopback = "http://" + sandbox.Gateway, "localhost,127.0.0.1,::1,0.0.0.0"
	env = []string{
		"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy, "NO_PROXY=" + loopback,
		"http_proxy=" + proxy, "https_proxy=" + proxy, "no_proxy=" + loopback,
		"NODE_USE_ENV_PROXY=1",
		"npm_config_audit=false", // an audit is a POST, which every install would have refused
		"APT_CONFIG=" + aptFile,
	}
	for _, name := range []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO",
	} {
		env = append(env, name+"="+rootFile)
	}
	return env, map[string][]byte{
		rootFile: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Raw}),
		aptFile:  fmt.Appendf(nil, "Acquire::https::CAInfo %q;\n", rootFile),
	}
}
