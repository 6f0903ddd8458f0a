package input_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"remit/gateway/input"
	"remit/gateway/roster"
)

func parse(t *testing.T, text string) *input.Args {
	t.Helper()
	args, err := input.ParseArgs([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return args
}

func build(t *testing.T, c roster.Connection, review roster.Review, args string) *input.Input {
	c.ID = "up"
	s := roster.NewSnapshot(1, &roster.Roster{
		Team:    roster.Team{Connections: []roster.Connection{c}},
		Reviews: map[string]map[string]roster.Review{"up": {"tool": review}},
	})
	facts := input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: "up", Tool: "tool", Args: parse(t, args)}
	return input.Build(s, input.Caller{Agent: "analyst", Project: "PU"}, facts, time.Time{})
}

func TestATemplateNamesEveryValueOrIsUnfilled(t *testing.T) {
	list := func(n int) string { return `["a"` + strings.Repeat(`,"a"`, n-1) + "]" }
	for _, c := range []struct {
		template, args string
		named          []string // nil if it is unfilled
	}{
		{"{repo}", `{"repo":"acme/app"}`, []string{"acme/app"}},
		{"git:{owner}/{repo}.git", `{"owner":"acme","repo":"app"}`, []string{"git:acme/app.git"}},
		{"{id}", `{"id":9007199254740993}`, []string{"9007199254740993"}},
		{"{repo}", `{"repo":"acme\u002fapp"}`, []string{"acme/app"}},
		{"{repo}", `{"repo":["b",["a"],"b"]}`, []string{"a", "b"}},
		{"{a}/{b}", `{"a":["1","2"],"b":["x","y"]}`, []string{"1/x", "1/y", "2/x", "2/y"}},
		{"{files.path}", `{"files":[{"path":"a"},{"path":"b"}]}`, []string{"a", "b"}},
		{"{a.b}", `{"a.b":"dotted"}`, []string{"dotted"}},
		{"{repo}", `{"repo":` + list(input.MaxNamed) + `}`, []string{"a"}},

		{"{repo}", `{}`, nil},
		{"{repo}", `{"Repo":"acme/app"}`, nil},
		{"{owner}/{repo}", `{"owner":"acme"}`, nil},
		{"{owner}/{repo}", `{"owner":"acme/app","repo":""}`, nil},
		{"{repo}", `{"repo":null}`, nil},
		{"{repo}", `{"repo":true}`, nil},
		{"{repo}", `{"repo":[]}`, nil},
		{"{repo}", `{"repo":{"name":"a"}}`, nil},
		{"{repo}", `{"repo":["a",{"name":"b"}]}`, nil},
		{"{files.path}", `{"files":[{"path":"a"},{"name":"b"}]}`, nil},
		{"{files.path}", `{"files":"a"}`, nil},
		{"{a.b}", `{"a.b":"one","a":{"b":"other"}}`, nil},
		{"{repo}", `{"repo":` + list(input.MaxNamed+1) + `}`, nil},
		{"{a}/{b}", `{"a":` + list(40) + `,"b":` + list(40) + `}`, nil},
		{"{repo}", fmt.Sprintf(`{"repo":"%s"}`, strings.Repeat("a", input.MaxNamedLength+1)), nil},
	} {
		want := input.Values{Named: c.named}
		if c.named == nil {
			want.Unfilled = []string{c.template}
		}
		got := build(t, roster.Connection{Scope: []roster.Template{roster.Template(c.template)}}, roster.Review{}, c.args).Call.Scope
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s with %.80s:\n%s", c.template, c.args, diff)
		}
	}
}

func TestArgumentsThatADefinitionLacksAreNamed(t *testing.T) {
	c := roster.Connection{
		Scope: []roster.Template{"{owner}/{repo.name}"},
		Tools: map[string]roster.Tool{"tool": {Branch: []roster.Argument{"ref"}}},
	}
	for _, tc := range []struct{ declared, want []string }{
		{nil, nil},
		{[]string{}, []string{"owner", "repo.name", "ref"}},
		{[]string{"repo", "ref"}, []string{"owner"}},
	} {
		got := build(t, c, roster.Review{Arguments: tc.declared}, `{}`).Terms.Undeclared
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("with %q declared:\n%s", tc.declared, diff)
		}
	}
}

func TestArgumentsKeepTheirBytes(t *testing.T) {
	for _, c := range []struct{ given, kept, without string }{
		{`{"n": 1.10, "r":"x" , "s":"\u00e9"}`, `{"n": 1.10, "r":"x" , "s":"\u00e9"}`, `{"n": 1.10,"s":"\u00e9"}`},
		{`{"r":{"r":1},"a":{"r":2}}`, `{"r":{"r":1},"a":{"r":2}}`, `{"a":{"r":2}}`},
		{`{"\u0072":1}`, `{"\u0072":1}`, `{}`},
		{" {\r\n\"a\": \"\\n\\/\"\n}\n", `{"a":"\n\/"}`, `{"a":"\n\/"}`}, // a line break alone is taken out
	} {
		args := parse(t, c.given)
		rest, err := args.Without("r")
		if err != nil || string(args.JSON()) != c.kept || string(rest.JSON()) != c.without {
			t.Fatalf("%q: kept as %s, and without r as %s (%v)", c.given, args.JSON(), rest.JSON(), err)
		}
		if diff := cmp.Diff(parse(t, c.without).Values(), rest.Values()); diff != "" {
			t.Errorf("%q: the values are not those of the bytes:\n%s", c.given, diff)
		}
	}
}

func TestCanonicalArgumentsDifferOnlyInMeaning(t *testing.T) {
	canonical := func(text string) string {
		b, err := parse(t, text).Canonical()
		if err != nil {
			t.Fatal(err)
		}
		return string(b)
	}
	if a, b := canonical(`{"b": {"y":1,"x":"\u0061"}, "a":[2,1]}`), canonical(`{"a":[2,1],"b":{"x":"a","y":1}}`); a != b {
		t.Errorf("%s differs from %s", a, b)
	}
	if a, b := canonical(`{"n":9007199254740993}`), canonical(`{"n":9007199254740992}`); a == b {
		t.Errorf("two numbers became %s", a)
	}
}

func TestEveryFieldIsDocumentedAndEveryObjectClosed(t *testing.T) {
	var visit func(path string, s *input.Schema)
	visit = func(path string, s *input.Schema) {
		if s.Properties != nil && !reflect.DeepEqual(s.Additional, new(false)) {
			t.Errorf("%s is open", path)
		}
		for name, field := range s.Properties {
			if field.Description == "" {
				t.Errorf("%s.%s has no doc tag", path, name)
			}
			visit(path+"."+name, field)
		}
		if s.Items != nil {
			visit(path+"[_]", s.Items)
		}
	}
	visit("input", input.JSONSchema())
}
