package doctor

import (
	"fmt"
	"testing"

	"remit/gateway/policy/source"
	"remit/gateway/roster"
	"remit/gateway/wire"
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

// These hosts are never asked, as they would be by the other checks of a whole run.
func TestAPolicyOrMailThatTravelsInTheClearIsReported(t *testing.T) {
	for _, c := range []struct {
		policy source.Location
		mail   *roster.Mail
		want   wire.CheckStatus
	}{
		{source.Location{Scheme: "http", Host: "git.example.com"}, nil, wire.CheckFail},
		{source.Location{Scheme: "http", Host: "git.example.com", Signed: true}, nil, wire.CheckOK},
		{source.Location{Scheme: "http", Host: "localhost"}, &roster.Mail{Host: "localhost", TLS: roster.MailPlain}, wire.CheckOK},
		{source.Location{Scheme: "https", Host: "git.example.com"}, &roster.Mail{Host: "smtp.example.com"}, wire.CheckOK},
		{source.Location{}, &roster.Mail{Host: "smtp.example.com", TLS: roster.MailPlain}, wire.CheckWarn},
	} {
		f := new(finding)
		checkEncryption(f, "https://remit.example.com", c.policy, &roster.Team{Notifications: &roster.Notifications{Mail: c.mail}})
		if got := f.check("encryption"); got.Status != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
