package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/input"
	"remit/gateway/ops"
	"remit/gateway/policy/check"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

type tryPage struct {
	Kind    string
	Team    *roster.Team
	Bundles []choice
	Pushes  []push

	Connected, BuiltIn []string // tools
	Tried              *ops.Tried
	Detailed           bool // the verdict rests on fields that are folded away at first
}

// A push is something that git can do to a branch.
type push struct {
	Name, Label, change string
	discards            input.Discards
}

var pushes = []push{
	{"update", "Push more commits to a branch", input.RefUpdate, input.DiscardsNothing},
	{"create", "Push a new branch", input.RefCreate, input.DiscardsNothing},
	{"force-own", "Force-push over its own commits", input.RefUpdate, input.DiscardsOwn},
	{"force", "Force-push over other people's commits", input.RefUpdate, input.DiscardsOthers},
	{"delete", "Delete a branch with other people's commits", input.RefDelete, input.DiscardsOthers},
}

func trialForm(v *frame.Visit) (*tryPage, error) { return formFor(v, v.URL.Query().Get("kind")) }

func formFor(v *frame.Visit, kind string) (*tryPage, error) {
	bundles, _, err := bundleChoices(v)
	if err != nil {
		return nil, err
	}
	live, err := v.Roster(v.Context(), wire.Active)
	if err != nil {
		return nil, err
	}
	p := &tryPage{Kind: string(input.KindTool), Team: &live.Roster.Team, Bundles: bundles, Pushes: pushes}
	if kind == string(input.KindGit) || kind == string(input.KindWeb) {
		p.Kind = kind
	}
	for _, name := range slices.Sorted(maps.Keys(check.CatalogOf(roster.NewSnapshot(0, live.Roster)))) {
		if strings.Contains(name, input.Separator) {
			p.Connected = append(p.Connected, name)
		} else {
			p.BuiltIn = append(p.BuiltIn, name)
		}
	}
	return p, nil
}

// GitHosts lists the connections that serve git.
func (p *tryPage) GitHosts() []roster.Connection {
	return slices.DeleteFunc(slices.Clone(p.Team.Connections), func(c roster.Connection) bool { return c.Git == "" })
}

type tryForm struct {
	check.TrialTarget

	Engagement            string `form:"engagement,required"`
	Kind, Revision, Facts string
	Outside               bool
	Time                  time.Time

	Tool, Args                           string
	Connection, Repository, Push, Branch string
	Method, URL                          string
}

func try(v *frame.Visit, f tryForm) (*tryPage, error) {
	p, err := formFor(v, f.Kind)
	if err != nil {
		return nil, err
	}
	t := check.Trial{
		Kind: input.Kind(p.Kind), InTask: !f.Outside, Time: f.Time, Facts: f.Facts, Tool: f.Tool, Target: f.TrialTarget,
		Connection: f.Connection, Repository: strings.TrimSpace(f.Repository), Method: f.Method, URL: strings.TrimSpace(f.URL),
	}
	t.Agent, t.Project, _ = strings.Cut(f.Engagement, "/")
	if err := cmp.Or(complete(t), f.readArgs(&t), f.readPush(&t)); err != nil {
		return nil, err
	}
	p.Detailed = f.Outside || f.Facts != "" || !f.Time.IsZero()
	p.Tried, err = v.Try(v.Context(), cmp.Or(f.Revision, wire.Active), t)
	return p, err
}

func complete(t check.Trial) error {
	switch {
	case t.Kind == input.KindTool && t.Tool == "":
		return frame.Invalid("tool", "choose a tool")
	case t.Kind == input.KindGit && t.Repository == "":
		return frame.Invalid("repository", "give the repository's path on its host, such as acme/app")
	case t.Kind == input.KindWeb && t.URL == "":
		return frame.Invalid("url", "give the page's address")
	default:
		return nil
	}
}

func (f tryForm) readArgs(t *check.Trial) (err error) {
	if strings.TrimSpace(f.Args) == "" {
		return nil
	}
	if t.Args, err = input.ParseArgs([]byte(f.Args)); err != nil {
		return frame.Invalid("args", "give the arguments as a JSON object: %v", err)
	}
	return nil
}

func (f tryForm) readPush(t *check.Trial) error {
	i, branch := slices.IndexFunc(pushes, func(p push) bool { return p.Name == f.Push }), strings.TrimSpace(f.Branch)
	switch {
	case f.Push == "":
	case i < 0:
		return frame.Invalid("push", "choose from the list")
	case branch == "":
		return frame.Invalid("branch", "a push needs a branch")
	default:
		t.Refs = []input.Ref{{Name: branch, Change: pushes[i].change, Discards: pushes[i].discards}}
	}
	return nil
}
