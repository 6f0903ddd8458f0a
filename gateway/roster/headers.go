package roster

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var (
	// ownHeader matches what belongs to one hop, to a message's framing, to MCP or to tracing.
	ownHeader = regexp.MustCompile(`(?i)^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|` +
		`content-.*|accept|accept-encoding|mcp-.*|last-event-id|traceparent|tracestate)$`)

	credentialHeader = regexp.MustCompile(`(?i)(authori[sz]ation|cookie|token|secret|password|credential|api[-_]?key|[-_]key|auth|jwt)s?$`)
)

// checkHeaders sees that each header has one source, whatever the case of its letters.
func (c Connection) checkHeaders(at place) {
	sources := map[string]string{}
	add := func(at place, name, source string) {
		if other, taken := sources[strings.ToLower(name)]; taken {
			at.errorf("the header %s is also set by %s", quote(name), other)
		}
		sources[strings.ToLower(name)] = source
	}
	if c.OAuth != nil {
		add(at, "Authorization", "oauth")
	} else if c.Secret != "" && c.SecretHeader == "" {
		add(at, "Authorization", "secret")
	}
	if c.SecretHeader != "" {
		add(at.in("secret_header"), c.SecretHeader, "secret_header")
	}
	for _, name := range sortedKeys(c.HeaderSecrets) {
		at := at.in("header_secrets").in(name)
		at.must(name, validCustomHeader)
		at.must(c.HeaderSecrets[name], validSecretName)
		add(at, name, "header_secrets")
	}
	for _, name := range sortedKeys(c.Headers) {
		at := at.in("headers").in(name)
		at.must(name, validPlainHeader)
		at.must(c.Headers[name], CheckHeaderValue)
		add(at, name, "headers")
	}
}

func validCustomHeader(name string) error {
	if ownHeader.MatchString(name) {
		return fmt.Errorf("the header %s is the gateway's to set", quote(name))
	}
	return validHeader(name)
}

func validPlainHeader(name string) error {
	if err := validCustomHeader(name); err != nil || !credentialHeader.MatchString(name) {
		return err
	}
	return fmt.Errorf("%s looks like a credential, which whoever reads the roster would see; name a secret for it in header_secrets", quote(name))
}

// validSecretName does not repeat what may be the secret itself.
func validSecretName(name string) error {
	if validID(name) != nil {
		return errors.New("expected the name of a secret, not its value")
	}
	return nil
}

// CheckHeaderValue reports whether a header can carry value. It does not repeat it.
func CheckHeaderValue(value string) error {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return errors.New("a header cannot hold a line break or another control character")
	}
	return notEmpty(value)
}
