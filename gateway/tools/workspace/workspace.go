// Package workspace has the tools that carry a repository into and out of a
// sandbox, for a connection that has no git remote.
//
// They hold no rule about repositories. What they read of one is judged as a git
// fetch, and what they write as a call of the connection's push_files, each with
// a decision of its own. So scope, holds and a site's rules apply as anywhere else.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	"remit/gateway/tools"
	"remit/sandbox/files"
)

// New returns the tools.
func New(g *gateway.Gateway, boxes *sandboxes.Registry) tools.Builtins {
	start := func(caller gateway.Caller, facts gateway.Facts) call {
		return call{g: g, files: tools.Files(boxes, caller), caller: caller, given: facts}
	}
	box := tools.Builtins{
		checkoutSpec.Builtin(func(caller gateway.Caller, facts gateway.Facts) gateway.Action {
			return &checkout{start(caller, facts)}
		}),
		pushSpec.Builtin(func(caller gateway.Caller, facts gateway.Facts) gateway.Action {
			return &push{call: start(caller, facts)}
		}),
	}
	for i := range box {
		box[i].InWorkspace = true
	}
	return box
}

// placeArguments are those of both tools.
const placeArguments = `
	"repository": {"type": "string", "maxLength": 200, "pattern": "^[A-Za-z0-9][A-Za-z0-9_-]*/[A-Za-z0-9._-]+$", "description": "Its owner/name, such as acme/app."},
	"folder": {"type": "string", "maxLength": 1000, "description": "Its folder in the workspace; by default the repository's name."},
	"connection": {"type": "string", "maxLength": 64, "description": "Needed only if you have several that could serve."}`

// A call is what both tools know.
type call struct {
	g      *gateway.Gateway
	files  files.Client
	caller gateway.Caller
	given  gateway.Facts // as far as they are the same for all tools

	// What was judged, set by facts.
	roster             *roster.Snapshot
	connection         *roster.Connection // nil if the call is malformed
	repository, folder string
}

// text returns an argument, or "" if it is not text.
func (c *call) text(argument string) string {
	text, _ := c.given.Args.Values()[argument].(string)
	return text
}

// facts settles where the call acts. Ref is its argument that names a ref.
func (c *call) facts(ctx context.Context, s *roster.Snapshot, ref string) (facts gateway.Facts, err error) {
	facts = c.given
	if facts.Workspace, err = c.g.WorkspaceOf(s, c.caller); err != nil {
		return facts, err
	}
	c.roster, c.repository = s, c.text("repository")
	c.folder = cmp.Or(c.text("folder"), path.Base(c.repository))
	c.connection, err = c.choose(ctx, facts.Workspace)
	facts.Malformed = cmp.Or(facts.Malformed, err, checkRepository(c.repository), checkRef(ref, c.text(ref)))
	return facts, nil
}

// choose narrows w to the connection that the call names, or else to the only one for which the tool is offered.
func (c *call) choose(ctx context.Context, w *input.Workspace) (*roster.Connection, error) {
	var usable []string
	for _, host := range w.Connections {
		offer := input.Facts{Kind: input.KindOffer, Origin: input.FromBuiltin, Tool: c.given.Tool}
		offer.Workspace = &input.Workspace{Sandboxed: w.Sandboxed, Connections: []input.CodeHost{host}}
		if c.g.Would(ctx, c.caller, offer).Effect == policy.Allow {
			usable = append(usable, host.ID)
		}
	}
	id := c.text("connection")
	if id == "" && len(usable) == 1 {
		id = usable[0]
	} else if id == "" {
		return nil, fmt.Errorf("give connection, as one of %q", usable)
	}
	w.Connections = []input.CodeHost{input.CodeHostOf(c.roster, c.caller, id)}
	if connection, _ := c.roster.Connection(id); connection != nil {
		return connection, nil
	}
	return nil, fmt.Errorf("there is no connection %q", id)
}

// checkRepository rules out the names that the schema lets through, and that would lead elsewhere in a URL.
func checkRepository(repository string) error {
	if slices.Contains([]string{".", ".."}, path.Base(repository)) {
		return fmt.Errorf("%q is not a repository's owner/name", repository)
	}
	return nil
}

func checkRef(argument, name string) error {
	if name != "" && (plumbing.NewBranchReferenceName(name).Validate() != nil || strings.ContainsAny(name, "%#") || strings.HasPrefix(name, "refs/")) {
		return fmt.Errorf("%s: %.200q is not a plain name that git allows, such as agent/fix-alarm", argument, name)
	}
	return nil
}

// fetchFacts describes reading the repository.
func (c *call) fetchFacts() input.Facts {
	return input.Facts{Kind: input.KindGit, Connection: c.connection.ID, Git: &input.Git{Operation: input.GitFetch, Repository: c.repository}}
}

// fetch calls read if the policy lets the agent fetch from the repository. Its note goes in the ledger.
func (c *call) fetch(ctx context.Context, permit *gateway.Permit, read func(context.Context, *repository) (note string, _ error)) error {
	v, err := c.g.Do(ctx, permit.Onward(c.caller), fetching{c, read})
	if err == nil && v.Effect != policy.Allow {
		return &gateway.RefusedError{Verdict: v}
	}
	return err
}

type fetching struct {
	*call
	read func(context.Context, *repository) (string, error)
}

func (f fetching) Facts(context.Context, *roster.Snapshot) (gateway.Facts, error) {
	return gateway.Facts{Facts: f.fetchFacts(), Reason: f.given.Reason}, nil
}

func (f fetching) Run(ctx context.Context, _ *gateway.Permit) (result gateway.Result, _ error) {
	r, err := f.open()
	if err == nil {
		result.Note, err = f.read(ctx, r)
	}
	return result, err
}

// failure answers with the refusal of a further action as if it were the call's own.
func failure(err error) (gateway.Result, error) {
	refusal, refused := errors.AsType[*gateway.RefusedError](err)
	if !refused {
		return gateway.Result{}, err
	}
	result := tools.Text("Refused: "+policy.Reasons(refusal.Findings), true, tools.Meta{Decision: tools.DecisionOf(refusal.Verdict)})
	result.Note = "refused in decision " + refusal.ID.String()
	return result, nil
}
