package main

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/runner/scripted"
)

func startDemo(t *testing.T, dir string, flags ...string) *process {
	cmd := exec.Command(program(t, "remit"), slices.Concat([]string{"demo"}, patient, flags)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir} // as under make run, it is not on the PATH
	return start(t, cmd)
}

// asWelcomed runs the set-up that a demo has printed, and then commands.
func asWelcomed(t *testing.T, demo *process, commands string) string {
	demo.await(t, listening)
	printed := regexp.MustCompile(`(?m)^  (export |LEAD=).*$`).FindAllString(readFile(t, demo.logFile), -1)
	shell := exec.Command("sh", "-ec", strings.Join(append(printed, commands), "\n"))
	shell.Dir, shell.Env = repoRoot, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return output(t, shell)
}

func fetch(t testing.TB, url string) string {
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return string(servertest.Must(io.ReadAll(response.Body))(t))
}

func TestDemoPrintsCommandsThatWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	one, other := startDemo(t, dir), startDemo(t, dir, "--data", "lead's own demo")
	const held = `! remit call tracker__create_issue '{"repo": "pump/ui", "title": "Too dim"}' >/dev/null; `
	const list = "REMIT_TOKEN=$LEAD remit held list"
	wantIn(t, asWelcomed(t, other, held+list), "pending", "tracker__create_issue")
	if got := asWelcomed(t, one, list); strings.Contains(got, "tracker__create_issue") {
		t.Errorf("the demos share held calls:\n%s", got)
	}
	wantIn(t, asWelcomed(t, one, list+"; remit task list --needs-person"), "pending", "PU-7", "waiting_input", "waiting_changes")
	wantIn(t, asWelcomed(t, one, "! "+one.await(t, `(remit call .*)`)), "held for approval", "PU-1")
	wantIn(t, asWelcomed(t, one, "remit doctor"), "polarion.project.PU", "runner.builtin", "0 failures, 0 warnings")
	servertest.Same(t, "the revisions", asWelcomed(t, one, "remit policy history | grep -c policy.load"), "2")
	if log := readFile(t, one.logFile); strings.Contains(log, "level=WARN") || strings.Contains(log, "level=ERROR") {
		t.Errorf("the first start complains:\n%s", log)
	}
	browser := signInWith(t, one.await(t, signInLink))
	wantIn(t, browser.post("/signin/demo", "person", "auditor"), `value="auditor" aria-pressed="true"`)
	wantIn(t, readFile(t, filepath.Join(dir, "demo-data/policy/site/example.rego")), "package remit.site")
	wantIn(t, fetch(t, one.await(t, `Polarion stand-in: +(http://127\.0\.0\.1:\S+)`)), "This is not Polarion", "Occlusion alarm")
}

func TestDemoIsHealthyOnlyOnceItIsLoadedForGood(t *testing.T) {
	t.Parallel()
	free := servertest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	address, dir := free.Addr().String(), t.TempDir()
	free.Close()
	demo := startDemo(t, dir, "--listen", address)
	// The demo has the port before it makes its folder, and loads the sample after that.
	servertest.Eventually(t, "the folder is made", func() bool {
		_, err := os.Stat(filepath.Join(dir, "demo-data"))
		return err == nil
	})
	wantIn(t, fetch(t, "http://"+address+"/healthz"), "ok")
	demo.kill()
	wantIn(t, readFile(t, demo.logFile), "The Remit demo is ready")

	// The status is 1 unless every bot user has survived.
	wantIn(t, asWelcomed(t, startDemo(t, dir), "remit polarion status"), "bot-analyst", "bot-tester", "bot-designer")
}

func TestDemoStartsEachSampleTaskAsItSays(t *testing.T) {
	t.Parallel()
	demo := startDemo(t, t.TempDir())
	demo.await(t, listening)
	banner := readFile(t, demo.logFile)
	wantIn(t, banner, "scripted (not an AI")
	samples := regexp.MustCompile(`(?m)^  remit (task|chat) .*$`).FindAllString(banner, -1)
	wantIn(t, asWelcomed(t, demo, "export REMIT_TOKEN=$LEAD\n"+strings.Join(samples, "\n")),
		"scripted-anthropic:scripted", "--option q2=NUMBER",
		"scripted-openai-responses:scripted", "verifies PU-14",
		"scripted-google:scripted", "remit task changes",
		"scripted-openai-chat:scripted", "- pump/billing",
		"remit chat accept")
}

// The real model is a scripted one too, which insists on the key.
func TestDemoUsesTheModelThatItIsGivenUntilToldOtherwise(t *testing.T) {
	t.Parallel()
	const key = "dummy-key-for-this-test"
	maker := scripted.New(scripted.Options{Key: key, Script: func(scripted.Conversation) scripted.Reply {
		return scripted.Reply{Calls: []scripted.Call{{Tool: "submit_for_approval", Arguments: `{"headline": "From the maker", "summary": "Done."}`}}}
	}})
	web := httptest.NewServer(maker)
	defer web.Close()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "key"), key+"\r\n")
	realModel := []string{"--model", "anthropic:small", "--model-url", web.URL, "--model-key-file", "key", "--model-prices", "3,15", "--budget-usd", "2"}
	for _, start := range []struct {
		flags           []string
		banner, submits string
	}{
		{realModel, "anthropic:small (real", "From the maker"},
		{nil, "anthropic:small (real", "From the maker"},
		{[]string{"--model", "scripted"}, "scripted (not an AI", "I have no script for this task"},
	} {
		demo := startDemo(t, dir, start.flags...)
		printed := asWelcomed(t, demo, "remit task create --agent tester --project PU --title Tidy --timeout 1m; remit export")
		wantIn(t, printed, start.submits, "budget_usd: 2\n")
		log := readFile(t, demo.logFile)
		if wantIn(t, log, start.banner); strings.Contains(log+printed, key) {
			t.Errorf("the key is in:\n%s%s", log, printed)
		}
		demo.kill()
	}
	servertest.Same(t, "the maker's requests", len(maker.Requests()), 2)
}
