package polarion_test

// The contract suite, in the files contract*_test.go, is what the client expects
// of any Polarion. It runs against the stand-in, or against a real server:
//
//	REMIT_POLARION_URL=https://alm.example.com/polarion REMIT_POLARION_TOKEN=… \
//	REMIT_POLARION_PROJECT=scratch go test ./polarion -run Contract -count 1 -v
//
// Use a scratch project: the items, documents and test runs that it makes stay
// there. The token's user must be able to write and approve items. Optional are:
//
//	REMIT_POLARION_CA         a PEM file with a private CA
//	REMIT_POLARION_TYPE       a type of item with a workflow (task)
//	REMIT_POLARION_TEST_TYPE  a type of item with test steps (testcase)
//	REMIT_POLARION_COLUMNS    the keys of its steps (step,description,expectedResult)
//	REMIT_POLARION_ADMIN=yes  also adds options and fields to the project, and a user
//	                          to the server, who can never be deleted. It takes an admin

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"

	"remit/polarion"
	"remit/polarion/standin"
	"remit/polarion/standin/openapitest"
)

// A target is a server for the suite to run against.
type target struct {
	options        polarion.Options
	token, project string
	adminToken     string // "" if configuration and users are to be left alone

	itemType, testType string
	columns            []string
	flushIndex         func()
}

func newTarget(url, token, project string) target {
	return target{
		options: polarion.Options{URL: url}, token: token, project: project,
		itemType: "task", testType: "testcase", columns: []string{"step", "description", "expectedResult"}, flushIndex: func() {},
	}
}

func standinTarget(t *testing.T, opts standin.Options) target {
	s := newStandin(t, opts)
	to := newTarget(listen(t, s), s.Token("bot"), "PU")
	to.adminToken, to.flushIndex = s.Token("root"), s.FlushIndex
	return to
}

func setting(name string) string { return strings.TrimSpace(os.Getenv("REMIT_POLARION_" + name)) }

func realTarget(t *testing.T) target {
	to := newTarget(setting("URL"), setting("TOKEN"), setting("PROJECT"))
	if to.token == "" || to.project == "" {
		t.Fatal("REMIT_POLARION_URL also needs REMIT_POLARION_TOKEN and REMIT_POLARION_PROJECT")
	}
	to.itemType, to.testType = cmp.Or(setting("TYPE"), to.itemType), cmp.Or(setting("TEST_TYPE"), to.testType)
	if columns := setting("COLUMNS"); columns != "" {
		to.columns = strings.Split(strings.ReplaceAll(columns, " ", ""), ",")
	}
	if file := setting("CA"); file != "" {
		to.options.CA = must(os.ReadFile(file))(t)
	}
	if setting("ADMIN") == "yes" {
		to.adminToken = to.token
	}
	return to
}

// flipped has every quirk the other way, and limits so low that each list is cut.
func flipped(version string) standin.Options {
	opts := standin.Options{Version: version, PageSize: 2, MaxIncluded: 3, MaxRelationship: 2}
	for _, quirk := range reflect.ValueOf(&opts.Quirks).Elem().Fields() {
		quirk.SetBool(true)
	}
	return opts
}

// contract runs a test against the real server if one is named, and otherwise against each kind of stand-in.
func contract(t *testing.T, test func(*testing.T, scratch)) {
	if setting("URL") != "" {
		test(t, realTarget(t).open(t))
		return
	}
	for _, version := range []string{"2512", "2606"} {
		for name, opts := range map[string]standin.Options{version: {Version: version}, version + " flipped": flipped(version)} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, standinTarget(t, opts).open(t))
			})
		}
	}
}

// A scratch is the project under test, in which every exchange is checked against the OpenAPI document.
type scratch struct {
	polarion.Project
	target
	server  *polarion.Server
	client  *polarion.Client
	release polarion.Release
	user    string
	mark    string // a word that no other test or run has
}

func (to target) open(t *testing.T) scratch {
	release := must(connect(t, to.options).As(to.token).Metadata(t.Context()))(t).Release
	server := connect(t, to.options)
	server.HTTP().Transport = openapitest.Watch(t, int(release), server.HTTP().Transport)
	client := server.As(to.token)
	return scratch{client.Project(to.project), to, server, client, release, client.Token().User, "r" + strings.ToLower(rand.Text()[:10])}
}

// asAdmin skips the test unless it may change configuration and users.
func (s scratch) asAdmin(t *testing.T) scratch {
	if s.adminToken == "" {
		t.Skip("this changes configuration or users; set REMIT_POLARION_ADMIN=yes to run it")
	}
	s.client = s.server.As(s.adminToken)
	s.Project = s.client.Project(s.project)
	return s
}

// items makes n items, whose titles are the mark and a number from 1.
func (s scratch) items(t *testing.T, itemType string, n int) []string {
	t.Helper()
	items := make([]polarion.Values, n)
	for i := range items {
		items[i] = titled(itemType, s.mark+" "+strconv.Itoa(i+1))
	}
	return must(s.CreateItems(t.Context(), items...))(t)
}

func (s scratch) item(t *testing.T) string {
	t.Helper()
	return s.items(t, s.itemType, 1)[0]
}

func (s scratch) read(t *testing.T, id string, detail polarion.Detail) *polarion.Item {
	t.Helper()
	return must(s.Item(t.Context(), id, detail))(t)
}

// indexed waits until a search finds the n items that the test has made.
func (s scratch) indexed(t *testing.T, n int) {
	t.Helper()
	s.flushIndex()
	must(backoff.Retry(t.Context(), func() (polarion.Hits, error) {
		hits, err := s.Search(t.Context(), polarion.Search{Query: "title:" + s.mark, Page: n, Size: 1})
		if err == nil && len(hits.Items) == 0 {
			return hits, errors.New("the index still lacks some of the new items")
		}
		return hits, backoff.Permanent(err)
	}, backoff.WithMaxElapsedTime(time.Minute)))(t)
}

// awkward is a text that must arrive as it is.
const awkward = `"Système" <script>仕様</script> & 100% a+b \ é`

// absent is the id of no item.
const absent = "NONE-999999999"

func TestTheSuiteCallsEveryMethodOfTheClient(t *testing.T) {
	var source strings.Builder
	for _, file := range must(filepath.Glob("contract*_test.go"))(t) {
		source.Write(must(os.ReadFile(file))(t))
	}
	for _, receiver := range []reflect.Type{reflect.TypeFor[*polarion.Client](), reflect.TypeFor[polarion.Project]()} {
		for method := range receiver.Methods() {
			if !strings.Contains(source.String(), "."+method.Name+"(") {
				t.Errorf("the contract suite does not call %v.%s", receiver, method.Name)
			}
		}
	}
}

func TestContractServer(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		m := must(s.client.Metadata(t.Context()))(t)
		if m.Release < polarion.Release2512 || m.Limits.PageSize < 1 || m.Limits.BodySize < 1 {
			t.Errorf("the metadata is %+v", m)
		}
		if name := must(s.Name(t.Context()))(t); name == "" {
			t.Error("the project has no name")
		}
		if token := s.client.Token(); token.User == "" || !token.Expires.After(time.Now()) {
			t.Errorf("the token says %+v", token)
		}
		same(t, "a text with the token", s.client.Mask("a "+s.token+" b"), "a [masked] b")
		fails(t, errOf(s.server.As("wrong").Project(s.project).Name(t.Context())), polarion.ErrBadToken)
		if _, err := s.client.Project(s.mark).Name(t.Context()); !errors.Is(err, polarion.ErrForbidden) { // as it is for all but admins
			fails(t, err, polarion.ErrNotFound)
		}
	})
}
