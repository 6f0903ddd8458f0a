package standin

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const tokenLifetime = 90 * 24 * time.Hour

// Token returns a new personal access token for a user, valid for 90 days.
// REST cannot make tokens, so this also serves the users that it creates.
func (s *Server) Token(user string) string {
	now := s.opts.Now()
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		ID:        rand.Text(),
		Subject:   user,
		IssuedAt:  jwt.NewNumericDate(now),
		ExpiresAt: jwt.NewNumericDate(now.Add(tokenLifetime)),
	}).SignedString([]byte(s.state.Secret))
	if err != nil {
		panic(err) // HMAC fails only for a key of the wrong type
	}
	return token
}

// bearer returns the user whose valid token r carries, or "".
func (s *Server) bearer(r *http.Request) string {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return ""
	}
	var claims jwt.RegisteredClaims
	key := func(*jwt.Token) (any, error) { return []byte(s.state.Secret), nil }
	_, err := jwt.ParseWithClaims(token, &claims, key, jwt.WithValidMethods([]string{"HS256"}), jwt.WithTimeFunc(s.opts.Now))
	if err != nil {
		return ""
	}
	return claims.Subject
}
