package polarion_test

import (
	"net/http"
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

func TestAnOptionThatIsNotKeptIsReported(t *testing.T) {
	pu := canned(t, answer(200, "{'data':{'attributes':{'options':[{'id':'old'}]}}}"))
	fails(t, pu.AddOptions(t.Context(), polarion.ItemTypes, polarion.Option{ID: "new"}), polarion.ErrNotKept)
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
