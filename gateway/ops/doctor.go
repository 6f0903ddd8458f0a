package ops

import (
	"cmp"
	"context"

	"remit/gateway"
	"remit/gateway/wire"
)

// Person returns the id of the person whose session it is.
func (s Session) Person() string { return s.caller.Person }

// Preflight checks the whole set-up, and asks each system that it names.
func (s Session) Preflight(ctx context.Context) (*wire.Preflight, error) {
	return perform(ctx, s, reading("preflight.run", ""), func(*gateway.Permit) (*wire.Preflight, error) { return s.Doctor.Examine(ctx), nil })
}

// Receivers says how the delivery of notices stands.
func (s Session) Receivers(ctx context.Context) ([]wire.Receiver, error) {
	return perform(ctx, s, reading("roster.read", ""), func(*gateway.Permit) ([]wire.Receiver, error) { return s.Notifier.Receivers() })
}

// TestNotifications sends a notice to every webhook and to one person's mailbox, and says how each took it.
func (s Session) TestNotifications(ctx context.Context, test wire.TestNotice) ([]wire.Receiver, error) {
	snapshot, to := s.Gateway.Roster(), cmp.Or(test.To, s.caller.Person)
	config, person := snapshot.Roster.Team.Notifications, snapshot.Person(to)
	facts := about("notification.test", to)
	switch {
	case config == nil || config.Mail == nil && len(config.Webhooks) == 0:
		facts.Malformed = invalid("the team file has no notifications section with mail or a webhook")
	case person == nil:
		facts.Malformed = notFound("person", to)
	case config.Mail == nil && test.To != "":
		facts.Malformed = invalid("the team file's notifications have no mail, so %s cannot be mailed; leave out --to to try the webhooks", to)
	case config.Mail != nil && person.Email == "":
		facts.Malformed = invalid("%s has no email in the team file; name someone who has, with --to", to)
	}
	return perform(ctx, s, facts, func(*gateway.Permit) ([]wire.Receiver, error) {
		return s.Notifier.Test(ctx, config, s.caller.Person, person.Email)
	})
}
