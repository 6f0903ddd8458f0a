package publish

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// An address locates a pull request for the API.
type address struct {
	api         *url.URL
	owner, repo string
	number      int
}

var pullPath = regexp.MustCompile(`^/(\w[\w.-]*)/(\.?[\w-][\w.-]*)/pull/([1-9]\d{0,8})(/.*)?$`)

// The errors do not repeat the address, in case it has a password in it.
var (
	errAddress  = errors.New("a pull request's address has the form https://github.com/OWNER/REPO/pull/NUMBER")
	errInsecure = errors.New("a pull request's address must start with https://, since the token is sent there")
)

func parse(webURL string) (address, error) {
	u, err := url.Parse(webURL)
	if err != nil || u.Host == "" || u.User != nil || !pullPath.MatchString(u.Path) {
		return address{}, errAddress
	}
	if u.Scheme != "https" && (u.Scheme != "http" || !net.ParseIP(u.Hostname()).IsLoopback()) {
		return address{}, errInsecure
	}
	match := pullPath.FindStringSubmatch(u.Path)
	number, err := strconv.Atoi(match[3])
	return address{apiOf(u), match[1], match[2], number}, err
}

func apiOf(web *url.URL) *url.URL {
	switch host := strings.ToLower(web.Host); {
	case host == "github.com", host == "www.github.com":
		return &url.URL{Scheme: web.Scheme, Host: "api.github.com", Path: "/"}
	case strings.HasSuffix(host, ".ghe.com"): // Enterprise Cloud with data residency
		return &url.URL{Scheme: web.Scheme, Host: "api." + host, Path: "/"}
	default: // Enterprise Server
		return &url.URL{Scheme: web.Scheme, Host: host, Path: "/api/v3/"}
	}
}
