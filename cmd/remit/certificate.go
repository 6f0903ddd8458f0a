package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// A certificate is the gateway's own, from two files that someone else renews.
type certificate struct {
	certFile, keyFile string
	inUse             atomic.Pointer[tls.Certificate]
	problem           string // the last one that was logged
}

// load puts the files' pair in use, and reports whether it is a new one.
func (c *certificate) load() (renewed bool, _ error) {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return false, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	old, now := c.inUse.Load(), time.Now()
	if old != nil && slices.EqualFunc(old.Certificate, pair.Certificate, slices.Equal) {
		return false, nil
	}
	if now.Before(pair.Leaf.NotBefore) || now.After(pair.Leaf.NotAfter) {
		return false, fmt.Errorf("the certificate in %s is valid only from %s to %s", c.certFile, stamp(pair.Leaf.NotBefore), stamp(pair.Leaf.NotAfter))
	}
	c.inUse.Store(&pair)
	return true, nil
}

// keep reads the files again and again until ctx ends. Unlike a watch, that also
// sees a link that was swapped, which is how certbot and Kubernetes renew.
func (c *certificate) keep(ctx context.Context, log *slog.Logger) {
	for tick := time.Tick(5 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			c.reload(log)
		}
	}
}

func (c *certificate) reload(log *slog.Logger) {
	renewed, err := c.load()
	if renewed {
		log.Info("the TLS certificate was renewed", "expires", c.expires())
	}
	if err == nil {
		c.problem = ""
	} else if err.Error() != c.problem {
		c.problem = err.Error()
		log.Error("the TLS files have changed and cannot be used, so the old certificate stays", "error", err, "expires", c.expires())
	}
}

func (c *certificate) leaf() *x509.Certificate { return c.inUse.Load().Leaf }

func (c *certificate) expires() time.Time { return c.leaf().NotAfter }

func (c *certificate) config() *tls.Config {
	return &tls.Config{
		NextProtos:     []string{"h2", "http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.inUse.Load(), nil },
	}
}

func (c *certificate) metric() prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "remit_certificate_expiry_timestamp_seconds", Help: "When the TLS certificate in use expires.",
	}, func() float64 { return float64(c.expires().Unix()) })
}
