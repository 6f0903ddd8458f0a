package affected

import (
	"cmp"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// An errand is what a call does with a repository, a website, a resource or a prompt, in a form that can be compared.
type errand struct{ connection, repository, branch, website, content string }

// inRun returns a call as a run would make it in a fresh task.
func inRun(e engagement, facts input.Facts, to errand) request {
	facts.Work = freshTask(e)
	return request{caller: input.Caller{Agent: e.agent, Project: e.project, Task: "task", Run: "run"}, facts: facts, errand: to}
}

// errandsOn returns an engagement's fetches and pushes on a connection: each
// repository that tells the rosters apart, and then each such branch.
func (p *Pair) errandsOn(e engagement, connection string) (errands []errand) {
	both := func(patterns func(side) []string) []string {
		return examples(telling(patterns(p.sides[0]), patterns(p.sides[1])))
	}
	repositories := both(func(s side) []string { return s.engagement(e).Connections[connection].Scope })
	repositories[len(repositories)-1] = elsewhere + "/" + elsewhere
	branches := both(func(s side) []string { return s.branches(s.connection(connection), e.project) })
	for _, repository := range repositories {
		errands = append(errands, errand{connection: connection, repository: repository})
	}
	for _, repository := range repositories {
		for _, branch := range branches {
			errands = append(errands, errand{connection: connection, repository: repository, branch: branch})
		}
	}
	return errands
}

// codeCalls returns what an engagement could do with a connection's repositories, by git or by the tools that stand in for it.
func (p *Pair) codeCalls(e engagement, connection string) (calls []request) {
	was, is := p.sides[0].connection(connection), p.sides[1].connection(connection)
	git := was.Git+is.Git != ""
	if !git && input.GitHubAPI(was)+input.GitHubAPI(is)+was.Tools[input.PushFiles].Policy+is.Tools[input.PushFiles].Policy == "" {
		return nil
	}
	for _, to := range p.errandsOn(e, connection) {
		if git {
			calls = append(calls, inRun(e, input.Facts{Kind: input.KindGit, Connection: connection}, to))
		}
		// What those tools read and write is judged again, so only then does the scope apply.
		if len(calls) == 0 || calls[0].repository == to.repository {
			tool := map[bool]string{true: "checkout_repository", false: "push_workspace"}[to.branch == ""]
			calls = append(calls, inRun(e, input.Facts{Kind: input.KindTool, Origin: input.FromBuiltin, Tool: tool}, to))
		}
	}
	return calls
}

func (p *Pair) codeCallsOn(connection string) iter.Seq[request] {
	return across(p.usersOf(connection), []string{connection}, func(e engagement, id string) iter.Seq[request] {
		return slices.Values(p.codeCalls(e, id))
	})
}

// errandsOf returns all that an engagement could do with websites, repositories, resources and prompts.
func (p *Pair) errandsOf(e engagement) []request {
	calls := p.webCalls(e)
	for _, id := range keys(p.sides[1].engagement(e).Connections, p.sides[0].engagement(e).Connections) {
		calls = slices.Concat(calls, p.contentCalls(e, id), p.codeCalls(e, id))
	}
	return calls
}

// webCalls returns an engagement's requests to its websites, starting with the new ones.
func (p *Pair) webCalls(e engagement) (calls []request) {
	for _, website := range telling(p.sides[0].engagement(e).Websites, p.sides[1].engagement(e).Websites) {
		calls = append(calls, inRun(e, input.Facts{Kind: input.KindWeb}, errand{website: website}))
	}
	return calls
}

// onErrand returns a request's facts with those that follow from its errand under one roster.
func (p *Pair) onErrand(s side, r request) input.Facts {
	switch f := &r.facts; {
	case f.Kind == input.KindWeb:
		page := url.URL{Scheme: "https", Host: r.website}
		if strings.Contains(r.website, ":") {
			page.Host = "[" + r.website + "]"
		}
		w, _ := input.ExampleWeb(wire.WebRequest{Method: http.MethodGet, URL: page.String()}) // a roster has only hosts
		f.Web = cmp.Or(w, &input.Web{})
	case f.Kind.IsContent():
		f.Content = &input.Content{Operation: input.UseRead, Name: r.content}
	case f.Kind == input.KindGit && r.branch == "":
		f.Git = &input.Git{Operation: input.GitFetch, Repository: r.repository}
	case f.Kind == input.KindGit:
		f.Git = &input.Git{Operation: input.GitPush, Repository: r.repository, Refs: []input.Ref{input.ExampleRef("refs/heads/"+r.branch, input.RefUpdate)}}
	case f.Origin == input.FromBuiltin && input.BuiltinNamed(f.Tool).InWorkspace:
		f.Workspace = p.workspace(s, r)
	}
	return r.facts
}

func (p *Pair) workspace(s side, r request) *input.Workspace {
	w := input.ExampleWorkspace(s.Snapshot, r.caller)
	if r.connection == "" {
		return w
	}
	c, host := s.connection(r.connection), input.CodeHostOf(s.Snapshot, r.caller, r.connection)
	if !p.reviewed(r.connection, input.PushFiles) {
		host.PushFiles = cmp.Or(c.Tools[input.PushFiles].Policy, host.PushFiles)
	}
	if w.Connections = []input.CodeHost{host}; r.branch != "" {
		w.Push = &input.Push{Repository: r.repository, Branch: r.branch}
		if c.Branches != nil {
			w.Push.Branches = &c.Branches
		}
	}
	return w
}

// reviewed reports whether either roster has a review of a tool. A team file has none.
func (p *Pair) reviewed(connection, tool string) bool {
	return slices.ContainsFunc(p.sides[:], func(s side) bool { return s.Review(connection, tool).Status != roster.New })
}
