//go:build !race

package admin_test

import (
	"reflect"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/preset"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

func TestAPresetIsReviewedAndItsMergesShowTheirCommit(t *testing.T) {
	o := st.ParallelOffice(t)
	admin := ct.As(t, o.Gateway, "admin")
	host := upstreamtest.New(t, upstreamtest.Options{})
	host.SetToolsQuietly(st.OfficeTool("merge_pull_request", "Merges."), st.OfficeTool("pull_request_read", "Reads."))
	host.Handle("pull_request_read", func(*upstreamtest.Request) string {
		return upstreamtest.Text(`{"head":{"sha":"c0ffee"},"base":{"ref":"main"}}`)
	})

	page := admin.Get("/admin/connections/~new").Submit("Save", "id", "code", "url", host.URL, "preset", "github", "branches", "bot/*")
	page.Follow("Edit").Lacks("Preset")
	review := page.Submit("Discover tools").Shows("Forbidden in every tool", "A held call is pinned to head.sha base.ref")
	review.In(`[aria-label="pull_request_review_write"]`).Shows("event is approve", "It approves, so it asks every time")
	photograph(t, o.Gateway, "admin", "/admin/connections/code/tools", "tools-preset")
	review.Submit("Save and accept", "tools.pull_request_review_write.always", "never").Shows("The definitions are accepted.")

	want := &roster.Connection{ID: "code", URL: host.URL, Branches: []string{"bot/*"}}
	st.Same(t, "filling in", st.Must(preset.Named("GitHub"))(t).Fill(want), nil)
	edited := want.Tools["pull_request_review_write"]
	edited.Always = new(false)
	want.Tools["pull_request_review_write"] = edited
	if got, _ := o.Core().Roster().Connection("code"); !reflect.DeepEqual(got, want) {
		t.Errorf("the forms changed the preset: %v", roster.Diff(&roster.Team{Connections: []roster.Connection{*want}}, &roster.Team{Connections: []roster.Connection{*got}}))
	}

	o.Apply("agents: [{id: coder, connections: [code]}]\nengagements: [{agent: coder, project: PU, supervisor: lead, connections: {code: {scope: [acme/app]}}}]")
	id := o.Agent("coder", "PU").Hold("code__merge_pull_request", `{"owner":"acme","repo":"app","pullNumber":4711}`)
	held := ct.As(t, o.Gateway, "lead").Get("/held/"+id).Shows("asks to call code__merge_pull_request on acme/app", "c0ffee", "only if this is still so", "4711")
	held.Lacks("Always allow", "Every argument")
	photograph(t, o.Gateway, "lead", "/held/"+id, "held-merge")
}
