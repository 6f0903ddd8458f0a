package input

import "remit/gateway/roster"

// Web describes a request to a website, as it would be sent.
type Web struct {
	Method  string `json:"method" doc:"The HTTP method."`
	URL     string `json:"url" doc:"The whole URL, as it would be sent. A user and password have been moved to the authorization header."`
	Scheme  string `json:"scheme" enum:"http,https" doc:"Its scheme."`
	Host    string `json:"host" doc:"Its host: a name in lower-case ASCII without a final dot, or an IP address without brackets."`
	Port    int    `json:"port" doc:"Its port, also where the URL leaves it out."`
	Decoded string `json:"decoded" doc:"Its path and query with percent-escapes decoded. What is then not UTF-8 reads as U+FFFD."`
	Given   bool   `json:"given" doc:"Whether a site lately gave the caller this very URL, in a Location or Link header."`

	Headers     []WebHeader     `json:"headers" doc:"The headers that would be sent, but for the host and the credentials."`
	Credentials []WebCredential `json:"credentials" doc:"The headers that would be sent and may hold a secret, such as authorization, cookie and x-api-key."`
	Body        bool            `json:"body" doc:"Whether the request had a body. None is ever sent."`
	Upgrade     bool            `json:"upgrade" doc:"Whether it asked for another protocol, such as WebSocket. That is never sent."`

	Lookup    Lookup   `json:"lookup" enum:"none,done,failed,proxy" doc:"What became of the host's name. It is none until the policy would allow the rest of the request, and proxy if the company's proxy would look it up."`
	Addresses []string `json:"addresses" doc:"Every IP address that might be dialled. There are some only if the lookup is done."`

	Recent   int      `json:"recent" doc:"The engagement's requests to websites in the minute before this one."`
	Websites []string `json:"websites" doc:"The websites that the engagement lists."`
}

// WebHeader is one header of a request to a website.
type WebHeader struct {
	Name  string `json:"name" doc:"Its name, in lower case."`
	Value string `json:"value" doc:"Its value."`
}

// WebCredential stands for a header whose value the policy is not shown.
type WebCredential struct {
	Name   string `json:"name" doc:"Its name, in lower case."`
	Size   int    `json:"size" doc:"The length of its value in bytes."`
	Own    int    `json:"own_size" doc:"That length without the cookies that the site itself gave the caller."`
	Digest string `json:"digest" doc:"The SHA-256 of its value."`
}

// Lookup says what became of a website's name.
type Lookup string

// What can become of a name.
const (
	LookupNone    Lookup = "none" // a name can carry data out, so the policy is asked first
	LookupDone    Lookup = "done"
	LookupFailed  Lookup = "failed"
	LookupByProxy Lookup = "proxy"
)

func web(s *roster.Snapshot, caller Caller, given *Web) *Web {
	if given == nil {
		return nil
	}
	w := *given
	if e, _ := s.Engagement(caller.Agent, caller.Project); e != nil {
		w.Websites = e.Websites
	}
	return &w
}
