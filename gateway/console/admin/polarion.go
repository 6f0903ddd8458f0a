package admin

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

var polarion = noun[roster.Polarion]{kind: kind{"/admin/polarion", "Polarion", "Polarion"}, form: polarionForm}

var polarionRoutes = append(polarion.editing(polarion.Path+"/edit", polarionForm),
	frame.Page(polarion.Path, "polarion", showPolarion),
	frame.Action(polarion.Path+"/remove", polarion.remove),
	frame.Reply(polarion.Path+"/setup", "setup", setUp),
	frame.Reply(polarion.Path+"/edits", "edits", takeIn),
)

func polarionForm(_ *desk, p *roster.Polarion) []group {
	return []group{
		{Title: "Server", Hint: "The gateway signs in with the token of a service account.", Fields: []field{
			text("url", "Address", &p.URL).literal().required().hint("Such as https://alm.example.com/polarion."),
			secretName("secret", &p.Secret).required(),
			text("pool", "Project for the pool", &p.Pool).hint("An empty project, in which agents, skills and connections are kept as items."),
			text("transcripts", "Project for transcripts", &p.Transcripts).hint("One that few people can read."),
		}},
		{Title: "Advanced", Rare: true, Fields: []field{
			listOrNone("roles", "Roles of bot users", &p.Roles).hint("In each of their projects. Leave it blank for the default, or write none."),
			list("step_columns", "Test step columns", &p.StepColumns).hint("For a project that has no test case with steps yet."),
			text("ca", "Certificates to trust", &p.CA).as(areaControl).literal().hint("In PEM, beside those of the system."),
			number("requests_per_second", "Most requests a second", &p.RequestsPerSecond),
			number("parallel", "Most requests at a time", &p.Parallel),
			number("poll_seconds", "Seconds between looks for tasks", &p.PollSeconds),
		}},
	}
}

type polarionPage struct {
	*entry[roster.Polarion]
	Backlog    *wire.PolarionStatus // nil without a Polarion
	Waiting    []wire.WaitingJob
	Pager      frame.Pager
	Credential *credential
}

func showPolarion(v *frame.Visit) (p polarionPage, err error) {
	if p.entry, err = polarion.open(v); err != nil || p.Team.Polarion == nil {
		return p, err
	}
	if p.Backlog, err = v.PolarionBacklog(v.Context()); err != nil {
		return p, err
	}
	p.Waiting, p.Pager = frame.Paged(v, p.Backlog.Waiting)
	p.Credential, err = p.credential(p.Entry.Secret)
	return p, err
}

// A setupForm is a dry run unless it says otherwise, which only the page of a dry run does.
type setupForm struct {
	Projects      string
	DropLinkRules bool `form:"drop_link_rules"`
	Apply         bool
}

type setupPage struct {
	*wire.SetupReport
	Form setupForm
}

func setUp(v *frame.Visit, f setupForm) (setupPage, error) {
	report, err := v.SetUpPolarion(v.Context(), wire.Setup{Projects: split[string](f.Projects, ","), DropLinkRules: f.DropLinkRules, DryRun: !f.Apply})
	return setupPage{report, f}, err
}

// An editsForm is a dry run unless it has the digest of one.
type editsForm struct {
	Force  bool
	Expect string
}

type editsPage struct {
	*wire.TakenIn
	Force bool
}

func takeIn(v *frame.Visit, f editsForm) (editsPage, error) {
	taken, err := v.ApplyFromPolarion(v.Context(), wire.FromPolarion{DryRun: f.Expect == "", Force: f.Force, Expect: f.Expect})
	if conflict, ok := errors.AsType[*roster.ConflictError](err); ok {
		var sides []string
		for _, c := range conflict.Conflicts {
			sides = append(sides, fmt.Sprintf("%s %s %s is %s here and %s in Polarion", c.Kind, c.ID, c.Field, cmp.Or(c.Live, "not set"), cmp.Or(c.InFile, "not set")))
		}
		err = frame.Fail(http.StatusConflict, "The edits would undo what was set in the gateway: %s. Tick “Overwrite” to take them in even so.", strings.Join(sides, "; "))
	} else if overlap, ok := errors.AsType[ops.OverlapError](err); ok {
		err = frame.Fail(http.StatusConflict, "%v; tick “Overwrite” to replace it, or drop the edit by emptying the item's definition", overlap)
	}
	return editsPage{taken, f.Force}, err
}
