package input

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

// WebRequest is what a sandbox asked for, in the one form that is judged and sent.
type WebRequest struct {
	WebTarget
	Method        string
	Header        http.Header
	body, upgrade bool
}

// WebTarget is a URL in its normal form, without a user or a fragment.
type WebTarget struct {
	URL  *url.URL
	Host string
	Port uint16
}

// ParseWebRequest checks that a request is well formed. Its errors repeat no URL or value, which may hold a password.
func ParseWebRequest(envelope wire.WebRequest) (r *WebRequest, err error) {
	const maxMethod = 32
	if len(envelope.Method) > maxMethod || !httpguts.ValidHeaderFieldName(envelope.Method) {
		return nil, errors.New("its method is not a word")
	}
	u, err := url.Parse(envelope.URL)
	if err != nil {
		return nil, errors.New("its URL is malformed")
	}
	r = &WebRequest{Method: envelope.Method, body: envelope.Body}
	if r.WebTarget, err = WebTargetOf(u); err != nil {
		return nil, err
	}
	if r.Header, err = canonical(envelope.Header); err != nil {
		return nil, err
	}
	r.upgrade = len(r.Header["Upgrade"]) > 0
	DropHopByHop(r.Header)
	for _, name := range []string{"Host", "Content-Length", "Expect"} { // the URL names the site, and there is no body
		delete(r.Header, name)
	}
	if u.User != nil && r.Header.Get("Authorization") == "" {
		password, _ := u.User.Password()
		(&http.Request{Header: r.Header}).SetBasicAuth(u.User.Username(), password)
	}
	return r, nil
}

// DefaultPorts has the port of each scheme that a website can have.
var DefaultPorts = map[string]string{"http": "80", "https": "443"}

// WebTargetOf checks a URL and normalises it.
func WebTargetOf(u *url.URL) (WebTarget, error) {
	standard, known := DefaultPorts[u.Scheme]
	if !known || u.Opaque != "" {
		return WebTarget{}, errors.New("its URL does not start with http:// or https://")
	}
	host, err := roster.NormalHost(u.Hostname())
	if err != nil {
		return WebTarget{}, err
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), standard), 10, 16)
	if err != nil || port == 0 {
		return WebTarget{}, errors.New("its port is not between 1 and 65535")
	}
	normal := &url.URL{
		Scheme: u.Scheme, Host: strings.TrimSuffix(net.JoinHostPort(host, fmt.Sprint(port)), ":"+standard),
		Path: cmp.Or(u.Path, "/"), RawPath: u.RawPath, ForceQuery: u.ForceQuery,
		RawQuery: unprintable.ReplaceAllStringFunc(u.RawQuery, url.PathEscape),
	}
	return WebTarget{normal, host, uint16(port)}, nil
}

var (
	unprintable = regexp.MustCompile(`[^!-~]+`)
	escapes     = regexp.MustCompile(`(%[0-9A-Fa-f]{2})+`)
)

// decoded returns the path and query as a site would read them. A stray % stays as it is.
func (t WebTarget) decoded() string {
	return strings.ToValidUTF8(escapes.ReplaceAllStringFunc(t.URL.RequestURI(), func(escaped string) string {
		text, _ := url.PathUnescape(escaped)
		return text
	}), "\uFFFD")
}

// canonical returns headers as the transport would write them: one line for each, in one spelling.
func canonical(given http.Header) (http.Header, error) {
	header := http.Header{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, errors.New("a header's name is malformed")
		}
		for _, value := range given[name] {
			if !httpguts.ValidHeaderFieldValue(value) {
				return nil, fmt.Errorf("its header %s has a control character", name)
			}
			header.Add(name, strings.Trim(value, " \t"))
		}
	}
	for name, values := range header {
		separator := ", "
		if name == "Cookie" {
			separator = "; "
		}
		header.Set(name, strings.Join(values, separator))
	}
	return header, nil
}

// DropHopByHop removes the headers that concern one connection only (RFC 9110, section 7.6.1).
func DropHopByHop(header http.Header) {
	for name := range strings.SplitSeq(strings.Join(header["Connection"], ","), ",") {
		header.Del(strings.TrimSpace(name))
	}
	for _, name := range []string{
		"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
	} {
		delete(header, name)
	}
}

// credential matches the names of headers whose values are kept from the policy, and so from the ledger.
var credential = regexp.MustCompile(`(auth|authorization|authentication|cookie2?|credentials?|jwt|key|otp|password|secret|signature|token)$`)

// Describe returns the facts that the request itself holds. Issued tells whether the site set a cookie.
func (r *WebRequest) Describe(issued func(cookie string) bool) *Web {
	w := &Web{
		Method: r.Method, URL: r.URL.String(), Scheme: r.URL.Scheme, Host: r.Host, Port: int(r.Port), Decoded: r.decoded(),
		Body: r.body, Upgrade: r.upgrade, Lookup: LookupNone,
	}
	for _, key := range slices.Sorted(maps.Keys(r.Header)) {
		name, value := strings.ToLower(key), r.Header.Get(key)
		if !credential.MatchString(name) {
			w.Headers = append(w.Headers, WebHeader{Name: name, Value: value})
			continue
		}
		own := value
		if name == "cookie" {
			own = strings.Join(slices.DeleteFunc(strings.Split(value, "; "), issued), "; ")
		}
		w.Credentials = append(w.Credentials, WebCredential{Name: name, Size: len(value), Own: len(own), Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(value)))})
	}
	return w
}
