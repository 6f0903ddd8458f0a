package backup

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// restoreNotice names what a restore does in the ledger.
const restoreNotice = "backup.restore"

// freeze verifies an unpacked backup, and voids all in it that may have been ended or used up since.
func freeze(ctx context.Context, folder store.Options, m manifest, acceptBroken bool) (r *Restored, err error) {
	s, err := store.Open(folder)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	// A gateway starts by recording what a crash left, so the epoch must be open before it is.
	if r, err = openEpoch(ctx, s, m, acceptBroken); err != nil {
		return nil, err
	}
	g, err := gateway.Open(s, gateway.Options{SyncTimeout: time.Minute})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	r.Revision = g.Roster().Revision
	_, err = g.EditRoster(g.Notice(ledger.Notice{Actor: gateway.Self, Name: restoreNotice}), func(edited *roster.Roster) (func(*store.Tx) error, error) {
		edited.Frozen = &r.Freeze
		return func(tx *store.Tx) error { return tx.RevokeTokens(r.Restored, func(store.Token) bool { return true }) }, nil
	})
	if err == nil {
		r.Unknown, err = abandonHolds(g)
	}
	return r, errors.Join(err, endRuns(g))
}

func openEpoch(ctx context.Context, s *store.Store, m manifest, acceptBroken bool) (_ *Restored, err error) {
	l, err := ledger.Open(s, ledger.Options{Timeout: time.Minute})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	v, err := l.Verify(ctx, m.Checkpoint)
	if err != nil {
		return nil, err
	}
	note := fmt.Sprintf("restored from the backup of %s, whose checkpoint is record %d, %x; any later records are lost", m.Time.Format(time.RFC3339), v.Head.ID, v.Head.Hash)
	if problems := strings.Join(v.Problems, "; "); problems != "" && !acceptBroken {
		return nil, fmt.Errorf("its ledger is not intact: %s; to restore it even so, give --accept-broken-ledger", problems)
	} else if problems != "" {
		note += "; it was not intact: " + problems
	}
	r := &Restored{Freeze: roster.Freeze{Backup: m.Time, Restored: time.Now().UTC(), Through: int64(v.Head.ID)}, Problems: v.Problems}
	err = l.OpenEpoch(ledger.Notice{Time: r.Restored, Actor: gateway.Self, Note: note}, m.Checkpoint)
	r.Epoch = l.EpochAt(l.Head().ID)
	return r, err
}

func abandonHolds(g *gateway.Gateway) (int, error) {
	const note = "it was pending in the backup that the gateway was restored from, and may have been approved and run since; check whether it took effect"
	pending, err := g.Holds.List(holds.Filter{Status: holds.Pending})
	for _, h := range pending {
		author := g.Notice(ledger.Notice{Actor: gateway.Self, Name: "held.recover", Project: h.Caller.Project, HeldID: h.ID})
		if err := author.Commit(note, func(tx *store.Tx) error { return g.Holds.Abandon(tx, *h, note, g.Now()) }); err != nil {
			return 0, err
		}
	}
	return len(pending), err
}

// endRuns fails them, so that each one's supervisor is asked before it does again what it may have done.
func endRuns(g *gateway.Gateway) error {
	end := wire.RunEnd{Outcome: wire.RunFailed, Text: "the gateway was restored from a backup, so it may have done more than its transcript shows"}
	for _, l := range g.Tasks.Leases() {
		author := g.Notice(ledger.Notice{Actor: gateway.Self, Name: restoreNotice, Project: l.Project, Targets: []string{l.ID}})
		if err := author.Commit("the run's lease is void", func(tx *store.Tx) error { return g.Tasks.EndRun(tx, l.Run, end) }); err != nil {
			return err
		}
	}
	return nil
}

// OnceThawed starts work when the gateway is not frozen, unless ctx ends first. It is for
// what acts by itself in other systems, and would act on what is out of date.
func OnceThawed(ctx context.Context, g *gateway.Gateway, work func()) {
	for g.Roster().Roster.Frozen != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
	work()
}
