package mirror

import (
	"context"
	"sync"
	"time"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

// Accounts lists the service account and the bot users, with what their tokens say
// of themselves. Only if told to ask does it try them, and look for the users.
func (m *Mirror) Accounts(ctx context.Context, ask bool) (accounts []wire.Account) {
	s := m.g.Roster()
	if s.Roster.Team.Polarion == nil {
		return nil
	}
	trials := m.trials(s)
	for i, t := range trials {
		if i == 0 || t.Agent != trials[i-1].Agent {
			accounts = append(accounts, wire.Account{
				Agent: t.Agent, User: t.User, Secret: t.Secret, Expires: t.Expires, Unusable: t.Problem,
				TokenPage: m.accounts.TokenPage(s.Roster.Team.Polarion, t.User),
			})
		}
	}
	if !ask {
		return accounts
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var all sync.WaitGroup
	defer all.Wait()
	for i := range accounts {
		all.Go(func() { m.findUser(ctx, s, &accounts[i]) })
	}
	for _, in := range signIn(ctx, trials) {
		for i := range accounts {
			if a := &accounts[i]; a.Agent == in.Agent && in.Project != "" && a.Unusable == "" {
				a.SignIns = append(a.SignIns, in)
			}
		}
	}
	return accounts
}

func (m *Mirror) findUser(ctx context.Context, s *roster.Snapshot, a *wire.Account) {
	if a.User == "" { // the service account, whose token does not say
		return
	}
	var exists bool
	service, err := m.accounts.Service(s)
	if err == nil {
		exists, err = service.HasUser(ctx, a.User)
	}
	if err != nil {
		a.NotLookedUp = err.Error()
		return
	}
	a.Exists = &exists
}
