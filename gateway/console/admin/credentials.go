package admin

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

const credentialsPath = "/admin/credentials"

var credentialRoutes = []frame.Route{
	frame.Page(credentialsPath, "credentials", func(v *frame.Visit) (credentialsPage, error) { return showCredentials(v, false) }),
	frame.Reply(credentialsPath+"/check", "credentials", func(v *frame.Visit, _ struct{}) (credentialsPage, error) { return showCredentials(v, true) }),
	frame.Action(credentialsPath+"/add", addSecret),
	frame.Action(credentialsPath+"/set", setSecret),
	frame.Action(credentialsPath+"/delete", func(v *frame.Visit, s struct{ Name string }) (frame.Done, error) {
		return frame.Done{Notice: "The secret is deleted."}, errOf(v.DeleteSecret(v.Context(), s.Name))
	}),
}

func secretName(name string, p *string) field {
	return text(name, "Name of the secret", p).literal().hint("A name of your choice, never the value. You set that after saving.")
}

// A credential is a secret that is set, or is needed. Nothing here ever has its value.
type credential struct {
	wire.Secret
	UsedBy   []link
	Expiry   expiry
	Unusable string // why, if it is a Polarion token that the gateway will not send
	MaySet   bool
	MayDrop  bool
}

type link struct{ Label, Path string }

func (c credential) IsSet() bool { return !c.SetAt.IsZero() }

// An expiry is when a token ends, if that is known.
type expiry struct {
	Time       time.Time
	Soon, Past bool
}

func (d *desk) expiry(t time.Time) expiry {
	left := t.Sub(d.v.Gateway.Now())
	return expiry{t, left > 0 && left < wire.ExpiryWarning, left <= 0 && !t.IsZero()}
}

// credentials lists them by name. It asks Polarion nothing.
func (d *desk) credentials() (all []credential, _ error) {
	secrets, err := d.v.Secrets(d.v.Context())
	if err != nil {
		return nil, err
	}
	accounts, err := d.v.PolarionAccounts(d.v.Context(), false)
	uses, set, opens := usesOf(d.Team), map[string]wire.Secret{}, map[string]wire.Account{}
	for name := range uses {
		set[name] = wire.Secret{ID: name}
	}
	for _, s := range secrets {
		set[s.ID] = s
	}
	for _, a := range accounts {
		opens[a.Secret] = a
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		a := opens[name]
		all = append(all, credential{set[name], uses[name], d.expiry(cmp.Or(a.Expires, set[name].Expires)), a.Unusable, d.May("secret.set"), d.May("secret.delete")})
	}
	return all, err
}

// credential returns the one that an entry names, or nil if there is none for the person to see.
func (d *desk) credential(name string) (*credential, error) {
	if name == "" || !d.May("secret.list") {
		return nil, nil
	}
	all, err := d.credentials()
	if i := slices.IndexFunc(all, func(c credential) bool { return c.ID == name }); i >= 0 {
		return &all[i], err
	}
	return nil, err
}

func usesOf(t *roster.Team) map[string][]link {
	uses := map[string][]link{}
	add := func(secret string, k kind, id string) {
		uses[secret] = append(uses[secret], link{strings.TrimSpace(k.Word + " " + id), k.pathOf(id)})
	}
	add(orZero(t.Polarion).Secret, polarion.kind, "")
	for _, p := range t.Providers {
		add(p.Secret, providers.kind, p.ID)
	}
	for _, c := range t.Connections {
		for _, name := range c.Secrets() {
			add(name, connections.kind, c.ID)
		}
	}
	for _, a := range t.Agents {
		add(orZero(a.Polarion).Secret, agents.kind, a.ID)
	}
	for _, name := range t.Notifications.Secrets() {
		uses[name] = append(uses[name], link{"notifications", "/admin/health"})
	}
	delete(uses, "")
	return uses
}

type credentialsPage struct {
	*desk
	Credentials []credential
	Accounts    []accountRow
	Asked       bool
}

type accountRow struct {
	wire.Account
	Credential credential
}

// Found is for a template, to which any pointer is true.
func (a accountRow) Found() bool { return orZero(a.Exists) }

func showCredentials(v *frame.Visit, ask bool) (p credentialsPage, err error) {
	if p.desk, err = openDesk(v); err != nil {
		return p, err
	}
	if p.Credentials, err = p.credentials(); err != nil {
		return p, err
	}
	accounts, err := v.PolarionAccounts(v.Context(), ask)
	for _, a := range accounts {
		if i, ok := slices.BinarySearchFunc(p.Credentials, a.Secret, func(c credential, name string) int { return cmp.Compare(c.ID, name) }); ok {
			p.Accounts = append(p.Accounts, accountRow{a, p.Credentials[i]})
		}
	}
	p.Asked = ask
	return p, err
}

type secretForm struct {
	Name    string    `form:"name,required"`
	Value   string    `form:"value,required"`
	Expires time.Time `form:"expires"`
}

func setSecret(v *frame.Visit, s secretForm) (frame.Done, error) {
	name, at := strings.TrimSpace(s.Name), "value"
	_, err := v.SetSecret(v.Context(), name, wire.SecretValue{Value: strings.TrimSpace(s.Value), Expires: s.Expires})
	if roster.CheckID(name) != nil {
		at = "name"
	} else if errors.Is(err, ops.ErrPastExpiry) {
		at = "expires"
	}
	return frame.Done{Notice: "The secret " + name + " is set."}, frame.At(at, err)
}

// addSecret replaces nothing, since nobody could get the old value back.
func addSecret(v *frame.Visit, s secretForm) (frame.Done, error) {
	secrets, err := v.Secrets(v.Context())
	if err != nil {
		return frame.Done{}, err
	}
	if slices.ContainsFunc(secrets, func(old wire.Secret) bool { return old.ID == strings.TrimSpace(s.Name) }) {
		return frame.Done{}, frame.Invalid("name", "a secret of this name is set already; replace it in the list")
	}
	return setSecret(v, s)
}
