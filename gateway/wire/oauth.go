package wire

import "time"

// OAuth is how a connection stands with its authorisation server. It holds no token.
type OAuth struct {
	Grant   string     `json:"grant"`
	State   OAuthState `json:"state" enum:"unauthorised,authorised,lapsed"`
	Issuer  string     `json:"issuer,omitzero" doc:"The authorisation server."`
	By      string     `json:"by,omitzero" doc:"The person who authorised it."`
	At      time.Time  `json:"at,omitzero" doc:"When they did."`
	Scopes  []string   `json:"scopes,omitempty" doc:"As they were granted."`
	Expires time.Time  `json:"expires,omitzero" doc:"When the access token ends, if that is known."`
	Renews  bool       `json:"renews" doc:"Whether the gateway can get the next token by itself."`
	Problem string     `json:"problem,omitzero" doc:"Why there is no token, or the last attempt to renew it failed, with the remedy."`
	Page    string     `json:"page" doc:"Where in the console a person authorises it."`
}

// OAuthState says whether a connection has been given access.
type OAuthState string

// The states. A lapsed authorisation must be given again.
const (
	Unauthorised OAuthState = "unauthorised"
	Authorised   OAuthState = "authorised"
	Lapsed       OAuthState = "lapsed"
)

// EndsSoon reports whether a person must authorise the connection again before long.
func (o *OAuth) EndsSoon(now time.Time) bool {
	return o.State == Authorised && !o.Renews && !o.Expires.IsZero() && o.Expires.Sub(now) < ExpiryWarning
}
