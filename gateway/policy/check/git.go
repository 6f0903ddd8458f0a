package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/input"
	"remit/gateway/roster"
)

const branchPrefix = "refs/heads/"

// gitCall is [input.Git] as a case writes it: a fetch, or with refs a push.
type gitCall struct {
	Operation  string `json:"operation"`
	Repository string `json:"repository"`
	Refs       []ref  `json:"refs"`
	Recent     int    `json:"recent"`
}

// A ref may be only a branch's name, for a push that adds commits to it.
type ref input.Ref

func (r *ref) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return textOrKeys(dec, &r.Name, (*input.Ref)(r))
}

// textOrKeys reads a value that has a short form, which is its main member alone.
func textOrKeys[T any](dec *jsontext.Decoder, main *string, whole *T) error {
	if dec.PeekKind() == '{' {
		return json.UnmarshalDecode(dec, whole)
	}
	return json.UnmarshalDecode(dec, main)
}

// overGit gives a fetch or a push its facts and its connection.
func (c *call) overGit(f *input.Facts, s *roster.Snapshot, at spot) {
	if !isOnly(input.KindGit, c.Git != nil, f, at) {
		return
	}
	var hosts []string
	for _, connection := range s.Roster.Team.Connections {
		if connection.Git != "" {
			hosts = append(hosts, connection.ID)
		}
	}
	switch {
	case len(hosts) == 0:
		at.report("no connection on the roster has git: …")
	case f.Connection == "" && len(hosts) == 1:
		f.Connection = hosts[0]
	case f.Connection == "":
		at.report("the call needs connection: …, as one of %s", strings.Join(hosts, ", "))
	case !slices.Contains(hosts, f.Connection):
		at.in("connection").report("%q is not a connection with git%s", f.Connection, oneOf(f.Connection, hosts))
	}
	f.Git = cmp.Or(c.Git, &gitCall{}).filled(at.in("git"))
	f.Git.Recent = cmp.Or(f.Git.Recent, f.Recent)
}

func (g *gitCall) filled(at spot) *input.Git {
	f := &input.Git{Operation: input.GitFetch, Repository: strings.TrimSuffix(g.Repository, ".git"), Recent: g.Recent}
	if f.Repository == "" || strings.Contains(f.Repository, ":") || strings.HasPrefix(f.Repository, "/") {
		at.in("repository").report("the call needs the repository's path on its host, as in git: {repository: acme/app}")
	}
	for i, r := range g.Refs {
		f.Operation, f.Refs = input.GitPush, append(f.Refs, r.filled(at.in("refs", strconv.Itoa(i))))
	}
	if g.Operation != "" && g.Operation != f.Operation {
		at.in("operation").report("with refs the operation is push, and without them fetch")
	}
	return f
}

func (r ref) filled(at spot) input.Ref {
	if r.Name == "" {
		at.report("the ref needs a name")
	} else if !strings.HasPrefix(r.Name, "refs/") {
		r.Name = branchPrefix + r.Name
	}
	f := input.ExampleRef(r.Name, cmp.Or(r.Change, input.RefUpdate))
	f.Old, f.New, f.Discards = cmp.Or(r.Old, f.Old), cmp.Or(r.New, f.New), cmp.Or(r.Discards, f.Discards)
	schema := inputSchema().Properties["git"].Properties["refs"].Items
	requireAmong(schema, "change", f.Change, at)
	requireAmong(schema, "discards", string(f.Discards), at)
	return f
}

// requireAmong reports a value that an enumeration among an object's members lacks.
func requireAmong(object *input.Schema, key, value string, at spot) {
	if known := object.Properties[key].Enum; !slices.Contains(known, value) {
		at.in(key).report("%s is never %q%s", key, value, oneOf(value, known))
	}
}
