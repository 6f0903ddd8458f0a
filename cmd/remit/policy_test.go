package main

import (
	"os"
	"path/filepath"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

func TestShadowListsDisagreementsAsTheyComeAndChangesNothing(t *testing.T) {
	up, g, dir := upstreamtest.New(t, upstreamtest.Options{}), startGateway(t), t.TempDir()
	agent := servertest.NewAgent(t, g.url, g.apply(`
connections: [{id: up, url: "`+up.URL+`", tools: {echo: read}}]
agents: [{id: analyst, connections: [up]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, connections: {up: {}}}]`, "up"))
	g.remit("policy", "init", dir)
	writeFile(t, filepath.Join(dir, "site/large.rego"),
		"package remit.site\n\n"+`hold contains {"rule": "site.large", "reason": "it is large"} if input.args.n > 100`)

	shadow := start(t, g.command("policy", "diff", "active", dir, "--follow", "--json"))
	shadow.await(t, "Following")
	agent.Expect("ran", "up__echo", `{"n":100}`)
	agent.Expect("ran", "up__echo", `{"n":101}`)
	shadow.await(t, `\{"id":"`+g.calls()[1].ID+`","shift":"narrowed","old":"allow","new":"hold","rules":\["site.large"\]\}`)
	if err := shadow.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	shadow.await(t, `1 of \d+ live calls were decided differently`)
}

func TestWatchTestsEachSave(t *testing.T) {
	offline, dir := &served{t: t}, t.TempDir()
	offline.remit("policy", "init", dir)
	watch := start(t, offline.command("policy", "test", dir, "--watch"))
	watch.await(t, "PASS")
	writeFile(t, filepath.Join(dir, "site/data.yaml"), "hold_hour: 1\n")
	watch.await(t, `(?s)did you mean hold_hours.*FAIL`)
	writeFile(t, filepath.Join(dir, "site/data.yaml"), "hold_hours: 1\n")
	watch.await(t, `(?s)FAIL.*PASS`)
}
