package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"remit/gateway/plain"
	"remit/gateway/wire"
)

// polarionProbes share one round of sign-ins, and one dry run of the setup.
func (v *visit) polarionProbes(ctx context.Context) []probe {
	config := v.team.Polarion
	if config == nil {
		return nil
	}
	status := sync.OnceValues(func() (*wire.PolarionStatus, error) { return v.Mirror.Status(ctx) })
	var work, bots []string
	for _, e := range v.team.Engagements {
		work = append(work, e.Project)
	}
	setup := sync.OnceValue(func() dryRun { return v.dryRun(ctx, distinct(work)) })
	withStatus := func(check func(*finding, *wire.PolarionStatus)) func(context.Context, *finding) {
		return func(_ context.Context, f *finding) {
			if s, err := status(); !f.broke(err) {
				check(f, s)
			}
		}
	}
	probes := []probe{{"polarion", withStatus(v.checkPolarion)}}
	for _, e := range v.engaged() {
		if agent, _ := v.Agent(e.Agent); agent.Polarion != nil {
			bots = append(bots, e.Agent)
		}
	}
	for _, agent := range distinct(bots) {
		probes = append(probes, probe{"polarion.token." + agent, withStatus(func(f *finding, s *wire.PolarionStatus) { v.checkAccount(f, s, agent) })})
	}
	for _, project := range distinct(slices.Concat(work, []string{config.Pool, config.Transcripts})) {
		probes = append(probes, probe{"polarion.project." + project, withStatus(func(f *finding, s *wire.PolarionStatus) {
			setup().check(f, s, project)
		})})
	}
	return probes
}

func distinct(words []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(words))), func(word string) bool { return word == "" })
}

func (v *visit) checkPolarion(f *finding, status *wire.PolarionStatus) {
	v.checkAccount(f, status, "")
	if status.Release != 0 {
		f.ok("Release %d. %s", status.Release, f.summary)
	}
	if i := slices.IndexFunc(status.Waiting, func(job wire.WaitingJob) bool { return job.Problem != "" }); i >= 0 {
		f.warn("It is tried again by itself; remit polarion status lists all that waits.", "Of %s waiting, the oldest to fail is to %s: %s",
			plain.Count(len(status.Waiting), "write"), status.Waiting[i].What, status.Waiting[i].Problem)
	}
}

// checkAccount checks an agent's token, or with "" the service account's.
func (v *visit) checkAccount(f *finding, status *wire.PolarionStatus, agent string) {
	who, projects := "The service account", []string{}
	f.ok("It has no project in which to be tried.")
	for _, in := range status.SignIns {
		if in.Agent != agent {
			continue
		}
		replace := "Make a new personal access token in Polarion, and run remit secret set " + in.Secret
		if agent != "" {
			who = "The bot user " + in.User
		}
		switch left := in.Expires.Sub(v.g.Now()); {
		case !in.Expires.IsZero() && left <= 0:
			f.fail(replace, "%s has a token that expired on %s.", who, day(in.Expires))
		case in.Replace:
			f.fail(replace, "%s cannot sign in: %s", who, in.Problem)
		case in.Problem != "":
			f.fail("Check Polarion's url and ca in the team file, that the project exists, and that the user has a role there.",
				"%s cannot open %s: %s", who, in.Project, in.Problem)
		case !in.Expires.IsZero() && left < wire.ExpiryWarning:
			f.warn(replace, "%s has a token that expires on %s.", who, day(in.Expires))
		}
		expiry := "does not say when it expires"
		if projects = append(projects, in.Project); !in.Expires.IsZero() {
			expiry = "expires on " + day(in.Expires)
		}
		f.ok("%s opens %s. Its token %s.", who, cmp.Or(list(projects), "no project yet"), expiry)
	}
}

// A dryRun is what a setup would do.
type dryRun struct {
	*wire.SetupReport
	errs map[string]error // by project; that under "" is of all the others
}

// dryRun goes on without a project that stops it, so that one fault does not hide the state of the rest.
func (v *visit) dryRun(ctx context.Context, projects []string) dryRun {
	run := dryRun{errs: map[string]error{}}
	for {
		var err error
		run.SetupReport, err = v.Mirror.Setup(ctx, wire.Setup{DryRun: true, Projects: projects})
		i := slices.IndexFunc(projects, func(p string) bool { return err != nil && strings.Contains(err.Error(), ": project "+p+": ") })
		if i < 0 || len(projects) == 1 {
			run.errs[""] = err
			return run
		}
		run.errs[projects[i]] = err
		projects = slices.Delete(projects, i, i+1)
	}
}

func (run dryRun) check(f *finding, status *wire.PolarionStatus, project string) {
	const remedy = "Run remit polarion setup"
	f.ok("It has all of Remit's types, fields, link roles and bot users.")
	if err := cmp.Or(run.errs[project], run.errs[""]); err != nil {
		f.fail("Mend that, and run remit polarion setup --dry-run.", "Its setup could not be checked: %s", strings.TrimPrefix(err.Error(), "nothing was changed: "))
		return
	}
	for _, change := range run.Changes {
		if step, isHere := strings.CutPrefix(change, project+": "); isHere {
			f.fail(remedy, "A setup has yet to %s", step)
		}
	}
	for _, step := range run.ByHand {
		if strings.HasPrefix(step, "Add to "+project+" ") {
			f.warn("Do that in the project's administration in Polarion.", "%s", step)
		}
	}
	if len(f.problems) == 0 && slices.Contains(status.NotSetUp, project) {
		f.fail(remedy, "Nothing is kept there as an item until a setup has run.")
	}
}
