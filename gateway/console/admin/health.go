package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

var healthRoutes = []frame.Route{
	frame.Page("/admin/health", "health", showHealth),
	frame.Reply("/admin/health/check", "preflight", runPreflight),
}

// A check is how one part of the gateway stands. None asks another system.
type check struct {
	Name, Path, Summary string
	Faults              []string // what does not work
	Warnings            []string // what needs a person, or soon will
}

func (c *check) fault(format string, args ...any) {
	c.Faults = append(c.Faults, fmt.Sprintf(format, args...))
}

func (c *check) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// rank puts what is worst first.
func (c *check) rank() int { return -2*min(len(c.Faults), 1) - min(len(c.Warnings), 1) }

type healthPage struct {
	Version      string
	Checks       []*check
	MayPreflight bool
}

func showHealth(v *frame.Visit) (healthPage, error) {
	p := healthPage{Version: v.Options().Version}
	d, err := watchRoster(v)
	if err != nil {
		return p, err
	}
	for _, part := range []struct {
		name, path, needs string
		look              func(*check) error
	}{
		{"Ledger", "/ledger", "roster.read", d.checkLedger},
		{"Policy", "/policy", "policy.read", d.checkPolicy},
		{"Connections", connections.Path, "roster.read", d.checkConnections},
		{"Secrets", credentialsPath, "secret.list", d.checkSecrets},
		{"Tokens", tokensPath, "token.list", d.checkTokens},
		{"Polarion", polarion.Path, "team.read", d.checkPolarion},
		{"Notifications", "", "roster.read", d.checkNotifications},
		{"Runners", "", "roster.read", d.checkRunners},
	} {
		if !d.May(part.needs) {
			continue
		}
		c := &check{Name: part.name, Path: part.path}
		if err := part.look(c); err != nil { // the other parts are of all the more interest
			c.fault("It cannot be checked: %v", err)
		}
		p.Checks = append(p.Checks, c)
	}
	p.MayPreflight = d.May("preflight.run")
	slices.SortStableFunc(p.Checks, func(a, b *check) int { return cmp.Compare(a.rank(), b.rank()) })
	return p, nil
}

func runPreflight(v *frame.Visit, _ struct{}) (*wire.Preflight, error) {
	report, err := v.Preflight(v.Context())
	if err == nil {
		slices.SortStableFunc(report.Checks, func(a, b wire.Check) int { return cmp.Compare(b.Status.Rank(), a.Status.Rank()) })
	}
	return report, err
}

func (d *desk) checkLedger(c *check) error {
	health, err := d.v.Health(d.v.Context())
	if err != nil {
		return err
	}
	if c.Summary = plain.Count(int(health.Records), "record"); health.Ledger != "" {
		c.fault("Nothing can be recorded, so no call runs: %s", health.Ledger)
	}
	if d.Roster.Frozen != nil {
		c.fault("The gateway was restored from a backup, and is frozen for agents until an admin confirms it")
	}
	return nil
}

func (d *desk) checkPolicy(c *check) error {
	status, err := d.v.PolicyStatus(d.v.Context())
	if err != nil {
		return err
	}
	c.Summary, c.Warnings = fmt.Sprintf("Revision %.12s, with roster %d", status.ID, status.Roster), slices.Clone(status.Warnings)
	if status.Failure != nil {
		c.fault("The last load failed, so the earlier revision is still in force: %s", status.Failure.Error)
	}
	return nil
}

func (d *desk) checkConnections(c *check) error {
	rows, err := d.connectionRows()
	rows = slices.DeleteFunc(rows, func(row connectionRow) bool { return row.Status != roster.Active })
	c.Summary = fmt.Sprintf("%d enabled", len(rows))
	for _, row := range rows {
		if row.Problem != "" {
			c.fault("%s cannot be reached: %s", row.ID, row.Problem)
		}
		if len(row.Lapsed) > 0 {
			c.warn("%s needs another review of %s", row.ID, strings.Join(row.Lapsed, ", "))
		} else if row.Accepted == 0 && row.Declared.HasServer() {
			c.warn("%s has no accepted tools", row.ID)
		}
	}
	return err
}

func (d *desk) checkSecrets(c *check) error {
	all, err := d.credentials()
	set := 0
	for _, secret := range all {
		if !secret.IsSet() {
			c.fault("%s is not set", secret.ID)
			continue
		}
		switch set++; {
		case secret.Unusable != "":
			c.fault("%s", secret.Unusable)
		case secret.Expiry.Past:
			c.fault("%s expired on %s", secret.ID, day(secret.Expiry.Time))
		case secret.Expiry.Soon:
			c.warn("%s expires on %s", secret.ID, day(secret.Expiry.Time))
		}
	}
	c.Summary = fmt.Sprintf("%d set", set)
	return err
}

func (d *desk) checkTokens(c *check) error {
	tokens, err := d.validTokens(tokenFilter{})
	c.Summary = fmt.Sprintf("%d valid", len(tokens))
	if soon := slices.DeleteFunc(tokens, func(t tokenRow) bool { return !t.Expiry.Soon }); len(soon) > 0 {
		first := slices.MinFunc(soon, func(a, b tokenRow) int { return a.Expires.Compare(b.Expires) })
		c.warn("%s will soon expire, first that of %s on %s", plain.Count(len(soon), "token"), cmp.Or(first.Person, first.Agent, first.Runner), day(first.Expires))
	}
	return err
}

func (d *desk) checkPolarion(c *check) error {
	if c.Summary = "Not used"; d.Team.Polarion == nil {
		return nil
	}
	backlog, err := d.v.PolarionBacklog(d.v.Context())
	if err != nil {
		return err
	}
	c.Summary = plain.Count(len(backlog.Waiting), "write") + " waiting"
	for _, job := range backlog.Waiting {
		if job.Problem != "" {
			c.fault("The oldest write that has failed is to %s: %s", job.What, job.Problem)
			break
		}
	}
	if len(backlog.NotSetUp) > 0 {
		c.warn("Not set up yet: %s", strings.Join(backlog.NotSetUp, ", "))
	}
	return nil
}

func (d *desk) checkNotifications(c *check) error {
	if c.Summary = "Not used"; d.Team.Notifications == nil {
		return nil
	}
	receivers, err := d.v.Receivers(d.v.Context())
	var sent, waiting int
	for _, r := range receivers {
		if sent, waiting = sent+r.Sent, waiting+r.Waiting; !r.NextTry.IsZero() {
			c.fault("%s has %s waiting: %s", r.ID, plain.Count(r.Waiting, "notice"), r.Problem)
		}
		if r.GivenUp > 0 {
			c.warn("%s missed %s, after a day of trying", r.ID, plain.Count(r.GivenUp, "notice"))
		}
	}
	c.Summary = fmt.Sprintf("%d sent in the last week, %d waiting", sent, waiting)
	return err
}

func (d *desk) checkRunners(c *check) error {
	health, err := d.v.Health(d.v.Context())
	if err != nil {
		return err
	}
	var present []string
	for _, r := range health.Runners {
		if !r.Reachable {
			c.warn("%s has not been heard from since %s", r.Name, r.Heard.UTC().Format("2 Jan, 15:04 UTC"))
			continue
		}
		if present = append(present, r.Name); len(r.Unfit) > 0 {
			c.warn("%s cannot start %s", r.Name, strings.Join(r.Unfit, " or "))
		}
	}
	c.Summary = cmp.Or(strings.Join(present, ", "), "None connected")
	if needy := d.agentsWith(func(a roster.Agent) bool { return a.Model != "" }); len(present) == 0 && len(needy) > 0 {
		c.warn("The tasks of agents that have a model wait until a runner connects")
	}
	return nil
}

func day(t time.Time) string { return t.UTC().Format("2 Jan 2006") }
