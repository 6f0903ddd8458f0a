package main

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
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

func fetch(t *testing.T, url string) string {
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
	const held = `testdata/call tracker__create_issue '{"repo": "pump/ui", "title": "Too dim"}' >/dev/null; `
	const list = "REMIT_TOKEN=$LEAD remit held list"
	wantIn(t, asWelcomed(t, other, held+list), "pending", "tracker__create_issue")
	if got := asWelcomed(t, one, list); got != "" {
		t.Errorf("the demos share held calls:\n%s", got)
	}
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
