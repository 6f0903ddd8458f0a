package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// patience is how long a button waits for an MCP server.
const patience = 20 * time.Second

var toolRoutes = []frame.Route{
	frame.Page(connections.Path+"/{id}/tools", "tools", showTools),
	frame.Action(connections.Path+"/{id}/discover", discover),
	frame.Action(connections.Path+"/{id}/tools", func(v *frame.Visit, s seen) (frame.Done, error) {
		return frame.Done{Notice: "The policies are saved."}, connections.save(v, s, policiesForm)
	}),
	frame.Action(connections.Path+"/{id}/accept", accept),
}

var policies = []option{
	{Label: "Not offered"},
	{Value: roster.PolicyRead, Label: "Runs"},
	{Value: roster.PolicyApprove, Label: "Ask first"},
	{Value: roster.PolicyBlock, Label: "Blocked"},
}

// terms are the fields of one tool's policy.
type terms struct {
	Policy, Scope, Branch, Search, Always, Act field

	Declared roster.Tool // for its cases and its pin, which only a team file changes
}

func (t terms) Fields() []field {
	return []field{t.Policy, t.Scope, t.Branch, t.Search, t.Always, t.Act}
}

// A toolCase tells a case that lifts one of its tool's terms from one that leaves it be.
type toolCase struct {
	roster.Case
	Unscoped, Unbranched bool
}

func (t terms) Cases() (cases []toolCase) {
	for _, w := range t.Declared.When {
		cases = append(cases, toolCase{w, w.Scope != nil && len(w.Scope) == 0, w.Branch != nil && len(w.Branch) == 0})
	}
	return cases
}

// Remark adds to a tool's policy, where there is no room for all its terms.
func (t terms) Remark() string {
	switch {
	case len(t.Declared.When) > 0:
		return "Depends on its arguments"
	case t.Always.Value() != "" || t.Act.Value() != "":
		return "Asks every time"
	default:
		return ""
	}
}

var acts = []option{{Label: "Neither"}, {Value: roster.ActMerge, Label: "Merges"}, {Value: roster.ActApproval, Label: "Approves"}}

func termsOf(c *roster.Connection, name string) terms {
	tool, had := c.Tools[name]
	keep := func() {
		if c.Tools == nil {
			c.Tools = map[string]roster.Tool{}
		}
		if c.Tools[name] = tool; had && tool.Policy == "" {
			delete(c.Tools, name)
		}
	}
	var standing string
	if tool.Always != nil && !*tool.Always {
		standing = "never"
	}
	keepStanding := func() {
		if tool.Always = nil; standing != "" {
			tool.Always = new(false)
		}
	}
	at := "tools." + name
	return terms{
		choice(at+".policy", "Policy", &tool.Policy, policies...).then(keep),
		listOrNone(at+".scope", "Scope templates", &tool.Scope).literal().blank(cmp.Or(join(c.Scope, ", "), "none")).then(keep),
		list(at+".branch", "Branch arguments", &tool.Branch).literal().then(keep),
		list(at+".search", "Search arguments", &tool.Search).literal().then(keep),
		choice(at+".always", "Always allow", &standing, option{Label: "May be given"}, option{Value: "never", Label: "Never"}).then(keepStanding).then(keep),
		choice(at+".act", "Merges or approves", &tool.Act, acts...).then(keep),
		tool,
	}
}

// policiesForm has the tools that the page had, whatever the server lists by now.
func policiesForm(d *desk, c *roster.Connection) (groups []group) {
	for _, name := range d.v.PostForm["tool"] {
		groups = append(groups, group{Fields: termsOf(c, name).Fields()})
	}
	return groups
}

type toolRow struct {
	wire.ToolReview
	Terms terms
}

// Unaccepted reports whether accepting the review would do anything for the tool.
func (t toolRow) Unaccepted() bool { return t.Status != roster.Accepted && t.Status != notListed }

// Change returns the diff without the two lines that name its sides.
func (t toolRow) Change() string { return t.Diff[max(strings.Index(t.Diff, "@@"), 0):] }

// notListed is the status of a tool that has a policy and nothing else.
const notListed roster.ReviewStatus = "not_listed"

type toolsPage struct {
	*entry[roster.Connection]
	Review  *wire.Review // nil until the server has been asked
	Tools   []toolRow
	Pending int
}

func showTools(v *frame.Visit) (p toolsPage, err error) {
	if p.entry, err = connections.open(v); err != nil {
		return p, err
	}
	if p.Review, err = v.LastReview(v.Context(), p.ID); err != nil {
		return p, err
	}
	known := map[string]wire.ToolReview{}
	for name := range p.Entry.Tools {
		known[name] = wire.ToolReview{Name: name, Status: notListed}
	}
	for name, review := range p.Roster.Reviews[p.ID] {
		known[name] = wire.ToolReview{Name: name, Status: review.Status}
	}
	for _, tool := range orZero(p.Review).Tools {
		known[tool.Name] = tool
	}
	var settled []toolRow
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if row := (toolRow{known[name], termsOf(p.Entry, name)}); row.Unaccepted() {
			p.Tools = append(p.Tools, row)
		} else {
			settled = append(settled, row)
		}
	}
	p.Pending, p.Tools = len(p.Tools), append(p.Tools, settled...)
	return p, nil
}

func discover(v *frame.Visit, _ struct{}) (frame.Done, error) {
	ctx, cancel := context.WithTimeout(v.Context(), patience)
	defer cancel()
	id := v.PathValue("id")
	return frame.Done{To: connections.pathOf(id) + "/tools", Notice: "These are the tools that the server lists now."}, errOf(v.Review(ctx, id))
}

type acceptance struct {
	seen
	Digest string
	Tools  []string `form:"tool"` // whose policies come with it
}

// accept saves the policies first, so that no tool is ever offered on terms other than those on the page.
func accept(v *frame.Visit, a acceptance) (frame.Done, error) {
	if len(a.Tools) > 0 {
		if err := connections.save(v, a.seen, policiesForm); err != nil {
			return frame.Done{}, err
		}
	}
	ctx, cancel := context.WithTimeout(v.Context(), patience)
	defer cancel()
	id := v.PathValue("id")
	return frame.Done{To: connections.pathOf(id), Notice: "The definitions are accepted."}, errOf(v.Accept(ctx, id, wire.Acceptance{Digest: a.Digest}))
}
