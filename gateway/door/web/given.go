package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"remit/gateway"
	"remit/gateway/input"
)

// How long what a site gave is remembered, and how much of it.
const (
	urlsLast     = 15 * time.Minute
	cookiesLast  = 24 * time.Hour
	maxGiven     = 1 << 16
	maxPerAnswer = 32 // so that one page cannot push out the rest
)

// given remembers the URLs and cookies that sites gave each caller. However
// they look, sending those back carries nothing out. To forget one only restricts.
type given struct {
	now   func() time.Time
	until *lru.Cache[[sha256.Size]byte, time.Time]
}

func newGiven(now func() time.Time) *given {
	until, _ := lru.New[[sha256.Size]byte, time.Time](maxGiven) // it fails only for a size below 1
	return &given{now, until}
}

// keyOf leaves the run out: a workspace, and any cookies in it, outlive one. A URL has no domain.
func keyOf(c gateway.Caller, domain, text string) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q", []string{c.Agent, c.Project, c.Task, domain, text}))
}

var link = regexp.MustCompile(`<([^<>]*)>`)

// note remembers what the answer from a target gives.
func (g *given) note(c gateway.Caller, from input.WebTarget, resp *http.Response) {
	refs := []string{resp.Header.Get("Location")}
	for _, match := range link.FindAllStringSubmatch(strings.Join(resp.Header["Link"], ","), maxPerAnswer) {
		refs = append(refs, match[1])
	}
	for _, ref := range refs {
		if u, err := from.URL.Parse(ref); err == nil && ref != "" {
			if to, err := input.WebTargetOf(u); err == nil {
				g.until.Add(keyOf(c, "", to.URL.String()), g.now().Add(urlsLast))
			}
		}
	}
	lines := resp.Header["Set-Cookie"]
	for _, line := range lines[:min(len(lines), maxPerAnswer)] {
		pair, _, _ := strings.Cut(line, ";")
		g.until.Add(keyOf(c, cookieDomain(from.Host, line), strings.TrimSpace(pair)), g.now().Add(cookiesLast))
	}
}

// cookieDomain returns the domain that a Set-Cookie line names, if the host is in it, or else the host.
func cookieDomain(host, line string) string {
	if cookie, err := http.ParseSetCookie(line); err == nil {
		if domain := strings.ToLower(strings.TrimPrefix(cookie.Domain, ".")); slices.Contains(domainsOf(host), domain) {
			return domain
		}
	}
	return host
}

// domainsOf returns a host and the domains above it.
func domainsOf(host string) (domains []string) {
	for more := true; more; _, host, more = strings.Cut(host, ".") {
		domains = append(domains, host)
	}
	return domains
}

func (g *given) hasURL(c gateway.Caller, t input.WebTarget) bool {
	return g.has(keyOf(c, "", t.URL.String()))
}

func (g *given) hasCookie(c gateway.Caller, host, pair string) bool {
	return slices.ContainsFunc(domainsOf(host), func(domain string) bool { return g.has(keyOf(c, domain, pair)) })
}

func (g *given) has(key [sha256.Size]byte) bool {
	until, ok := g.until.Get(key)
	return ok && g.now().Before(until)
}
