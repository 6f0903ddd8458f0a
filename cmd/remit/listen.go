package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// listenFlags say where and how a gateway takes connections.
type listenFlags struct {
	address, metricsAddress string
	certificate             certificate
	allowPlain              bool
}

func (l *listenFlags) add(f *pflag.FlagSet) {
	f.StringVar(&l.address, "listen", defaultListen, "the `address` to listen on")
	f.StringVar(&l.certificate.certFile, "tls-cert", "", "serve HTTPS with the PEM certificate chain in this `file`, which may be renewed at any time")
	f.StringVar(&l.certificate.keyFile, "tls-key", "", "the `file` with that certificate's key")
	f.BoolVar(&l.allowPlain, "allow-plain-http", false, "serve plain HTTP beyond loopback, as behind a TLS proxy on another host")
	f.StringVar(&l.metricsAddress, "metrics-listen", "", "serve /metrics and /healthz on this `address` too, in plain HTTP and to anyone")
}

func (l *listenFlags) secure() bool { return l.certificate.certFile != "" }

// listen takes the gateway's address.
func (l *listenFlags) listen() (net.Listener, error) {
	if l.secure() != (l.certificate.keyFile != "") {
		return nil, errors.New("--tls-cert and --tls-key go together")
	} else if !l.secure() {
		return bind("--listen", l.address, l.allowPlain, "tokens would cross the network unencrypted; give --tls-cert and --tls-key, or else")
	} else if _, err := l.certificate.load(); err != nil {
		return nil, err
	}
	listener, err := bind("--listen", l.address, true, "")
	if err != nil {
		return nil, err
	}
	return tls.NewListener(listener, l.certificate.config()), nil
}

// listenForMetrics takes the address for monitoring.
func (l *listenFlags) listenForMetrics() (net.Listener, error) {
	return bind("--metrics-listen", l.metricsAddress, l.allowPlain, "it has no TLS; to serve it there all the same, give")
}

// bind looks a name up once, so that the address which it checks is the one that it takes.
func bind(flag, address string, beyondLoopback bool, whyNot string) (net.Listener, error) {
	var listener net.Listener
	at, err := net.ResolveTCPAddr("tcp", address)
	if err == nil && !at.IP.IsLoopback() && !beyondLoopback {
		return nil, fmt.Errorf("%s %s is beyond loopback, and %s --allow-plain-http", flag, address, whyNot)
	} else if err == nil {
		listener, err = net.ListenTCP("tcp", at)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s takes a free address, as HOST:PORT", err, flag)
	}
	return listener, nil
}

// url returns an address of the listener that can be put in a link.
func (l *listenFlags) url(listening net.Addr) string {
	at := listening.(*net.TCPAddr) //nolint:errcheck // bind takes no other
	scheme, host := "http://", at.IP.String()
	if at.IP.IsUnspecified() {
		host, _ = os.Hostname()
	}
	if l.secure() {
		scheme = "https://"
		if leaf := l.certificate.leaf(); leaf.VerifyHostname(host) != nil && len(leaf.DNSNames) > 0 && !strings.HasPrefix(leaf.DNSNames[0], "*") {
			host = leaf.DNSNames[0]
		}
	}
	return scheme + net.JoinHostPort(cmp.Or(host, "localhost"), strconv.Itoa(at.Port))
}
