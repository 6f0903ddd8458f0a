package wire

import "time"

// Login is a command line's request to be signed in, which a person confirms in a browser.
type Login struct {
	Secret string `json:"secret"` // the bearer token with which to ask how it went
	Code   string `json:"code"`   // for the person to type
	URL    string `json:"url"`    // where
}

// SignInLinkPath is followed by a one-time link's text, in the console's address for it.
const SignInLinkPath = "/signin/link/"

// PasswordLink is a one-time link with which a person sets a password.
type PasswordLink struct {
	ID      string    `json:"id" doc:"Under which it is listed and revoked, as a token."`
	Person  string    `json:"person"`
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}
