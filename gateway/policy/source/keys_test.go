package source

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"testing"
)

func TestWrongKeysAreExplained(t *testing.T) {
	keys := newKeys(t)
	p384, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	ok(t, err)
	private, err := x509.MarshalECPrivateKey(p384)
	ok(t, err)
	public, err := x509.MarshalPKIXPublicKey(p384.Public())
	ok(t, err)

	for text, cause := range map[string]string{
		string(keys.privatePEM): "this is a private key",
		"text":                  "not an ES256",
		string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})): "not an ES256",
	} {
		_, err := ParsePublicKey([]byte(text))
		wantError(t, err, cause)
	}
	for text, cause := range map[string]string{
		string(keys.publicPEM): "this is a public key",
		"text":                 "not an unencrypted ES256",
		string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})): "not an unencrypted ES256",
	} {
		_, err := ParsePrivateKey([]byte(text))
		wantError(t, err, cause)
	}
}
