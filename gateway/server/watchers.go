package server

import (
	"context"

	"remit/gateway"
	"remit/gateway/doctor"
	"remit/gateway/door/git"
	"remit/gateway/door/model"
	"remit/gateway/notify"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

// addWatchers gives the operations a notifier and a doctor, which look at all their other parts.
func addWatchers(o *ops.Ops, opts Options) (*notify.Notifier, *doctor.Doctor) {
	o.Notifier = notify.New(o.Gateway, notify.Options{
		PublicURL: opts.PublicURL, Budget: o.Budget, Reloader: o.Reloader, Timeout: notify.DefaultTimeout, OAuth: o.Remote.OAuth.Status,
		Accounts: func(ctx context.Context) []wire.Account { return o.Mirror.Accounts(ctx, false) },
		Rights:   func(person string) notify.Rights { return o.As(gateway.Caller{Person: person}) },
	})
	o.Doctor = doctor.New(o.Gateway, doctor.Options{
		PublicURL: opts.PublicURL, KeyFile: opts.Store.KeyFile, Certificate: opts.Certificate, Timeout: doctor.DefaultTimeout,
		Budget: o.Budget, Mirror: o.Mirror, Notifier: o.Notifier, Reloader: o.Reloader, Sandboxes: o.Sandboxes, OAuth: o.Remote.OAuth.Status,
		ListTools: o.Remote.Review, ListModels: model.Probe, ListRefs: git.Probe,
	})
	return o.Notifier, o.Doctor
}
