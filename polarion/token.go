package polarion

import (
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Token is what a personal access token says about itself. Either field may be zero.
type Token struct {
	User    string
	Expires time.Time
}

// Token reads the client's token without checking it. A user who has only project roles cannot ask Polarion who they are.
func (c *Client) Token() (t Token) {
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(c.token, &claims); err != nil {
		return t
	}
	if t.User = claims.Subject; claims.ExpiresAt != nil {
		t.Expires = claims.ExpiresAt.Time
	}
	return t
}
