package roster_test

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway/roster"
)

func TestANotificationsSectionIsChecked(t *testing.T) {
	const mail, hook = "mail: {host: smtp.example.com, from: remit@example.com", `{id: a, url: "https://example.com", secret: key`
	for section, want := range map[string]string{
		mail + ", user: remit, secret: smtp, tls: STARTTLS}, webhooks: [" + hook + "}]": "",
		mail + ", tls: none}": "",
		"mail: {host: localhost, from: a@example.com, user: u, secret: s, tls: none}": "",

		mail + ", user: remit, secret: smtp, tls: none}":             "would travel unencrypted",
		mail + ", user: remit}":                                      "a user and a secret",
		mail + ", tls: ssl}":                                         `unknown value "ssl"`,
		mail + ", port: 70000}":                                      "not a port",
		`mail: {host: "smtp.example.com:25", from: a@example.com}`:   "a host alone",
		`mail: {host: a.example, from: "a@example.com\r\nBcc: b@c"}`: "is not an address",
		"webhooks: [" + hook + "}, " + hook + "}]":                   "declared twice",
		"webhooks: [" + hook + ", kinds: [need_you]}]":               `did you mean "needs_you"`,
		`webhooks: [{id: a, url: "https://example.com"}]`:            "secret",
		"budget_percent: 120":                                        "between 1 and 100",
	} {
		_, err := roster.Parse("team.yaml", []byte("notifications: {"+section+"}"))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", section, err, want)
		}
	}
}
