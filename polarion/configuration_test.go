package polarion_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"remit/polarion"
	"remit/polarion/standin"
)

func TestRolesInOtherProjectsAreKept(t *testing.T) {
	r := newRig(t, standin.Options{})
	roles := func() []string { return must(r.client.As(r.Token("root")).User(t.Context(), "bot"))(t).ProjectRoles }
	must(r.asRoot("XX").AddRoles(t.Context(), "bot", []string{"project_user"}))(t)
	same(t, "the roles", roles(), []string{"PU/project_user", "PU/project_approver", "XX/project_user"}, inAnyOrder)
	must(r.asRoot("PU").RemoveRoles(t.Context(), "bot"))(t)
	same(t, "the roles", roles(), []string{"XX/project_user"})
}

func TestRolesThatCannotBeReadWholeAreNotWritten(t *testing.T) {
	r := newRig(t, standin.Options{MaxRelationship: 1})
	_, addErr := r.asRoot("XX").AddRoles(t.Context(), "bot", []string{"project_user"})
	_, removeErr := r.asRoot("PU").RemoveRoles(t.Context(), "bot")
	if addErr == nil || removeErr == nil {
		t.Errorf("adding gave %v, and removing %v", addErr, removeErr)
	}
	for _, request := range r.Requests() {
		same(t, "the method of "+request.Path, request.Method, http.MethodGet)
	}
}

// This server takes every write and keeps none, which the client must also report.
func TestMembersThatALaterReleaseAddsAreSentBack(t *testing.T) {
	const (
		options = `"options":[{"id":"old","linkRules":[{"sameType":true,"new":1}],"new":2}`
		fields  = `"fields":[{"id":"old","type":{"kind":"list","new":3},"new":4}`
		links   = `"hyperlinks":[{"uri":"u","new":5}`
	)
	sent := make(chan string, 3)
	pu := canned(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			sent <- string(body)
		}
		verbatim(200, `{"data":{"id":"PU/PU-1","attributes":{`+options+"],"+fields+"],"+links+"]}}}")(w, r)
	})
	fails(t, pu.AddOptions(t.Context(), polarion.LinkRoles, polarion.Option{ID: "added"}), polarion.ErrNotKept)
	fails(t, pu.AddCustomFields(t.Context(), "task", polarion.CustomField{ID: "added"}), polarion.ErrNotKept)
	hyperlinks, _ := polarion.As[[]polarion.Hyperlink](must(pu.Item(t.Context(), "PU-1", polarion.Fields))(t).Values["hyperlinks"])
	check(t, pu.Update(t.Context(), "PU-1", polarion.Values{"hyperlinks": polarion.ValueOf(hyperlinks)}))
	close(sent)
	for _, want := range []string{options, fields, links} {
		if body := <-sent; !strings.Contains(body, want) {
			t.Errorf("%s is not in %s", want, body)
		}
	}
}

func TestLinkRulesSayWhichTypesARoleLinks(t *testing.T) {
	role := polarion.Option{LinkRules: []polarion.LinkRule{
		{From: []string{"testcase"}, To: []string{"requirement"}},
		{From: []string{"task"}, SameType: true},
		{To: []string{"risk"}},
	}}
	for types, want := range map[[2]string]bool{
		{"testcase", "requirement"}: true, {"requirement", "testcase"}: false,
		{"task", "task"}: true, {"task", "issue"}: false, {"issue", "issue"}: false,
		{"issue", "risk"}: true,
	} {
		same(t, types[0]+" to "+types[1], role.Links(types[0], types[1]), want)
	}
	same(t, "a role without rules", polarion.Option{}.Links("task", "issue"), true)
}
