package notify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// findBudgets tells of each budget once. One that is raised is a new budget.
func (v *survey) findBudgets(ctx context.Context) {
	for _, e := range v.roster.Roster.Team.Engagements {
		spent := roster.USD(v.opts.Budget.Spend(e.Agent, e.Project).Spent)
		if _, status := v.roster.Engagement(e.Agent, e.Project); status == roster.Ended || !v.config.IsLow(spent, e.Budget) {
			continue
		}
		v.warn(roster.NoticeBudgetLow, fmt.Sprint("budget/", e.ID(), "/", e.Budget), wire.NoticeData{
			Summary: fmt.Sprintf("The budget of %s in %s is running low", e.Agent, e.Project),
			Detail:  fmt.Sprintf("It has spent $%s of $%s, and stops before the rest is gone. An admin can raise the budget.", spent, e.Budget),
			Link:    v.link("/agents/" + e.Project + "/" + e.Agent), Agent: e.Agent, Project: e.Project,
		}, func(r Rights) bool {
			return r.MayOnEngagement(ctx, "engagement.edit", e.Agent, e.Project) || r.MayOnEngagement(ctx, "engagement.resume", e.Agent, e.Project)
		})
	}
}

func (v *survey) findTokens(ctx context.Context) {
	for _, t := range v.g.Store.Expiring(v.now, wire.ExpiryWarning) {
		v.warn(roster.NoticeTokenExpiring, "token/"+t.ID, wire.NoticeData{
			Summary: fmt.Sprintf("A token of %s expires on %s", t.Holder(), day(t.Expires)),
			Detail:  "Its id is " + t.ID + ". An admin can make a new one, and then revoke this one.",
			Link:    v.link("/admin/credentials/tokens"), Agent: t.Agent, Project: t.Project,
		}, func(r Rights) bool {
			return r.Person() == t.Person || r.MayOnEngagement(ctx, "token.create", t.Agent, t.Project)
		})
	}
}

// findSecrets goes by what a Polarion token says of itself, and otherwise by what was said when a secret was set.
func (v *survey) findSecrets(ctx context.Context) error {
	expiring := func(key, what string, t time.Time, data wire.NoticeData) {
		tense := "expires"
		if !t.After(v.now) {
			tense = "expired"
		}
		data.Summary, data.Link = fmt.Sprintf("%s %s on %s", what, tense, day(t)), v.link("/admin/credentials")
		v.warn(roster.NoticeTokenExpiring, fmt.Sprint(key, "/", t.Unix()), data, func(r Rights) bool { return r.May(ctx, "secret.set", "") })
	}
	names := v.roster.Roster.Team.Secrets()
	for _, a := range v.opts.Accounts(ctx) {
		if a.Expires.IsZero() {
			continue
		}
		names = slices.DeleteFunc(names, func(name string) bool { return name == a.Secret })
		if a.Expires.Sub(v.now) < wire.ExpiryWarning {
			expiring("polarion/"+a.Secret, "The Polarion token of "+cmp.Or(a.Agent, "the service account"), a.Expires,
				wire.NoticeData{Detail: "Make a new one in Polarion, and set it as the secret " + a.Secret + ".", Agent: a.Agent})
		}
	}
	secrets, err := v.g.Store.ExpiringSecrets(names, v.now, wire.ExpiryWarning)
	for _, s := range secrets {
		expiring("secret/"+s.Name, "The secret "+s.Name, s.Expires, wire.NoticeData{Detail: "Get a new one where it was issued, and set it under the same name."})
	}
	return err
}

// findAuthorisations tells of those that only a person can renew: before the end, and at it.
func (v *survey) findAuthorisations(ctx context.Context) {
	for _, listed := range v.roster.Roster.Team.Connections {
		c, status := v.roster.Connection(listed.ID)
		o := v.opts.OAuth(c)
		if status != roster.Active || o == nil || o.State != wire.Lapsed && !o.EndsSoon(v.now) {
			continue
		}
		end := "has lapsed"
		if o.State != wire.Lapsed {
			end = "ends on " + day(o.Expires)
		}
		v.warn(roster.NoticeTokenExpiring, fmt.Sprint("oauth/", c.ID, "/", o.At.Unix(), "/", o.State), wire.NoticeData{
			Summary: fmt.Sprintf("The authorisation of the connection %s %s", c.ID, end),
			Detail:  "No agent can use the connection without it. An admin can authorise it again.",
			Link:    o.Page, Connection: c.ID,
		}, func(r Rights) bool { return r.May(ctx, "connection.authorise", "") })
	}
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// findTools makes one matter of each connection's changed tools.
func (v *survey) findTools(ctx context.Context) {
	for id, reviews := range v.roster.Roster.Reviews {
		m, lapsed := &matter{kind: roster.NoticeToolsChanged}, []string{}
		for _, tool := range slices.Sorted(maps.Keys(reviews)) {
			if review := reviews[tool]; review.Status != roster.Accepted {
				lapsed = append(lapsed, tool)
				m.causes = append(m.causes, cause{
					key: "tool/" + id + "/" + tool + "/" + review.Digest, joins: true,
					may: func(r Rights) bool { return r.May(ctx, "connection.accept", "") },
				})
			}
		}
		m.data = wire.NoticeData{
			Summary: fmt.Sprintf("%s of the connection %s changed", plain.Count(len(lapsed), "tool"), id),
			Detail:  "Stopped until a person reviews the new definitions: " + names(lapsed) + ".",
			Link:    v.link("/admin/connections/" + id + "/tools"), Connection: id,
		}
		if _, status := v.roster.Connection(id); status == roster.Active && len(lapsed) > 0 {
			v.matters = append(v.matters, m)
		}
	}
}

// findReload leaves the error out, since it may quote the bundle or its server.
func (v *survey) findReload(ctx context.Context) {
	const prefix = "reload/"
	switch failure, known := v.opts.Reloader.Failure(); {
	case !known:
		v.unsure = append(v.unsure, prefix)
	case failure != nil:
		what := "The policy's source gave no bundle that could be used."
		if failure.Bundle != "" {
			what = fmt.Sprintf("The bundle %.12s did not pass.", failure.Bundle)
		}
		v.warn(roster.NoticeReloadFailed, prefix+failure.Bundle, wire.NoticeData{
			Summary: "The policy was not reloaded",
			Detail:  fmt.Sprintf("%s The revision %.12s stays in force.", what, v.g.Bundle().Revision),
			Link:    v.link("/policy"),
		}, func(r Rights) bool { return r.May(ctx, "policy.rollback", "") })
	}
}
