package main

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"remit/gateway/client"
	"remit/gateway/roster"
)

// An address says where a gateway is, and on what terms a token may be sent there.
type address struct {
	url, caFile string
	allowPlain  bool
}

func addressFromEnv() address {
	allowPlain, _ := strconv.ParseBool(strings.TrimSpace(os.Getenv("REMIT_ALLOW_PLAIN_HTTP"))) // anything else is no
	return address{os.Getenv("REMIT_URL"), strings.TrimSpace(os.Getenv("REMIT_CA_FILE")), allowPlain}
}

// use returns the gateway's URL, and has this process trust its authority.
func (a address) use() (string, error) {
	text := strings.TrimRight(cmp.Or(strings.TrimSpace(a.url), defaultURL), "/")
	u, err := url.Parse(text)
	switch {
	case err != nil || !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://"):
		return "", fmt.Errorf("REMIT_URL is %q, and must start with http:// or https://", text)
	case u.Scheme == "http" && !roster.IsLoopback(u.Hostname()) && !a.allowPlain:
		return "", fmt.Errorf("a token sent to %s would cross the network unencrypted; use https://, or set REMIT_ALLOW_PLAIN_HTTP=true", u.Redacted())
	case a.caFile == "":
		return text, nil
	}
	authorities, err := os.ReadFile(a.caFile)
	if err == nil {
		err = client.Trust(authorities)
	}
	if err != nil {
		return "", fmt.Errorf("REMIT_CA_FILE: %w", err)
	}
	return text, nil
}
