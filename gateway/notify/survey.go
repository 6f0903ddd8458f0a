package notify

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

// A cause is one thing that needs a person. It is told once.
type cause struct {
	key   string
	since time.Time // zero for a warning, which is news for as long as it is true
	joins bool      // it is one of a set, such as a change set, of which one notice is enough

	// may reports whether someone can act on it. The policy is taken to answer
	// alike for the causes of a matter that have the same sort.
	may  func(Rights) bool
	sort string
}

// A matter is the causes that one notice tells of.
type matter struct {
	kind   string
	data   wire.NoticeData
	causes []cause

	busy    bool          // a run is live, and its end will say that the set is whole
	gathers bool          // nothing will say so, and a pause has to
	joinFor time.Duration // after which a set's newcomers get a notice of their own; 0 means never
}

// A survey is what needs a person at one moment, and what has been told of it.
type survey struct {
	*Notifier
	roster  *roster.Snapshot
	config  *roster.Notifications
	now     time.Time
	matters []*matter
	told    map[string]telling // by cause
	unsure  []string           // the beginnings of the keys of causes that cannot be known yet
}

func (n *Notifier) survey(ctx context.Context, s *roster.Snapshot) (_ *survey, err error) {
	v := &survey{Notifier: n, roster: s, config: s.Roster.Team.Notifications, now: n.g.Now()}
	v.findBudgets(ctx)
	v.findTokens(ctx)
	errSecrets := v.findSecrets(ctx)
	v.findAuthorisations(ctx)
	v.findTools(ctx)
	v.findReload(ctx)
	v.told, err = loadTold(n.g.Store)
	return v, errors.Join(err, errSecrets, v.findWaits(ctx))
}

// warn adds a matter with one cause.
func (v *survey) warn(kind, key string, data wire.NoticeData, may func(Rights) bool) {
	v.matters = append(v.matters, &matter{kind: kind, data: data, causes: []cause{{key: key, may: may}}})
}

func (v *survey) link(path string) string { return v.opts.PublicURL + path }

// audience returns those of the people who may act on any of the causes.
func (v *survey) audience(people []roster.Person, causes []cause) (audience []roster.Person) {
	sorts := map[string]bool{}
	causes = slices.DeleteFunc(slices.Clone(causes), func(c cause) (seen bool) {
		seen, sorts[c.sort] = sorts[c.sort], true
		return seen
	})
	for _, p := range people {
		rights := v.opts.Rights(p.ID)
		if slices.ContainsFunc(causes, func(c cause) bool { return c.may(rights) }) {
			audience = append(audience, p)
		}
	}
	return audience
}

// A receiver's name starts with its channel.
const (
	byMail    = "mail:"
	byWebhook = "webhook:"
)

func wants(kinds []string, kind string) bool { return len(kinds) == 0 || slices.Contains(kinds, kind) }

// receivers names the webhooks that take a kind of notice, and the mailboxes of its audience, each once.
func receivers(config *roster.Notifications, kind string, audience []roster.Person) (names []string) {
	for _, w := range config.Webhooks {
		if wants(w.Kinds, kind) {
			names = append(names, byWebhook+w.ID)
		}
	}
	for _, p := range audience {
		name := byMail + p.Email
		listed := slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
		if config.Mail != nil && wants(config.Mail.Kinds, kind) && p.Email != "" && !listed {
			names = append(names, name)
		}
	}
	return names
}
