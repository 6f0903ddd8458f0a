package wire

// Login is a command line's request to be signed in, which a person confirms in a browser.
type Login struct {
	Secret string `json:"secret"` // the bearer token with which to ask how it went
	Code   string `json:"code"`   // for the person to type
	URL    string `json:"url"`    // where
}
