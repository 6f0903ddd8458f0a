package doctor

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/mask"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// modelProbes check each provider that an agent uses, and the terms on which it does.
func (v *visit) modelProbes() (probes []probe) {
	used, engagements := map[string][]string{}, []probe{}
	for _, e := range v.engaged() {
		agent, _ := v.Agent(e.Agent)
		if provider, model, has := strings.Cut(agent.Model, ":"); has {
			used[provider] = append(used[provider], model)
			engagements = append(engagements, probe{"budget." + e.ID(), func(ctx context.Context, f *finding) { v.checkBudget(ctx, f, e) }})
		}
	}
	for _, p := range v.team.Providers {
		if models := distinct(used[p.ID]); len(models) > 0 {
			probes = append(probes, probe{"provider." + p.ID, func(ctx context.Context, f *finding) { v.checkProvider(ctx, f, p, models) }})
		}
	}
	return append(probes, engagements...)
}

func (v *visit) checkProvider(ctx context.Context, f *finding, p roster.Provider, models []string) {
	for _, name := range models {
		if prices := p.Models[name]; prices.Input == 0 && prices.Output == 0 {
			f.warn("Give it input_usd and output_usd in the team file, unless it really is free.", "The model %s has no price, so no budget ever stops it.", name)
		}
	}
	key, ok := v.secret(f, p.Secret)
	if !ok {
		return
	} else if key == "" && p.URL == "" {
		f.fail("Give the provider a secret in the team file, or the url of a gateway that needs none.", "The maker's API needs a key, and the provider has none.")
		return
	}
	const check = "Check its url and ca in the team file, and that the gateway's machine can reach it."
	switch status, err := v.ListModels(ctx, p, key); {
	case err != nil:
		f.fail(check, "It cannot be reached: %s", mask.New(key).Text(err.Error()))
	case status/100 == 2:
		f.ok("It answers, and accepts the gateway. In use: %s.", list(models))
	case status == http.StatusUnauthorized, status == http.StatusBadRequest && p.Format == roster.FormatGoogle:
		f.fail("Give it a valid key with remit secret set "+cmp.Or(p.Secret, "NAME, and name that as its secret"), "It does not accept the key (HTTP %d).", status)
	case status == http.StatusForbidden, status == http.StatusTooManyRequests: // a key may be good for calls alone
		f.warn("If calls fail too, see to the key's rights and quota at the provider.", "It would not list its models (HTTP %d).", status)
	case status/100 == 4 && p.URL != "":
		f.ok("It answers, but has no list of models, so neither its path nor a key could be tried. In use: %s.", list(models))
	default:
		f.fail(check, "It answered HTTP %d %s.", status, http.StatusText(status))
	}
}

func (v *visit) checkBudget(ctx context.Context, f *finding, e *roster.Engagement) {
	const raise = "An admin can raise budget_usd in the team file, or on the agent's page in the console."
	spend := v.Budget.Spend(e.Agent, e.Project)
	spent := roster.USD(spend.Spent)
	f.ok("It has spent $%s of $%s.", spent, e.Budget)
	switch d := v.ask(ctx, e, input.Facts{Kind: input.KindRun, Spend: &spend}); {
	case d.Effect == policy.Allow && v.team.Notifications.IsLow(spent, e.Budget):
		f.warn(raise, "%s", f.summary)
	case d.Effect == policy.Allow:
	case spent >= e.Budget:
		f.fail(raise, "No run would start: %s", policy.Reasons(d.Findings))
	default:
		f.warn("If that is not meant, change the rule "+list(policy.Rules(d.Findings))+".", "No run would start now: %s", policy.Reasons(d.Findings))
	}
}

func (v *visit) connectionProbes() (probes []probe) {
	for _, c := range v.enabled() {
		if c.HasServer() {
			probes = append(probes, probe{"connection." + c.ID, func(ctx context.Context, f *finding) { v.checkServer(ctx, f, c) }})
		}
		if c.Git != "" {
			probes = append(probes, probe{"git." + c.ID, func(ctx context.Context, f *finding) { v.checkGit(ctx, f, c) }})
		}
	}
	return probes
}

func (v *visit) checkServer(ctx context.Context, f *finding, c *roster.Connection) {
	for _, name := range c.Secrets() {
		if _, ok := v.secret(f, name); !ok {
			return
		}
	}
	review, err := v.ListTools(ctx, c)
	defer v.checkOAuth(f, c, err == nil)
	if o := v.OAuth(c); err != nil && (o == nil || o.Problem == "") {
		f.fail("See that the server is up, and check the connection's address and credentials; or run remit connection disable "+c.ID, "%v", err)
	}
	if err != nil {
		return
	}
	by := map[roster.ReviewStatus][]string{}
	var unusable []string
	for _, tool := range review.Tools {
		by[tool.Status] = append(by[tool.Status], tool.Name)
		if slices.ContainsFunc(tool.Warnings, func(w string) bool { return strings.HasPrefix(w, wire.Unusable) }) {
			unusable = append(unusable, tool.Name)
		}
	}
	f.ok("It answers, with %s.", plain.Count(len(by[roster.Accepted]), "accepted tool"))
	remedy := "Run remit connection review " + c.ID + ", and then again with --accept."
	if lapsed := slices.Concat(by[roster.Changed], by[roster.Vanished]); len(lapsed) > 0 {
		f.warn(remedy, "Changed or gone since the last review, and so stopped: %s.", list(lapsed))
	} else if len(by[roster.Accepted]) == 0 && len(by[roster.New]) > 0 {
		f.warn(remedy, "None of its tools has been accepted, so agents get none.")
	}
	if unusable != nil {
		f.warn("In the team file, give each its own scope or branch. scope: [] means that it needs none.",
			"No agent gets these tools, since their terms rely on an argument that they do not have: %s.", list(unusable))
	}
	for _, warning := range review.Warnings {
		f.warn("Correct the connection's tools in the team file.", "%s", warning)
	}
}

func (v *visit) checkOAuth(f *finding, c *roster.Connection, answered bool) {
	o := v.OAuth(c)
	if o == nil {
		return
	}
	remedy := "Check the connection's oauth in the team file, and that its authorisation server is up."
	if o.Grant == roster.GrantAuthorizationCode && !o.Renews {
		remedy = "Press Authorise at " + o.Page
	}
	switch {
	case o.Problem != "" && !answered:
		f.fail(remedy, "It has no access token: %s", o.Problem)
	case o.Problem != "":
		f.warn(remedy, "Its access token still works, but was not renewed: %s", o.Problem)
	case o.EndsSoon(v.g.Now()):
		f.warn(remedy, "Its access token ends at %s, and there is no refresh token.", o.Expires.UTC().Format("2006-01-02 15:04 UTC"))
	}
}

// checkGit tries the first few repositories that are granted by name.
func (v *visit) checkGit(ctx context.Context, f *finding, c *roster.Connection) {
	const most = 5
	var named []string
	for _, e := range v.engaged() {
		named = append(named, e.Connections[c.ID].Scope...)
	}
	named = slices.DeleteFunc(distinct(named), func(scope string) bool { return strings.Contains(scope, "*") || strings.Contains(scope, "..") })
	if named = named[:min(len(named), most)]; len(named) == 0 {
		f.ok("No repository is granted by name, so the host was not tried.")
		return
	}
	f.ok("The host lets the gateway fetch %s.", list(named))
	for _, repository := range named {
		if err := v.ListRefs(ctx, v.g, c.ID, repository); err != nil {
			f.fail("Check the connection's git, ca and secret, and that the secret's user may read the repository.", "%s cannot be fetched: %v", repository, err)
		}
	}
}

func (v *visit) noticeProbes() []probe {
	config := v.team.Notifications
	if config == nil {
		return nil
	}
	var probes []probe
	if config.Mail != nil {
		probes = append(probes, probe{"notifications.mail", v.checkMail})
	}
	for _, w := range config.Webhooks {
		probes = append(probes, probe{"notifications.webhook." + w.ID, func(_ context.Context, f *finding) {
			f.ok("It has a signing key, and no notice is failing. To send it one, run remit notify test.")
			if err := v.Notifier.ProbeWebhook(w); err != nil {
				f.fail("Make a key with echo whsec_$(openssl rand -base64 32), and give it to the receiver and to remit secret set "+w.Secret,
					"Nothing can be signed: %v", err)
			}
			v.checkDeliveries(f, func(r wire.Receiver) bool { return r.ID == "webhook:"+w.ID })
		}})
	}
	return probes
}

func (v *visit) checkMail(ctx context.Context, f *finding) {
	config := v.team.Notifications.Mail
	f.ok("%s accepts the gateway, and no notice is failing.", config.Address())
	if err := v.Notifier.ProbeMail(ctx, config); err != nil {
		f.fail("Check mail in the team file's notifications section, and its secret.", "No mail can be sent through %s: %v", config.Address(), err)
	}
	v.checkDeliveries(f, func(r wire.Receiver) bool { return strings.HasPrefix(r.ID, "mail:") })
	for _, e := range v.engaged() {
		hasAddress := func(id string) bool { return cmp.Or(v.Person(id), new(roster.Person)).Email != "" }
		if !hasAddress(e.Supervisor) && !slices.ContainsFunc(e.Deputies, hasAddress) {
			f.warn("Give them an email in the team file.", "Neither the supervisor of %s nor a deputy has an address.", e.ID())
		}
	}
}

func (v *visit) checkDeliveries(f *finding, match func(wire.Receiver) bool) {
	const remedy = "Mend the receiver or its settings, and try it with remit notify test."
	receivers, err := v.Notifier.Receivers()
	f.broke(err)
	for _, r := range receivers {
		if match(r) && !r.NextTry.IsZero() {
			f.fail(remedy, "%s has %s waiting: %s", r.ID, plain.Count(r.Waiting, "notice"), r.Problem)
		} else if match(r) && r.GivenUp > 0 {
			f.warn(remedy, "%s missed %s in the last week.", r.ID, plain.Count(r.GivenUp, "notice"))
		}
	}
}
