package remote_test

import (
	"slices"
	"strings"
	"testing"

	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestMain(m *testing.M) { st.RunLeasing(m) }

// lease starts a parallel test.
func lease(t *testing.T) *st.Gateway {
	t.Parallel()
	return st.Lease(t)
}

// has checks that text has each part, and lacks each that starts with "!".
func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			t.Errorf("whether it has %q is %v:\n%.1000s", part, unwanted, text)
		}
	}
}

// offered checks the agent's list, apart from the built-in tool.
func offered(t *testing.T, a *st.Agent, want ...string) {
	t.Helper()
	if got := a.Tools(); !slices.Equal(got, append([]string{"check_held_call", "propose_memory"}, want...)) {
		t.Errorf("offered %q, want %q", got, want)
	}
}

func listing(r *st.Rig) string { return r.Post(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body }

func review(t *testing.T, r *st.Rig) wire.Review {
	t.Helper()
	return st.Must(r.Gateway.Admin.Review(t.Context(), "up"))(t)
}

func approve(t *testing.T, r *st.Rig, id string, always bool) (wire.Held, error) {
	admin := r.Gateway.Admin
	return admin.Approve(t.Context(), id, wire.Approve{Digest: st.Must(admin.Held(t.Context(), id))(t).Digest, Always: always})
}

func open(names ...string) (definitions []string) {
	for _, name := range names {
		definitions = append(definitions, st.ToolTaking(name, ""))
	}
	return definitions
}
