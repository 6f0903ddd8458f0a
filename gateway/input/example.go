package input

import (
	"net/netip"
	"strings"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

// The policy's tooling makes up calls with these, so that it needs no git host, DNS or sandbox.

// ExampleAddress stands for a public address. It is reserved for documentation (RFC 5737).
const ExampleAddress = "203.0.113.10"

// ExampleWeb returns the facts of a request to a host that has been looked up.
func ExampleWeb(request wire.WebRequest) (*Web, error) {
	r, err := ParseWebRequest(request)
	if err != nil {
		return nil, err
	}
	w := r.Describe(func(string) bool { return false })
	w.Lookup, w.Addresses = LookupDone, []string{ExampleAddress}
	if _, err := netip.ParseAddr(w.Host); err == nil {
		w.Addresses[0] = w.Host
	}
	return w, nil
}

// ExampleRef returns the plainest change of some kind to a ref.
func ExampleRef(name, change string) Ref {
	id := func(digit string) string { return strings.Repeat(digit, 40) }
	r := Ref{Name: name, Change: change, Old: id("1"), New: id("2"), Discards: DiscardsNothing}
	switch change {
	case RefCreate:
		r.Old = id("0")
	case RefDelete:
		r.New, r.Discards = id("0"), DiscardsUnknown
	}
	return r
}

// ExampleWorkspace is [WorkspaceOf] for a caller whose run, if it is one, has the harness that the roster gives.
func ExampleWorkspace(s *roster.Snapshot, caller Caller) *Workspace {
	var harness string
	if a, _ := s.Agent(caller.Agent); a != nil && caller.Run != "" {
		harness = a.Harness
	}
	return WorkspaceOf(s, caller, harness)
}
