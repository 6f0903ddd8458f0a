package notify

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/go-json-experiment/json"
	"github.com/pocketbase/dbx"

	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Receivers lists every webhook, and each mailbox that has had a notice in the last week.
func (n *Notifier) Receivers() (list []wire.Receiver, _ error) {
	config := n.g.Roster().Roster.Team.Notifications
	if config == nil {
		return nil, nil
	}
	var rows []delivery
	err := n.g.Store.Reader().NewQuery("SELECT * FROM deliveries WHERE status = 'waiting' OR status <> 'dropped' AND ended > {:since} ORDER BY status = 'waiting', ended").
		Bind(dbx.Params{"since": n.g.Now().Add(-kept).UnixMicro()}).All(&rows)
	all := groupBy(rows, func(d delivery) string { return d.Receiver })
	for _, w := range config.Webhooks {
		list = append(list, describe(byWebhook+w.ID, all[byWebhook+w.ID]))
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if config.Mail != nil && isMailbox(name) {
			list = append(list, describe(name, all[name]))
		}
	}
	return list, err
}

// describe takes the deliveries in the order of their ends, with those that wait last.
func describe(name string, deliveries []delivery) wire.Receiver {
	r := wire.Receiver{ID: name, Status: wire.ReceiverOK}
	for _, d := range deliveries {
		switch due := time.UnixMicro(d.Due).UTC(); d.Status {
		case sent:
			r.Sent, r.Problem = r.Sent+1, ""
		case givenUp:
			r.GivenUp, r.Problem = r.GivenUp+1, d.Problem
		case waiting:
			if r.Waiting++; d.Problem != "" && (r.NextTry.IsZero() || due.Before(r.NextTry)) {
				r.Problem, r.NextTry = d.Problem, due
			}
		}
	}
	if r.Problem != "" {
		r.Status = wire.ReceiverFailing
	}
	return r
}

// Test sends a notice to every webhook and to one address, if that is not empty, now and only once.
func (n *Notifier) Test(ctx context.Context, config *roster.Notifications, by, address string) ([]wire.Receiver, error) {
	notice := wire.Notice{ID: "msg_" + store.NewID(), Type: wire.NoticeTest, Time: n.g.Now(), Data: wire.NoticeData{
		Summary: "A test of notifications", Detail: by + " asked for it. Nothing needs you.", Link: n.opts.PublicURL + "/",
	}}
	body, err := json.Marshal(notice)
	if err != nil {
		return nil, err
	}
	var results []wire.Receiver
	for _, w := range config.Webhooks {
		results = append(results, wire.Receiver{ID: byWebhook + w.ID})
	}
	if config.Mail != nil && address != "" {
		results = append(results, wire.Receiver{ID: byMail + address})
	}
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() {
			r := &results[i]
			if err := n.send(ctx, config, r.ID, message{{Notice: notice.ID, Body: body}}); err != nil {
				r.Status, r.Problem = wire.ReceiverFailing, err.Error()
			} else {
				r.Status, r.Sent = wire.ReceiverOK, 1
			}
		})
	}
	all.Wait()
	return results, nil
}

// ProbeMail signs in to the mail server, and sends nothing.
func (n *Notifier) ProbeMail(ctx context.Context, config *roster.Mail) error {
	return briefly(n.converse(ctx, config, (*smtp.Client).Noop))
}

// ProbeWebhook says why a webhook's requests cannot be signed. It sends nothing.
func (n *Notifier) ProbeWebhook(w roster.Webhook) error {
	_, err := n.signer(w)
	return err
}
