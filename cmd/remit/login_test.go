package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
)

const signInLink = `(http://\S+/signin/link/\w+)\n`

// A browser sends forms to the console.
type browser struct {
	http.Client
	t   *testing.T
	url string
}

func signInWith(t *testing.T, link string) *browser {
	gateway, text, _ := strings.Cut(link, "/signin/")
	b := &browser{http.Client{Jar: servertest.Must(cookiejar.New(nil))(t)}, t, gateway}
	wantIn(t, b.post("/signin/"+text, "password", ""), "Sign out")
	return b
}

func (b *browser) post(path, field, value string) string {
	response, err := b.PostForm(b.url+path, url.Values{field: {value}})
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	return string(servertest.Must(io.ReadAll(response.Body))(b.t))
}

func TestALoginServesOnePersonAtOneGatewayUntilLogout(t *testing.T) {
	t.Parallel()
	g, home := startGateway(t), t.TempDir()
	command := func(line string) *exec.Cmd {
		cmd := exec.Command("sh", "-c", line)
		cmd.Env = bareEnv(t, "HOME="+home, "REMIT_URL="+g.url)
		return cmd
	}
	fails := func(line, want string) {
		t.Helper()
		wantIn(t, output(t, command("! "+line+" 2>&1")), want)
	}
	admin := signInWith(t, g.await(t, signInLink))
	wantIn(t, admin.post("/signin/demo", "person", "admin"), "Only the demo")
	fails("remit token list", "run remit login")

	login := start(t, command("remit login"))
	admin.post("/signin/cli", "code", login.await(t, `/signin/cli .* the code (\S+)\n`))
	login.await(t, "You are signed in to .* as admin")
	config := output(t, command(`find "$HOME" -type f -name '*.json'`))
	servertest.Same(t, "the file's mode", servertest.Must(os.Stat(config))(t).Mode(), 0o600)
	servertest.Same(t, "the token is printed", strings.Contains(readFile(t, login.logFile), "remit_"), false)

	wantIn(t, output(t, command("remit token list")), "login-")
	fails("REMIT_TOKEN=remit_other remit token list", "not one of this gateway's")
	fails("REMIT_URL=$REMIT_URL/other remit token list", "run remit login")
	fails("remit mcp", "set REMIT_AGENT_TOKEN")

	saved := readFile(t, config)
	wantIn(t, output(t, command("remit logout")), "You are signed out")
	fails("remit token list", "run remit login")
	writeFile(t, config, saved)
	fails("remit token list", "the token was revoked")

	g.kill()
	g.restart()
	servertest.Same(t, "a second start prints a link", strings.Contains(readFile(t, g.logFile), "/signin/link/"), false)
}
