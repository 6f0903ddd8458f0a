package oauth

import "testing"

func TestWhereAServerMayLeadTheGateway(t *testing.T) {
	const remote, local = "https://tracker.example.com/mcp", "http://127.0.0.1:9000/mcp"
	for _, c := range []struct {
		from, to string
		may      bool
	}{
		{remote, "https://id.example.com/realm", true},
		{local, "http://localhost:9001", true},
		{remote, "http://id.example.com", false},
		{local, "http://id.example.com", false},
		{remote, "http://127.0.0.1:8420", false},
		{remote, "https://LOCALHOST./", false},
		{remote, "https://[::ffff:127.0.0.1]/", false},
		{remote, "https://id.example.com@other.example.net/", false},
		{remote, "javascript:alert(1)", false},
		{remote, "", false},
	} {
		if err := mayLead(c.from, c.to); (err == nil) != c.may {
			t.Errorf("from %s to %s: %v", c.from, c.to, err)
		}
	}
}
