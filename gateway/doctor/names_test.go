package doctor

import (
	"fmt"
	"testing"

	"remit/gateway/policy/source"
	"remit/gateway/roster"
)

// No case looks a name up: its hosts are the same by their spelling, or are addresses.
func TestARepositoryIsKnownHoweverItsHostIsSpelt(t *testing.T) {
	for _, c := range []struct {
		scheme, host    string
		port            int
		path, git, want string
	}{
		{"https", "Git.Example.com.", 0, "acme/policy", "https://git.example.com:443/", "[acme/policy]"},
		{"ssh", "ssh.example.com", 443, "acme/policy", "https://www.example.com", "[acme/policy]"},
		{"ssh", "example.com", 2222, "acme/policy", "https://example.com:8443/gitlab", "[acme/policy]"},
		{"ssh", "example.com", 22, "acme/policy", "https://example.com/gitlab/ACME", "[policy]"},
		{"https", "example.com", 0, "acme/policy", "https://example.com/other", "[]"},
		{"https", "example.com", 0, "acme/policy", "http://example.com:3000", "[acme/policy]"},
		{"http", "::1", 3000, "acme/policy", "http://127.0.0.2:3000", "[acme/policy]"},
		{"http", "127.0.0.1", 3000, "acme/policy", "http://127.0.0.1:3001", "[]"},
		{"https", "192.0.2.1", 0, "acme/policy", "https://192.0.2.2", "[]"},
	} {
		policy := target{Location: source.Location{Scheme: c.scheme, Host: c.host}, site: siteOf(c.scheme, c.host, c.port), path: c.path}
		if names, _ := policy.namesAt(t.Context(), &roster.Connection{Git: c.git}); fmt.Sprint(names) != c.want {
			t.Errorf("%v: got %v", c, names)
		}
	}
}
