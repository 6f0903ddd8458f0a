package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/tools"
	"remit/sandbox/files"
)

var pushSpec = tools.Spec{
	Name: "push_workspace", Required: []string{"repository", "branch", "message"},
	Description: "Sends the text files that you have changed or added in a folder, committed or not, as one commit to a branch of your own, never main. " +
		"It goes through the connection's push_files, so it may wait for approval. Ignored files stay behind. " +
		"Deletions, binary files, links and file modes cannot be sent; the result names them.",
	Arguments: placeArguments + `,
		"branch": {"type": "string", "minLength": 1, "maxLength": 250, "description": "Such as agent/fix-alarm. A new one starts from the default branch."},
		"message": {"type": "string", "minLength": 1, "maxLength": 10000, "description": "The commit's message."}`,
}

type push struct {
	call
	input.Push // as it was judged
}

func (p *push) Facts(ctx context.Context, s *roster.Snapshot) (gateway.Facts, error) {
	facts, err := p.facts(ctx, s, "branch")
	if err != nil {
		return facts, err
	}
	p.Push = input.Push{Repository: p.repository, Branch: p.text("branch")}
	if facts.Workspace.Push = &p.Push; p.connection != nil && p.connection.Branches != nil {
		p.Branches = &p.connection.Branches
	}
	allowed := func(f input.Facts) bool { return p.g.Would(ctx, p.caller, f).Effect != policy.Refuse }
	if facts.Malformed != nil || !p.hasAPI() || !allowed(facts.Facts) || !allowed(p.fetchFacts()) {
		return facts, nil //nolint:nilerr // it is among the facts; and a call that cannot run asks GitHub nothing
	}
	r, err := p.open()
	if err == nil {
		p.DefaultBranch, err = r.defaultBranch(ctx)
	}
	return facts, err
}

func (p *push) hasAPI() bool { return input.GitHubAPI(p.connection) != "" }

func (p *push) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	target, err := p.look(ctx, permit)
	if err != nil {
		return failure(err)
	}
	found, err := p.files.Compare(ctx, p.folder)
	if err != nil {
		return gateway.Result{}, err
	}
	if o := found.Origin; o.Repository != "" && !p.isHere(o.Connection, o.Repository) {
		return gateway.Result{}, fmt.Errorf("the folder %s is a checkout of %.200q from %.64q; give that repository and connection, or another folder", p.folder, o.Repository, o.Connection)
	}
	if err := p.recall(target, found.Pushes); err != nil {
		return gateway.Result{}, err
	}
	c := target.commitOf(found.Changes)
	switch {
	case len(c.conflicts) > 0:
		return gateway.Result{}, fmt.Errorf("nothing was sent, because it would overwrite what has changed on %s since your checkout: %s. "+
			"Check that branch out into another folder, redo your changes there, and push from there", target.from, list(c.conflicts))
	case len(c.send) == 0:
		return answer("Nothing was sent: no text file has changed since the checkout or the last push to "+p.Branch+".", c.caveats(), nil), nil
	}
	return p.send(ctx, permit, c)
}

func (p *push) isHere(connection, repository string) bool {
	return connection == p.connection.ID && strings.EqualFold(repository, p.repository)
}

// look reads what the commit would go on top of, if the connection has an API to ask.
func (p *push) look(ctx context.Context, permit *gateway.Permit) (*target, error) {
	t := &target{from: p.Branch, sent: map[string]string{}}
	if !p.hasAPI() {
		return t, nil
	}
	return t, p.fetch(ctx, permit, func(ctx context.Context, r *repository) (_ string, err error) {
		if p.DefaultBranch == "" {
			return "", errors.New("the policy has just changed; try again")
		}
		if t.tree, err = r.tree(ctx, p.Branch); t.tree == nil && err == nil {
			t.from, t.isNew = p.DefaultBranch, true
			t.tree, err = r.tree(ctx, t.from)
		}
		if t.tree == nil && err == nil {
			err = fmt.Errorf("%s has no branch %s to start from", p.repository, t.from)
		}
		return "Listed the files of " + t.from + ".", err
	})
}

// The arguments of push_files, as GitHub's MCP server has them.
type (
	pushFiles struct {
		Owner   string `json:"owner,omitzero"`
		Repo    string `json:"repo"`
		Branch  string `json:"branch"`
		Message string `json:"message"`
		Files   []file `json:"files"`
	}
	file struct {
		Path    string `json:"path"`
		Content string `json:"content"`
	}
)

func (p *push) arguments(ctx context.Context, c *commit) (*input.Args, error) {
	tooLarge := fmt.Errorf("nothing was sent: the changed files are larger than the limit of %d MiB for one call; "+
		"add what was generated to .gitignore, or push a part first", input.MaxArgs>>20)
	if c.size > input.MaxArgs {
		return nil, tooLarge
	}
	texts, err := p.files.Gather(ctx, p.folder, c.send)
	if err != nil {
		return nil, err
	}
	call := pushFiles{Repo: p.repository, Branch: p.Branch, Message: p.text("message")}
	if p.roster.Review(p.connection.ID, input.PushFiles).Declares("owner") {
		call.Owner, call.Repo, _ = strings.Cut(p.repository, "/")
	}
	for i, text := range texts {
		call.Files = append(call.Files, file{c.send[i].Path, text})
	}
	args, err := input.ArgsOf(call)
	if errors.Is(err, input.ErrArgsTooLarge) {
		return nil, tooLarge
	}
	return args, err
}

func (p *push) send(ctx context.Context, permit *gateway.Permit, c *commit) (gateway.Result, error) {
	name := p.connection.ID + input.Separator + input.PushFiles
	args, err := p.arguments(ctx, c)
	if err != nil {
		return gateway.Result{}, err
	}
	caveats := c.caveats()
	if !p.hasAPI() {
		caveats = append(caveats, "The connection has no github_api, so whether this overwrites someone's change was not checked.")
	}
	ctx = context.WithoutCancel(ctx) // a push that is made must be remembered
	// The supervisor is told what the commit lacks, as the agent is.
	reason := policy.Clip(strings.TrimSpace(p.given.Reason + "\n" + strings.Join(caveats, "\n")))
	v, err := p.g.Call(ctx, permit.Onward(p.caller), gateway.Call{Name: name, Args: args, Reason: reason})
	said := textOf(v.Result)
	switch {
	case errors.Is(err, gateway.ErrMayHaveRun):
		return gateway.Result{}, errors.Join(err, p.remember(ctx, c, "", true))
	case err != nil:
		return gateway.Result{}, fmt.Errorf("%s: %w", name, err)
	case v.Effect != policy.Allow && v.Effect != policy.Hold:
		return failure(&gateway.RefusedError{Verdict: v})
	case v.Result.IsError || v.Result.Error != nil:
		return tools.Text(name+" failed: "+said, true, tools.Meta{}), nil
	}
	if err := p.remember(ctx, c, v.HeldID, false); err != nil {
		caveats = append(caveats, fmt.Sprintf("The push could not be noted in the folder, so the next one may repeat its files: %v.", err))
	}
	what := fmt.Sprintf("%s to %s of %s", plain.Count(len(c.send), "file"), p.Branch, p.repository)
	if v.Effect == policy.Hold {
		advice := fmt.Sprintf("%s. Once approved it is run for you, so do not repeat it; get its result from check_held_call with the id %q.", policy.Reasons(v.Findings), v.HeldID)
		return answer("The push of "+what+" is held for approval.", append([]string{advice}, caveats...), tools.DecisionOf(v)), nil
	}
	return answer("Pushed "+what+".", append(caveats, name+" answered: "+said), nil), nil
}

// answer returns a result whose first line also goes in the ledger.
func answer(note string, more []string, decision *tools.Decision) gateway.Result {
	result := tools.Text(strings.Join(append([]string{note}, more...), "\n"), false, tools.Meta{Decision: decision})
	result.Note = note
	return result
}

// textOf returns the start of what a tool answered, and lets go of the result.
func textOf(result gateway.Result) string {
	if result.Release != nil {
		defer result.Release()
	}
	var answer struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	var text string
	if json.Unmarshal(result.JSON, &answer) == nil && len(answer.Content) > 0 {
		text = answer.Content[0].Text
	}
	return plain.Shorten(cmp.Or(text, string(result.Error), "nothing"), 2000)
}

func (p *push) remember(ctx context.Context, c *commit, held string, unsure bool) error {
	made := files.Push{Connection: p.connection.ID, Repository: p.repository, Branch: p.Branch, Held: held, Unsure: unsure, Blobs: map[string]string{}}
	for _, change := range c.send {
		made.Blobs[change.Path] = change.Now.Blob
	}
	return p.files.Note(ctx, p.folder, made)
}
