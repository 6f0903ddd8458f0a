package wire

import "net/http"

// WebPath is where a runner posts a [WebRequest], with its run's token.
//
// The answer to one that reached the site has the status 200: a line of JSON,
// the [WebAnswer], and then the site's body. Any other answer is the gateway's
// own, in plain text. So neither side takes the site's headers for the other's,
// and an ingress in between has nothing to rewrite.
const WebPath = "/web"

// MaxWebRequest is the most that the JSON of a [WebRequest] can take up.
const MaxWebRequest = 32 << 10

// WebRequest is a request that a sandbox made to a website.
type WebRequest struct {
	Method string      `json:"method"`
	URL    string      `json:"url"`
	Header http.Header `json:"header"`
	Body   bool        `json:"body"` // whether it had one; none is ever passed on
}

// WebAnswer is what a site sent before its body.
type WebAnswer struct {
	Status int         `json:"status"`
	Header http.Header `json:"header"`
}
