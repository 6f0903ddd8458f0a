package polarion_test

import (
	"errors"
	"flag"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"remit/polarion"
	"remit/polarion/standin"
)

func TestMain(m *testing.M) {
	// So that runs agree, unless the command line gives another seed.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "5000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func errOf[T any](_ T, err error) error { return err }

func fails(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want: %v", err, want)
	}
}

func same[T any](t testing.TB, what string, got, want T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(opts, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(polarion.Step{}))...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var inAnyOrder = cmpopts.SortSlices(func(a, b string) bool { return a < b })

func each[T, U any](list []T, convert func(T) U) (converted []U) {
	for _, one := range list {
		converted = append(converted, convert(one))
	}
	return converted
}

func itemID(item *polarion.Item) string { return item.ID }
func optionID(o polarion.Option) string { return o.ID }

func titled(itemType, title string) polarion.Values {
	return polarion.Values{"type": polarion.ValueOf(itemType), "title": polarion.ValueOf(title)}
}

// newStandin has the projects PU and XX, the admin root, and bot, who belongs to PU.
func newStandin(t testing.TB, opts standin.Options) *standin.Server {
	s := must(standin.New(opts))(t)
	s.AddProject("PU", "Pump", "PU")
	s.AddProject("XX", "Secret", "XX")
	s.AddUser("root", "Root", "admin")
	s.AddUser("bot", "Bot", "PU/project_user", "PU/project_approver")
	return s
}

// listen serves on loopback until the test ends, and returns the URL.
func listen(t testing.TB, h http.Handler) string {
	web := httptest.NewServer(h)
	t.Cleanup(web.Close)
	return web.URL
}

func connect(t testing.TB, opts polarion.Options) *polarion.Server {
	server := must(polarion.New(opts))(t)
	t.Cleanup(server.Close)
	return server
}

// A rig is a stand-in on loopback, and a client that hardly waits before it tries again.
type rig struct {
	*standin.Server
	client *polarion.Server
	pu     polarion.Project // as bot
}

func newRig(t testing.TB, opts standin.Options) rig {
	s := newStandin(t, opts)
	client := connect(t, polarion.Options{URL: listen(t, s), Backoff: time.Microsecond})
	return rig{s, client, client.As(s.Token("bot")).Project("PU")}
}

func (r rig) asRoot(project string) polarion.Project {
	return r.client.As(r.Token("root")).Project(project)
}

// during returns the requests that the stand-in got while do ran.
func (r rig) during(do func()) []standin.Request {
	before := len(r.Requests())
	do()
	return r.Requests()[before:]
}
