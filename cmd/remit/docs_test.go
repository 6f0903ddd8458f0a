package main

// TestDocs runs the commands of the README and of every page under docs/. Each
// page gets one shell, in a scratch folder with copies of testdata/ and
// docs/examples/, and with remit on PATH. Its blocks are taken in order:
//
//	```sh                 runs under set -e
//	```console            each "$ " line runs, continued after a final backslash. It must succeed,
//	                      unless it ends in "# exits 1" or the like. If lines follow it, they are
//	                      all that it may print, on both streams: … stands for any text, even of
//	                      several lines, and the amount of white space does not matter
//	```yaml team.yaml     is written to that file; any language will do
//	```text               and any other block is left alone
//
// Comments, which readers do not see, do the rest:
//
//	<!-- not run: WHY -->     skips the next block. Keep it for what needs outside things
//	<!-- needs: PROGRAM -->   skips it if that is not installed, except in CI
//	<!-- run: COMMANDS -->    is a hidden sh block, and may have several lines
//	<!-- meanwhile: … -->     is one too, for a next block that does not end. That block is one command,
//	                          whose output goes to meanwhile.log; it is ended after this one. In it,
//	                          "await TEXT FILE" waits for a file to have a text
//	<!-- varies: WORD … -->   each word, such as an id, stands for whatever is printed in its
//	                          place the first time, and for that same value from then on
//	<!-- gateway -->          starts a gateway on ./data and runs testdata/start.sh, which applies
//	                          testdata/team.yaml and sets REMIT_TOKEN and REMIT_AGENT_TOKEN
//
// A line "remit serve … &" or "remit demo … &" is waited for until it serves, and
// ends with the page, or at "kill $!; wait". It gets a free port, which REMIT_URL names
// and which stands in for 127.0.0.1:8420 in commands, files and output. In the same way,
// testdata/tracker is always serving at http://127.0.0.1:9000/mcp. And the addresses in
// outside stand for a receiver that takes any request.
//
// To run one page: go test ./cmd/remit -run TestDocs/ledger.md

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"remit/gateway/server/servertest"
	"remit/sandbox/sandboxtest"
)

const trackerAddress = "127.0.0.1:9000"

var outside = []string{"https://hooks.example.com", "https://id.example.com", "https://models.example.com", "https://github.com"}

// takeAnything answers a comment on a pull request as GitHub does, and all else with nothing.
func takeAnything(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/issues/7/comments") {
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"html_url": "http://%s/acme/policy/pull/7#issuecomment-1"}`, r.Host)
	}
}

func pages(t *testing.T) []string {
	return append(servertest.Must(filepath.Glob(repoRoot+"/docs/*.md"))(t), repoRoot+"/README.md")
}

func TestDocs(t *testing.T) {
	for _, path := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			newReader(t).follow(readFile(t, path))
		})
	}
}

// A reader does what one page says.
type reader struct {
	t        *testing.T
	dir      string
	toShell  io.Writer
	statuses *os.File
	actual   map[string]string // by what the page says; empty while a word that varies is yet to be seen
}

func newReader(t *testing.T) *reader {
	r := &reader{t: t, dir: t.TempDir(), actual: map[string]string{trackerAddress: startTracker(t)}}
	for _, folder := range []string{"testdata", "docs/examples"} {
		if err := os.CopyFS(filepath.Join(r.dir, folder), os.DirFS(filepath.Join(repoRoot, folder))); err != nil {
			t.Fatal(err)
		}
	}
	r.write("testdata/team.yaml", readFile(t, repoRoot+"/testdata/team.yaml"))

	// Until the page starts a gateway, no command may find its way to a real one.
	nobody := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nobody.Close)
	r.actual[defaultListen] = nobody.Listener.Addr().String()
	receiver := httptest.NewServer(http.HandlerFunc(takeAnything))
	t.Cleanup(receiver.Close)
	for _, address := range outside {
		r.actual[address] = receiver.URL
	}

	statuses, fromShell, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer fromShell.Close()
	t.Cleanup(func() { statuses.Close() })
	shell := exec.Command("sh")
	shell.Dir, shell.Stdout, shell.Env = r.dir, fromShell, bareEnv(t, "REMIT_URL="+nobody.URL)
	r.toShell, r.statuses = servertest.Must(shell.StdinPipe())(t), statuses
	start(t, shell)
	return r
}

var (
	blockOrComment = regexp.MustCompile("(?ms)^( *)```([^\n]*)\n(.*?)^ *```$|^ *<!--(.*?)-->")
	serveLine      = regexp.MustCompile(`(?m)^.*\bremit (?:serve|demo) (?:.*\\\n)*.*& *(?:#.*)?$`)
	consoleCommand = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	exitComment    = regexp.MustCompile(`# exits (\d+)`)
)

func (r *reader) follow(page string) {
	skip, meanwhile := false, ""
	for _, m := range blockOrComment.FindAllStringSubmatch(page, -1) {
		indent, info, comment := m[1], strings.Fields(m[2]), strings.TrimSpace(m[4])
		text := strings.ReplaceAll("\n"+m[3], "\n"+indent, "\n")[1:]
		switch {
		case strings.HasPrefix(comment, "meanwhile:"):
			meanwhile = strings.TrimPrefix(comment, "meanwhile:")
		case meanwhile != "":
			r.script(fmt.Sprintf(alongside, text, meanwhile))
			meanwhile = ""
		case comment != "":
			program, needed := strings.CutPrefix(comment, "needs: ")
			skip = strings.HasPrefix(comment, "not run: ") || needed && !r.has(program)
			r.obey(comment)
		case skip || len(info) == 0:
			skip = false
		case len(info) == 2:
			r.write(info[1], text)
		case info[0] == "sh":
			r.script(text)
		case info[0] == "console":
			r.console(text)
		}
	}
}

// alongside has a shell of its own, so that the page's $! is still its gateway.
const alongside = `(
{ exec %s} >meanwhile.log 2>&1 &
await() { until grep -qs "$1" "$2"; do kill -0 $! || { cat meanwhile.log; exit 1; }; sleep 0.1; done; }
%s
kill $!
wait
)`

func (r *reader) has(program string) (installed bool) {
	r.t.Run(program, func(t *testing.T) {
		sandboxtest.Need(t, program)
		installed = true
	})
	return installed
}

func (r *reader) obey(comment string) {
	switch word, rest, _ := strings.Cut(comment, ":"); word {
	case "run":
		r.script(rest)
	case "gateway":
		r.script("remit serve --data data &\n. testdata/start.sh")
	case "varies":
		for sample := range strings.FieldsSeq(rest) {
			r.actual[sample] = ""
		}
	}
}

func (r *reader) write(name, text string) {
	writeFile(r.t, filepath.Join(r.dir, name), r.substitute(text))
}

func (r *reader) substitute(text string) string {
	for sample, actual := range r.actual {
		text = strings.ReplaceAll(text, sample, cmp.Or(actual, sample))
	}
	return text
}

// script runs commands, stopping to wait for each gateway that they start.
func (r *reader) script(text string) {
	servers := serveLine.FindAllString(text, -1)
	for i, commands := range serveLine.Split(text, -1) {
		if status, log := r.run("set -e\n" + commands + "\nset +e"); status != "0" {
			r.t.Fatalf("this failed:\n%s\n%s", commands, readFile(r.t, log))
		}
		if i < len(servers) {
			r.serve(servers[i])
		}
	}
}

func (r *reader) console(text string) {
	outputs := consoleCommand.Split(text, -1)
	if strings.TrimSpace(outputs[0]) != "" {
		r.t.Fatalf("a console block must start with a command:\n%s", text)
	}
	for i, m := range consoleCommand.FindAllStringSubmatch(text, -1) {
		command, want, wantStatus := m[1], outputs[i+1], "0"
		if exit := exitComment.FindStringSubmatch(command); exit != nil {
			wantStatus = exit[1]
		}
		var status, got string
		if serveLine.MatchString(command) {
			status, got = "0", r.serve(command)
		} else {
			status, got = r.run(command)
			got = readFile(r.t, got)
		}
		if status != wantStatus {
			r.t.Fatalf("$ %s\n%s\nexited with %q, want %s", command, got, status, wantStatus)
		}
		if !r.matches(want, got) {
			r.t.Errorf("$ %s\nprinted:\n%s\nbut the page says:\n%s", command, got, want)
		}
	}
}

// serve starts a gateway, and returns what it logged on the way up.
func (r *reader) serve(line string) (log string) {
	line = strings.ReplaceAll(line, "--listen "+defaultListen, "")
	line = regexp.MustCompile(`\bremit (?:serve|demo) `).ReplaceAllString(line, "${0}"+strings.Join(patient, " ")+" ")
	_, logFile := r.run(line)
	servertest.Eventually(r.t, line+" serves", func() bool {
		if log = readFile(r.t, logFile); strings.Contains("\n"+log, "\nremit: ") {
			r.t.Fatalf("%s\n%s", line, log)
		}
		return regexp.MustCompile(listening).MatchString(log)
	})
	r.actual[defaultListen] = regexp.MustCompile(listening).FindStringSubmatch(log)[1]
	r.run("export REMIT_URL=" + defaultURL)
	return log
}

// run has the page's shell run commands. The status is empty if they ended the shell, or hung.
func (r *reader) run(commands string) (status, logFile string) {
	file := filepath.Join(r.t.TempDir(), "commands")
	writeFile(r.t, file, r.substitute(commands)+"\n")
	fmt.Fprintf(r.toShell, "{ . '%s'; } </dev/null >'%[1]s.log' 2>&1; echo $?\n", file)
	if err := r.statuses.SetReadDeadline(time.Now().Add(5 * time.Minute)); err != nil {
		r.t.Fatal(err)
	}
	status, _ = bufio.NewReader(r.statuses).ReadString('\n')
	return strings.TrimSpace(status), file + ".log"
}

// matches compares output with the page, and learns the words that vary.
func (r *reader) matches(want, got string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	pattern := regexp.QuoteMeta(squeeze(r.substitute(want)))
	if pattern == "" {
		return true
	}
	pattern = regexp.MustCompile(` ?… ?`).ReplaceAllString(pattern, ".*?")
	for sample, actual := range r.actual {
		if actual == "" {
			pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta(sample), fmt.Sprintf(`(?P<x%x>\b[\w-]+\b)`, sample))
		}
	}
	re := regexp.MustCompile("^" + pattern + "$")
	match := re.FindStringSubmatch(squeeze(got))
	for sample := range r.actual {
		if i := re.SubexpIndex(fmt.Sprintf("x%x", sample)); i > 0 && match != nil {
			r.actual[sample] = match[i]
		}
	}
	return match != nil
}
