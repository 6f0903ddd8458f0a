package mcpwire

import (
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// BearerChallenge returns the parameters with which a response asks for a bearer token, if it does.
func BearerChallenge(header http.Header) (params map[string]string, found bool) {
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // a malformed one is none
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return c.Params, true
		}
	}
	return nil, false
}
