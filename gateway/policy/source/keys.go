package source

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"

	"github.com/golang-jwt/jwt/v5"
)

// A PublicKey verifies bundles.
type PublicKey struct{ key *ecdsa.PublicKey }

// A PrivateKey signs bundles.
type PrivateKey struct{ key *ecdsa.PrivateKey }

// GenerateKey makes a pair of ES256 keys, in forms that opa and openssl also read.
func GenerateKey() (privatePEM, publicPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
		pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}), nil
}

// ParsePublicKey reads an ES256 public key in PEM form.
func ParsePublicKey(pem []byte) (*PublicKey, error) {
	if bytes.Contains(pem, []byte("PRIVATE KEY-----")) {
		return nil, errors.New("this is a private key; verifying takes the public key, and the private one stays with whoever signs")
	}
	key, err := jwt.ParseECPublicKeyFromPEM(pem)
	if err != nil || key.Curve != elliptic.P256() {
		return nil, errors.New("this is not an ES256 (ECDSA P-256) public key in PEM form")
	}
	return &PublicKey{key}, nil
}

// ParsePrivateKey reads an ES256 private key in PEM form.
func ParsePrivateKey(pem []byte) (*PrivateKey, error) {
	key, err := jwt.ParseECPrivateKeyFromPEM(pem)
	switch {
	case err == nil && key.Curve == elliptic.P256():
		return &PrivateKey{key}, nil
	case bytes.Contains(pem, []byte("PUBLIC KEY-----")):
		return nil, errors.New("this is a public key; signing takes the private key")
	}
	return nil, errors.New("this is not an unencrypted ES256 (ECDSA P-256) private key in PEM form")
}
