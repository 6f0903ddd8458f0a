package notify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// The wait before another attempt doubles.
const (
	firstRetry   = 10 * time.Second
	longestRetry = time.Hour

	// Patience is for how long a notice is tried.
	Patience = 24 * time.Hour
)

// A mailbox gets this many mails in an hour, and after that one for each digestEvery.
const (
	mailsPerHour = 10
	digestEvery  = 15 * time.Minute
	mostApart    = 3 // more notices than this at once share a mail
	mailLanes    = 8 // servers limit the connections from one client
)

// A message is one request or mail. Only a mail can have more than one delivery.
type message []delivery

// dispatch drops the deliveries that have lost their point, and starts a lane for each idle receiver that has others due.
func (v *survey) dispatch(ctx context.Context) (busy bool, _ error) {
	serving := v.serving() // before the reading, or what a lane has just sent could be read as due
	due, err := loadDue(v.g.Store, v.now)
	if err != nil {
		return false, err
	}
	due, err = v.dropPointless(ctx, slices.DeleteFunc(due, func(d delivery) bool { return serving[d.Receiver] != nil }))
	if err != nil {
		return false, err
	}
	mailing := len(groupBy(slices.Collect(maps.Keys(serving)), isMailbox)[true])
	for receiver, deliveries := range groupBy(due, func(d delivery) string { return d.Receiver }) {
		messages, err := v.pack(receiver, deliveries)
		if err != nil {
			return false, err
		} else if len(messages) == 0 {
			continue
		}
		if isMailbox(receiver) {
			if mailing++; mailing > mailLanes {
				continue
			}
		}
		busy = true
		v.startLane(receiver, func() { v.serve(ctx, receiver, messages) })
	}
	return busy || len(serving) > 0, nil
}

func isMailbox(receiver string) bool { return strings.HasPrefix(receiver, byMail) }

// dropPointless returns the deliveries whose notice still has a cause that concerns their receiver.
func (v *survey) dropPointless(ctx context.Context, due []delivery) (live []delivery, _ error) {
	standing, unsure := map[string]*matter{}, map[string]bool{} // by notice
	for _, m := range v.matters {
		for notice, causes := range groupBy(m.causes, func(c cause) string { return v.told[c.key].Notice }) {
			standing[notice] = &matter{kind: m.kind, causes: causes}
		}
	}
	for key, t := range v.told {
		unsure[t.Notice] = v.isUnsure(key)
	}
	var pointless []delivery
	for _, d := range due {
		if m := standing[d.Notice]; m != nil && v.concerns(m, d.Receiver) {
			live = append(live, d)
		} else if !unsure[d.Notice] {
			d.Status, d.Ended = dropped, v.now.UnixMicro()
			pointless = append(pointless, d)
		}
	}
	if err := ctx.Err(); err != nil || len(pointless) == 0 {
		return live, err
	}
	return live, update(v.g.Store, "", pointless)
}

func (v *survey) concerns(m *matter, receiver string) bool {
	owners := slices.DeleteFunc(v.roster.People(), func(p roster.Person) bool { return !strings.EqualFold(byMail+p.Email, receiver) })
	return slices.ContainsFunc(receivers(v.config, m.kind, v.audience(owners, m.causes)), func(name string) bool {
		return strings.EqualFold(name, receiver)
	})
}

// pack returns the messages that a receiver is to have now.
func (v *survey) pack(receiver string, due []delivery) (messages []message, _ error) {
	if isMailbox(receiver) {
		switch had, last, err := sentSince(v.g.Store, receiver, v.now.Add(-time.Hour)); {
		case err != nil, had >= mailsPerHour && v.now.Sub(last) < digestEvery:
			return nil, err
		case len(due) > mostApart, had+len(due) > mailsPerHour:
			return []message{due}, nil
		}
	}
	for _, d := range due {
		messages = append(messages, message{d})
	}
	return messages, nil
}

func (n *Notifier) serving() map[string]chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.lanes)
}

func (n *Notifier) awaitLanes() {
	for _, over := range n.serving() {
		<-over
	}
}

func (n *Notifier) startLane(receiver string, work func()) {
	over := make(chan struct{})
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lanes[receiver] = over
	go func() {
		defer close(over)
		work()
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.lanes, receiver)
	}()
}

// serve sends until one message fails or the survey is old, and leaves the rest to another pass.
func (v *survey) serve(ctx context.Context, receiver string, messages []message) {
	began := time.Now()
	for _, m := range messages {
		if err := v.attempt(ctx, receiver, m); err != nil {
			if ctx.Err() == nil {
				v.g.Log.Warn("a notice was not delivered", "receiver", receiver, "notice", m.id(), "error", err)
			}
			return
		}
		if time.Since(began) > tick {
			break
		}
	}
	v.prompt()
}

func (m message) id() string {
	if len(m) == 1 {
		return m[0].Notice
	}
	var ids []byte
	for _, d := range m {
		ids = append(ids, d.Notice...)
	}
	return "digest_" + store.Digest(ids)[:24]
}

// attempt notes the attempt first: a store that cannot be written must not mean the same mail at every pass.
func (v *survey) attempt(ctx context.Context, receiver string, m message) error {
	for i, d := range m {
		wait := min(firstRetry<<min(d.Attempts, 16), longestRetry)
		m[i].Attempts, m[i].Due = d.Attempts+1, v.g.Now().Add(wait).UnixMicro()
	}
	if err := update(v.g.Store, "", m); err != nil {
		return err
	}
	err := v.send(ctx, v.config, receiver, m)
	if err != nil && ctx.Err() != nil {
		return err
	}
	now := v.g.Now()
	for i := range m {
		if d := &m[i]; err == nil {
			d.Status, d.Ended, d.Problem = sent, now.UnixMicro(), ""
		} else if d.Problem = err.Error(); now.Sub(time.UnixMicro(d.Added)) >= Patience {
			d.Status, d.Ended = givenUp, now.UnixMicro()
			v.g.Log.Error("a notice was given up", "receiver", receiver, "notice", d.Notice, "attempts", d.Attempts, "error", err)
		}
	}
	noted := update(v.g.Store, m.id(), m)
	for err == nil && noted != nil && sleep(ctx, shortest) { // the lane stays busy, so nothing is sent again meanwhile
		noted = update(v.g.Store, m.id(), m)
	}
	return errors.Join(err, noted)
}

// send makes one attempt. Its error is one short line.
func (n *Notifier) send(ctx context.Context, config *roster.Notifications, receiver string, m message) (err error) {
	if address, isMail := strings.CutPrefix(receiver, byMail); isMail {
		notices := make([]wire.Notice, len(m))
		for i, d := range m {
			if notices[i], err = d.notice(); err != nil {
				return err
			}
		}
		return briefly(n.mail(ctx, config.Mail, address, m.id(), notices))
	}
	i := slices.IndexFunc(config.Webhooks, func(w roster.Webhook) bool { return byWebhook+w.ID == receiver })
	if i < 0 {
		return errors.New("the team file has no such webhook")
	}
	return briefly(n.call(ctx, config.Webhooks[i], m.id(), m[0].Body))
}

func briefly(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(plain.Line(plain.Shorten(err.Error(), 300)))
}
