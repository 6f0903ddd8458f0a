package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/policy/source"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/policies"
)

// ownProbes check the gateway itself.
func (v *visit) ownProbes() []probe {
	probes := []probe{
		{"store", v.checkStore}, {"disk", v.checkDisk}, {"permissions", v.checkPermissions},
		{"encryption", func(_ context.Context, f *finding) { checkEncryption(f, v.PublicURL, v.location(), v.team) }},
		{"policy", v.checkPolicy}, {"secrets", v.checkSecrets}, {"tokens", v.checkTokens},
	}
	if v.Certificate != nil {
		probes = append(probes, probe{"certificate", v.checkCertificate})
	}
	return probes
}

func (v *visit) checkStore(_ context.Context, f *finding) {
	f.ok("The ledger has %s, and takes more.", plain.Count(int(v.g.Ledger.Head().ID), "record"))
	if err := v.g.Ledger.Health(); err != nil {
		f.fail("See to the data folder's disk, restart the gateway, and run remit ledger verify.", "Nothing can be recorded, so no call runs: %v", err)
	}
	if frozen := v.Roster.Frozen; frozen != nil {
		f.fail("Check the roster and the spend, and have an admin run remit restore confirm.",
			"The gateway was restored on %s from a backup of %s, and is frozen for agents.", day(frozen.Restored), day(frozen.Backup))
	}
}

func (d *Doctor) keyFile() string {
	return cmp.Or(d.KeyFile, filepath.Join(d.g.Store.Dir(), store.KeyFile))
}

func (v *visit) checkPermissions(_ context.Context, f *finding) {
	dir := v.g.Store.Dir()
	f.ok("Only the gateway's user can read the data folder and the secrets key.")
	allows := func(path string, bits fs.FileMode) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode()&bits != 0
	}
	if allows(dir, 0o022) {
		f.fail("Run chmod 700 "+dir, "Other users can write to the data folder.")
	} else if allows(dir, 0o077) {
		f.warn("Run chmod 700 "+dir, "Other users can look into the data folder.")
	}
	// A key may be shared with a group, as a container platform hands one over.
	if allows(v.keyFile(), 0o027) {
		f.fail("Run chmod 600 "+v.keyFile(), "The secrets key is open to other users.")
	}
	if token := filepath.Join(dir, "admin.token"); allows(token, 0o077) {
		f.fail("Run chmod 600 "+token, "The admin's token is open to other users.")
	}
	for _, top := range v.location().Paths {
		walk(top, func(path string, _ bool) {
			if allows(path, 0o002) {
				f.fail("Run chmod o-w "+path, "Every user of this machine can change the policy in %s.", path)
			}
		})
	}
}

func checkEncryption(f *finding, publicURL string, policy source.Location, team *roster.Team) {
	f.ok("The public URL, and each address in the team file, has TLS or is on this machine.")
	if policy.Scheme == "http" && !roster.IsLoopback(policy.Host) && !policy.Signed {
		f.fail("Give --policy an https:// or ssh:// address, or accept only signed bundles, with --policy-key.",
			"The policy comes from %s by plain HTTP, so anyone on the way can replace it.", policy.Host)
	}
	look := func(remedy, what string, addresses ...string) {
		for _, address := range addresses {
			if u, err := url.Parse(address); err == nil && u.Scheme == "http" && !roster.IsLoopback(u.Hostname()) {
				f.warn(remedy, "%s is reached by plain HTTP at %s, so what it is sent can be read on the way.", what, u.Host)
			}
		}
	}
	look("Give remit serve a certificate, or put it behind a proxy that has one and name that in --public-url.", "The gateway", publicURL)
	const remedy = "Use an https:// address in the team file, with ca if its certificate is a private one."
	if p := team.Polarion; p != nil {
		look(remedy, "Polarion", p.URL)
	}
	for _, p := range team.Providers {
		look(remedy, "The provider "+p.ID, p.URL)
	}
	for _, c := range team.Connections {
		look(remedy, "The connection "+c.ID, c.URL, c.Git, c.GitHubAPI)
	}
	notifications := cmp.Or(team.Notifications, new(roster.Notifications))
	for _, w := range notifications.Webhooks {
		look(remedy, "The webhook "+w.ID, w.URL)
	}
	if m := notifications.Mail; m != nil && m.TLS == roster.MailPlain && !roster.IsLoopback(m.Host) {
		f.warn("Set the mail's tls to starttls or tls in the team file.", "Mail goes to %s unencrypted.", m.Host)
	}
}

// checkCertificate warns only in the last quarter of a certificate's life, since
// a short-lived one is always near its end, and is renewed with a third left.
func (v *visit) checkCertificate(_ context.Context, f *finding) {
	const remedy = "Put a renewed pair in the files of --tls-cert and --tls-key. It needs no restart; if it is not taken, the log says why."
	c := v.Certificate()
	switch left := c.NotAfter.Sub(v.g.Now()); {
	case left < 0:
		f.fail(remedy, "The gateway's TLS certificate expired on %s.", day(c.NotAfter))
	case left < min(wire.ExpiryWarning, c.NotAfter.Sub(c.NotBefore)/4):
		f.warn(remedy, "The gateway's TLS certificate expires on %s.", day(c.NotAfter))
	default:
		f.ok("The gateway's TLS certificate is valid until %s.", day(c.NotAfter))
	}
}

func (v *visit) checkPolicy(ctx context.Context, f *finding) {
	status, err := v.Reloader.Status()
	if f.broke(err) {
		return
	}
	f.ok("The revision %.12s is in force, from %s.", status.ID, status.Watching)
	if status.Watching == "" {
		f.warn("Start remit serve with --policy again, or with --policy stock.", "The policy came from %s, which is no longer followed.", status.Active.Source)
	}
	if source := v.Reloader.Source(); source != nil {
		if _, err := source.Fetch(ctx); err != nil {
			f.fail("See that the source is there, and that its signature and REMIT_POLICY_TOKEN are right.", "The policy's source cannot be read: %v", err)
		}
	}
	if failure := status.Failure; failure != nil && failure.Bundle != "" {
		f.fail("Mend the bundle at its source; remit policy test shows each fault.", "The last load failed, so %.12s is still in force: %s", status.ID, failure.Error)
	}
	for _, warning := range status.Warnings {
		f.warn("Correct the rule or the team file, so that they name the same things.", "%s", warning)
	}
	v.checkStockFiles(f)
}

// checkStockFiles tells of a bundle that an upgrade has left behind, since it then misses that version's mended rules.
func (v *visit) checkStockFiles(f *finding) {
	stock, err := policy.ReadFS(policies.Stock)
	if f.broke(err) {
		return
	}
	active := v.g.Bundle().Files
	if !slices.ContainsFunc(active.Paths(), func(name string) bool { return strings.HasPrefix(name, "stock/") }) {
		return // it was not made from the stock bundle
	}
	other := slices.DeleteFunc(stock.Paths(), func(name string) bool {
		decidesNothing := strings.HasPrefix(name, ".") || strings.HasSuffix(name, "_test.rego") || strings.HasSuffix(name, "_cases.yaml")
		return decidesNothing || strings.ReplaceAll(string(active[name]), "\r\n", "\n") == string(stock[name])
	})
	if len(other) > 0 {
		f.warn("Unless you edited them, run remit policy init on the bundle's folder. remit policy diff active stock shows the difference.",
			"These stock files are not those of this version of Remit: %s.", list(other))
	}
}

func (v *visit) checkSecrets(_ context.Context, f *finding) {
	names := v.team.Secrets()
	f.ok("The team file names %s, and none is missing.", plain.Count(len(names), "secret"))
	for _, name := range names {
		v.secret(f, name)
	}
	expiring, err := v.g.Store.ExpiringSecrets(names, v.g.Now(), wire.ExpiryWarning)
	f.broke(err)
	for _, s := range expiring {
		if remedy := "Get a new one, and run remit secret set " + s.Name + " --expires DATE"; s.Expires.After(v.g.Now()) {
			f.warn(remedy, "The secret %s expires on %s.", s.Name, day(s.Expires))
		} else {
			f.fail(remedy, "The secret %s expired on %s.", s.Name, day(s.Expires))
		}
	}
}

// secret returns a secret's value, which is empty if it has no name. It fails the check if there is none to be had.
func (v *visit) secret(f *finding, name string) (value string, ok bool) {
	if name == "" {
		return "", true
	}
	value, err := v.g.Store.Secret(name)
	if errors.Is(err, store.ErrNotFound) {
		f.fail("Run remit secret set "+name, "The secret %s is not set.", name)
	} else if err != nil {
		f.fail("Run remit secret set "+name, "%v", err)
	}
	return value, err == nil
}

func (v *visit) checkTokens(_ context.Context, f *finding) {
	now := v.g.Now()
	valid := slices.DeleteFunc(v.g.Store.Tokens(), func(t store.Token) bool { return t.Kind() != "" || t.Check(now) != nil })
	if f.ok("No token is valid."); len(valid) > 0 {
		first := slices.MinFunc(valid, func(a, b store.Token) int { return a.Expires.Compare(b.Expires) })
		f.ok("Of %s, the first expires on %s.", plain.Count(len(valid), "valid token"), day(first.Expires))
	}
	for _, t := range v.g.Store.Expiring(now, wire.ExpiryWarning) {
		f.warn("Make a new one with remit token create, put it in place, and end the old one with remit token revoke.",
			"The token %s of %s expires on %s.", t.ID, t.Holder(), day(t.Expires))
	}
}
