package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/polarion"
)

// A standinProcess is remit polarion standin, with what it printed.
type standinProcess struct {
	*process
	url, project, token string
}

func startStandin(t *testing.T, flags ...string) standinProcess {
	cmd := exec.Command(program(t, "remit"), append([]string{"polarion", "standin", "--listen", "localhost:0"}, flags...)...)
	cmd.Env = bareEnv(t)
	p := start(t, cmd)
	p.await(t, listening)
	exported := func(name string) string { return p.await(t, `export REMIT_POLARION_`+name+`=(\S+)`) }
	return standinProcess{p, exported("URL"), exported("PROJECT"), exported("TOKEN")}
}

func (s standinProcess) as(t *testing.T, token string) *polarion.Client {
	server := servertest.Must(polarion.New(polarion.Options{URL: s.url}))(t)
	t.Cleanup(server.Close)
	return server.As(token)
}

func TestTheStandinKeepsItsDataAndTokensWhenStopped(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "new folder", "polarion.json")
	first := startStandin(t, "--release", "2512", "--data", file)
	first.await(t, "stand-in for Polarion 2512, not Polarion")
	admin := first.as(t, first.token)
	if m := servertest.Must(admin.Metadata(t.Context()))(t); m.Release != polarion.Release2512 {
		t.Errorf("it acts as %d", m.Release)
	}
	values := polarion.Values{"type": polarion.ValueOf("task"), "title": polarion.ValueOf("Kept")}
	id := servertest.Must(admin.Project(first.project).CreateItems(t.Context(), values))(t)[0]
	if err := first.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if <-first.ended; !first.ProcessState.Success() {
		t.Errorf("it ended with %v", first.ProcessState)
	}

	project := startStandin(t, "--data", file).as(t, first.token).Project(first.project)
	if item := servertest.Must(project.Item(t.Context(), id, polarion.Summary))(t); item.Title != "Kept" {
		t.Errorf("the item is now %+v", item)
	}
}

func TestSetupCanBePointedAtTheStandin(t *testing.T) {
	t.Parallel()
	s, g := startStandin(t, "--token-for", "analyst"), startGateway(t)
	give := func(stdin string, args ...string) {
		cmd := g.command(args...)
		cmd.Stdin = strings.NewReader(stdin)
		output(t, cmd)
	}
	give(s.token, "secret", "set", "polarion")
	give(`polarion: {url: "`+s.url+`", secret: polarion, pool: POOL}
people: [{id: lead, projects: [SCRATCH]}]
agents: [{id: analyst, polarion: {user: analyst, secret: analyst}}]
engagements: [{agent: analyst, project: SCRATCH, supervisor: lead}]
`, "apply", "-f", "-")
	wantIn(t, g.remit("polarion", "setup"), "Made ")
	wantIn(t, g.remit("polarion", "setup"), "Nothing to change")
	bot := s.as(t, s.await(t, `The token of analyst: (\S+)`))
	wantIn(t, servertest.Must(bot.Project(s.project).Name(t.Context()))(t), "Scratch")
}

func TestTheStandinRefusesBadFlags(t *testing.T) {
	t.Parallel()
	const settings = `{"name": "not the stand-in's"}`
	other := filepath.Join(t.TempDir(), "other.json")
	writeFile(t, other, settings)
	for flag, want := range map[string]string{
		"--listen=0.0.0.0:0": "loopback", "--listen=:0": "loopback", "--listen=": "loopback",
		"--release=2506": "2512 or 2606", "--data=" + other: "other.json",
	} {
		cmd := exec.Command(program(t, "remit"), "polarion", "standin", "--listen=127.0.0.1:0", flag)
		var stdout bytes.Buffer
		cmd.Env, cmd.Stdout = bareEnv(t), &stdout
		p := start(t, cmd)
		p.await(t, want)
		if <-p.ended; p.ProcessState.ExitCode() != 2 || stdout.Len() > 0 {
			t.Errorf("%s ended with %v, and printed %q", flag, p.ProcessState, &stdout)
		}
	}
	if got := readFile(t, other); got != settings {
		t.Errorf("another program's file now holds %.80s", got)
	}
}
