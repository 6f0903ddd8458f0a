package publish

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

func FuzzATokenGoesOnlyToThePullRequestsHost(f *testing.F) {
	f.Add("https://GitHub.com/acme/.github/pull/7/files?w=1")
	f.Add("https://acme.ghe.com/acme/%2e%2e/pull/7")
	f.Add("https://git.example:8443/acme/app/pull/12")
	f.Fuzz(func(t *testing.T, text string) {
		a, err := parse(text)
		if err != nil {
			return
		}
		given, _ := url.Parse(text) // it has just been parsed
		host, repository := strings.ToLower(given.Host), "/"+a.owner+"/"+a.repo
		if a.api.Host != host && a.api.Host != "api."+host && (host != "www.github.com" || a.api.Host != "api.github.com") ||
			a.api.Scheme != given.Scheme || path.Clean(repository) != repository || !strings.HasPrefix(given.Path, repository+"/pull/") {
			t.Fatalf("%q is read as %+v", text, a)
		}
	})
}
