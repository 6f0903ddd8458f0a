package git

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"remit/gateway/door/internal/problem"
)

// Git's two services.
const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
)

const (
	refsPath       = "/info/refs"
	protocolHeader = "Git-Protocol"
	protocolV2     = "version=2"
	maxPath        = 512
)

// A route is what a request's method, URL and headers ask for.
type route struct {
	connection, repository, service string

	listing bool // whether it asks what the service has to offer, as git does first
	v2      bool // which exists only for fetches
}

// A segment has one spelling, which no host reads as anything but a name.
var segment = regexp.MustCompile(`^\.?[A-Za-z0-9_~][A-Za-z0-9_~.+-]*$`)

var errNotServed = problem.New(http.StatusNotFound,
	"%s/CONNECTION/REPOSITORY.git serves only git's smart HTTP protocol; the dumb protocol, LFS and archives are not served", Prefix)

func routeOf(r *http.Request) (to route, err error) {
	path := strings.TrimPrefix(r.URL.EscapedPath(), Prefix+"/")
	if path, to.listing = strings.CutSuffix(path, refsPath); to.listing && r.Method == http.MethodGet {
		to.service = r.URL.Query().Get("service")
	} else if last := strings.LastIndexByte(path, '/'); last >= 0 && !to.listing && r.Method == http.MethodPost {
		path, to.service = path[:last], path[last+1:]
	}
	if to.service != uploadPack && to.service != receivePack {
		return to, errNotServed
	}
	to.connection, to.repository, _ = strings.Cut(strings.TrimSuffix(path, ".git"), "/")
	if len(path) > maxPath || slices.ContainsFunc(append(strings.Split(to.repository, "/"), to.connection), isOddSegment) {
		return to, problem.New(http.StatusBadRequest, "the path must be %s/CONNECTION/REPOSITORY.git, in up to %d letters, digits and _~.+-/, "+
			"with no escapes, no .. and no name that starts with a dash", Prefix, maxPath)
	}
	to.v2 = to.service == uploadPack && slices.Contains(strings.Split(r.Header.Get(protocolHeader), ":"), protocolV2)
	return to, nil
}

func isOddSegment(s string) bool {
	return !segment.MatchString(s) || strings.Contains(s, "..") || strings.HasSuffix(strings.ToLower(s), ".git")
}

func (to route) requestType() string { return "application/x-" + to.service + "-request" }

func (to route) answerType() string {
	if to.listing {
		return "application/x-" + to.service + "-advertisement"
	}
	return "application/x-" + to.service + "-result"
}
