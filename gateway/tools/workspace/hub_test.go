package workspace_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

const (
	hubToken     = "ghp_0123456789abcdefghij"
	archiveToken = "ARCHIVETOKEN"
)

// A hub is a stand-in for GitHub: its API, the other host that serves archives,
// and its MCP server's push_files. It has one private repository, acme/app,
// which is a real one of git's, and whose default branch is trunk.
type hub struct {
	API string
	MCP *upstreamtest.Server

	t   *testing.T
	dir string

	mu       sync.Mutex
	requests []string
	faults   map[string]http.HandlerFunc // for the next request whose path has the key in it
}

var pushFilesTool = strings.Join(strings.Fields(`{"name":"push_files","inputSchema":{"type":"object","required":["owner","repo","branch","files","message"],"properties":{
	"owner":{"type":"string"},"repo":{"type":"string"},"branch":{"type":"string"},"message":{"type":"string"},
	"files":{"type":"array","items":{"type":"object","additionalProperties":false,"required":["path","content"],
	"properties":{"path":{"type":"string"},"content":{"type":"string"}}}}}}}`), "")

func startHub(t *testing.T) *hub {
	h := &hub{t: t, dir: t.TempDir(), MCP: upstreamtest.New(t, upstreamtest.Options{Token: hubToken}), faults: map[string]http.HandlerFunc{}}
	h.git(`git init -qb trunk; mkdir src; echo '*.log' > .gitignore; for f in README src/alarm.c src/pump.c old run.sh tool; do echo original > $f; done
		chmod +x run.sh; git add -A; git commit -qm First; git tag v1; echo later > NEWS; git add -A; git commit -qm Second; git checkout -q --detach`)
	h.MCP.SetToolsQuietly(pushFilesTool)
	h.MCP.Handle("push_files", h.pushFiles)
	archives := h.serve("", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("token") != archiveToken {
			http.NotFound(w, r)
			return
		}
		h.answer(w, http.StatusNotFound, `git archive --format=tar.gz --prefix=acme-app-1234567/ "$1"`, strings.TrimPrefix(r.URL.Path, "/archive/"))
	}))
	h.API = h.serve("Bearer "+hubToken, h.api(archives)) + "/api/v3"
	return h
}

// serve starts a host that must be given exactly that authorization.
func (h *hub) serve(authorization string, handler http.Handler) string {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != authorization {
			h.t.Errorf("%s came with the authorization %q", r.URL, got)
		}
		answer := handler
		h.mu.Lock()
		h.requests = append(h.requests, r.URL.Path)
		for part, fault := range h.faults {
			if strings.Contains(r.URL.Path, part) {
				answer = fault
				delete(h.faults, part)
			}
		}
		h.mu.Unlock()
		answer.ServeHTTP(w, r)
	}))
	h.t.Cleanup(web.Close)
	return web.URL
}

func (h *hub) api(archives string) http.Handler {
	mux := http.NewServeMux()
	get := func(path string, missing int, script string) {
		mux.HandleFunc("GET /api/v3/repos/acme/app"+path, func(w http.ResponseWriter, r *http.Request) {
			h.answer(w, missing, script, r.PathValue("x"), r.Header.Get("Accept"), r.URL.RawQuery)
		})
	}
	get("", http.StatusNotFound, `echo '{"full_name":"acme/app","default_branch":"trunk"}'`)
	get("/commits/{x...}", http.StatusUnprocessableEntity, `id=$(git rev-parse --verify "$1^{commit}"); test "$2" = application/vnd.github.v3.sha; printf $id`)
	get("/git/ref/{x...}", http.StatusNotFound, `id=$(git show-ref --verify -s "refs/$1"); echo '{"object":{"type":"commit","sha":"'$id'"}}'`)
	get("/git/commits/{x}", http.StatusNotFound, `id=$(git rev-parse --verify "$1^{tree}"); echo '{"tree":{"sha":"'$id'"}}'`)
	get("/git/trees/{x}", http.StatusNotFound, `printf '{"truncated":false,"tree":[%s]}' \
		"$(git ls-tree -t ${3:+-r} --format='{"path":"%(path)","mode":"%(objectmode)","type":"%(objecttype)","sha":"%(objectname)"}' "$1" | paste -sd,)"`)
	mux.HandleFunc("GET /api/v3/repos/acme/app/tarball/{ref...}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, archives+"/archive/"+r.PathValue("ref")+"?token="+archiveToken, http.StatusFound)
	})
	return mux
}

func (h *hub) answer(w http.ResponseWriter, missing int, script string, args ...string) {
	out, err := h.run(script, args...)
	if err != nil {
		out = []byte(`{"message":"Not Found"}`)
		w.WriteHeader(missing)
	}
	_, _ = w.Write(out)
}

// pushFiles does as the real one: it starts a missing branch from the default one,
// writes over whatever is there, and gives every file the mode 100644.
func (h *hub) pushFiles(r *upstreamtest.Request) string {
	var call struct {
		Owner, Repo, Branch, Message string
		Files                        []struct{ Path, Content string }
	}
	err := json.Unmarshal([]byte(r.Args), &call, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true))
	if err != nil || call.Owner != "acme" || call.Repo != "app" || call.Message == "" {
		return `{"isError":true,"content":[{"type":"text","text":"failed to get branch reference"}]}`
	}
	args := []string{call.Branch, call.Message}
	for _, f := range call.Files {
		args = append(args, f.Path, f.Content)
	}
	out, err := h.run(`export GIT_INDEX_FILE=.git/pushing; ref=refs/heads/$1 message=$2; shift 2
		parent=$(git show-ref --verify -s "$ref" || git rev-parse trunk); git read-tree $parent
		while [ $# -gt 0 ]; do git update-index --add --cacheinfo 100644 $(printf %s "$2" | git hash-object -w --stdin) "$1"; shift 2; done
		git update-ref "$ref" $(git commit-tree -p $parent -m "$message" $(git write-tree)); printf '{"ref":"%s"}' "$ref"`, args...)
	if err != nil {
		return r.Fail(-32603, err.Error())
	}
	return upstreamtest.Text(string(out))
}

func (h *hub) run(script string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(h.t.Context(), "sh", slices.Concat([]string{"-ec", script, "sh"}, args)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.Env = h.dir, &stderr, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Author", "GIT_AUTHOR_EMAIL=author@example.com", "GIT_COMMITTER_NAME=Author", "GIT_COMMITTER_EMAIL=author@example.com")
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %s", script, cmp.Or(stderr.String(), err.Error()))
	}
	return out, nil
}

// git has a person work on the repository, and returns the output on one line.
func (h *hub) git(script string) string {
	h.t.Helper()
	return strings.Join(strings.Fields(string(servertest.Must(h.run(script))(h.t))), " ")
}

// edit has a person commit a change to one file.
func (h *hub) edit(branch, file, content string) {
	h.t.Helper()
	h.git(fmt.Sprintf("git checkout -q %s; echo %s > %s; git add -A; git commit -qm Edit; git checkout -q --detach", branch, content, file))
}

// last returns the files of a branch's last commit.
func (h *hub) last(branch string) string {
	h.t.Helper()
	return h.git("git diff --name-only " + branch + "^ " + branch)
}

func (h *hub) fail(part string, fault http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults[part] = fault
}

// seen counts the requests and calls that have arrived.
func (h *hub) seen() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.requests) + len(h.MCP.Calls())
}
