package demo

import (
	"context"
	"crypto/subtle"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A tracker is the sample MCP server. It obeys whoever has its token, so that
// every limit that an agent meets is the gateway's.
type tracker struct {
	file string

	mu    sync.Mutex
	repos repositories // guarded by mu; the same as the file
}

// repositories holds each one's issues, which are numbered from 1.
type repositories map[string][]issue

type issue struct {
	Title string `json:"title" jsonschema:"The issue in one line."`
	Body  string `json:"body,omitempty" jsonschema:"The details."`
}

type inRepo struct {
	Repo string `json:"repo" jsonschema:"The repository, such as pump/firmware or pump/ui."`
}

type issueRef struct {
	inRepo
	Number int `json:"number" jsonschema:"The issue's number."`
}

type newIssue struct {
	inRepo
	issue
}

func seedTracker(file string) error {
	repos, err := readSample[repositories]("tracker.yaml")
	if err != nil {
		return err
	}
	return writeJSON(file, repos)
}

func openTracker(file string) (*tracker, error) {
	t := &tracker{file: file}
	return t, readJSON(file, &t.repos)
}

func (t *tracker) handler(token string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "sample-tracker", Title: "Remit's sample tracker", Version: "1"}, nil)
	addTool(server, t, "list_repos", "List the sample tracker's repositories, as a JSON array of their names.", t.listRepos)
	addTool(server, t, "list_issues", "List a repository's issues in the sample tracker.", t.listIssues)
	addTool(server, t, "get_issue", "Read an issue in the sample tracker.", t.getIssue)
	addTool(server, t, "create_issue", "Open an issue in the sample tracker.", t.createIssue)
	addTool(server, t, "delete_repo", "Delete a repository from the sample tracker, with all its issues.", t.deleteRepo)
	mcp.AddTool(server, &mcp.Tool{Name: "render_display", Description: "Draw the sample pump's display, as a PNG image."}, renderDisplay)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "This is the demo's sample tracker. Only the gateway has its token.", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// addTool adds a tool that answers with text, and runs with t locked.
func addTool[In any](server *mcp.Server, t *tracker, name, description string, run func(In) (string, error)) {
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: description}, func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		text, err := run(in)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
	})
}

func (t *tracker) issues(repo string) ([]issue, error) {
	issues, ok := t.repos[repo]
	if !ok {
		return nil, fmt.Errorf("the sample tracker has no repository %q", repo)
	}
	return issues, nil
}

func (t *tracker) listRepos(struct{}) (string, error) {
	names, err := json.Marshal(slices.Sorted(maps.Keys(t.repos)))
	return string(names), err
}

func (t *tracker) listIssues(in inRepo) (string, error) {
	issues, err := t.issues(in.Repo)
	lines := []string{"The issues of " + in.Repo + ":"}
	for i, is := range issues {
		lines = append(lines, fmt.Sprintf("#%d %s", i+1, is.Title))
	}
	return strings.Join(lines, "\n"), err
}

func (t *tracker) getIssue(in issueRef) (string, error) {
	issues, err := t.issues(in.Repo)
	if err != nil {
		return "", err
	}
	if in.Number < 1 || in.Number > len(issues) {
		return "", fmt.Errorf("%s has no issue %d; they go from 1 to %d", in.Repo, in.Number, len(issues))
	}
	is := issues[in.Number-1]
	return fmt.Sprintf("%s#%d %s\n\n%s", in.Repo, in.Number, is.Title, is.Body), nil
}

func (t *tracker) createIssue(in newIssue) (string, error) {
	issues, err := t.issues(in.Repo)
	if err != nil {
		return "", err
	}
	err = t.change(func(repos repositories) { repos[in.Repo] = append(slices.Clone(issues), in.issue) })
	return fmt.Sprintf("Opened %s#%d.", in.Repo, len(issues)+1), err
}

func (t *tracker) deleteRepo(in inRepo) (string, error) {
	if _, err := t.issues(in.Repo); err != nil {
		return "", err
	}
	return "Deleted " + in.Repo + ".", t.change(func(repos repositories) { delete(repos, in.Repo) })
}

// change takes effect only once it is on disk.
func (t *tracker) change(edit func(repositories)) error {
	next := maps.Clone(t.repos)
	edit(next)
	if err := writeJSON(t.file, next); err != nil {
		return err
	}
	t.repos = next
	return nil
}
