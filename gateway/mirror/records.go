package mirror

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/pocketbase/dbx"

	"remit/gateway/alm"
	"remit/gateway/store"
	"remit/polarion"
)

// A record ties something of the gateway's to its item. Its first three fields
// name it, and only one job at a time works on it.
type record struct {
	Type, Project, Subject string

	Seed    string // random and never shown, for marks that nobody else can write
	Item    string
	Sent    int64  // when a request to create the item left, if it may have arrived
	Written string // stands for what the item was last given
	Base    string // the digest of the definition that was last written, or taken in
	Through int64  // the last of a task's messages that was dealt with
	Final   bool   // nothing more is expected, so a restart does not look at it
}

func (m *Mirror) record(itemType, project, subject string) (*record, error) {
	r := &record{Type: itemType, Project: project, Subject: subject, Seed: rand.Text()}
	err := m.g.Store.Reader().Select().From("mirror_items").Where(dbx.HashExp{"type": itemType, "project": project, "subject": subject}).One(r)
	if errors.Is(err, sql.ErrNoRows) {
		return r, nil
	}
	return r, err
}

func (r *record) save(tx *store.Tx) error {
	_, err := tx.SQL.Exec(`INSERT OR REPLACE INTO mirror_items (type, project, subject, seed, item, sent, written, base, through, final)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, r.Type, r.Project, r.Subject, r.Seed, r.Item, r.Sent, r.Written, r.Base, r.Through, r.Final)
	return err
}

func markOf(seed, what string) string { return store.Digest([]byte(seed + what))[:16] }

// mark is what the item has in [alm.FieldRecord].
func (r *record) mark() string { return markOf(r.Seed, "item") }

var errLanding = fmt.Errorf("%w, so it is given time to show", polarion.ErrUncertain)

// create gives a record its item. The attempt is on disk before it is made, so
// after a lost answer or a crash the item is looked for, and not made again.
func (m *Mirror) create(ctx context.Context, p polarion.Project, r *record, values polarion.Values) error {
	if r.Sent != 0 {
		if err := m.recover(ctx, p, r); err != nil || r.Item != "" {
			return err
		}
	}
	r.Sent = time.Now().UnixMicro()
	if err := m.g.Store.Write(r.save); err != nil {
		return err
	}
	values["type"], values[alm.FieldRecord] = polarion.ValueOf(r.Type), polarion.ValueOf(r.mark())
	ids, err := p.CreateItems(ctx, values)
	if errors.Is(err, polarion.ErrUncertain) {
		return err
	}
	if r.Sent = 0; err == nil {
		r.Item = ids[0]
	}
	return errors.Join(err, m.g.Store.Write(r.save))
}

func (m *Mirror) recover(ctx context.Context, p polarion.Project, r *record) error {
	if time.Since(time.UnixMicro(r.Sent)).Abs() < m.landing() {
		return errLanding
	}
	found, err := p.Candidates(ctx, alm.FieldRecord+":"+r.mark())
	if err != nil {
		return err
	}
	for _, item := range found {
		if item.Values[alm.FieldRecord].String() == r.mark() {
			r.Item, r.Sent = item.ID, 0
			return m.g.Store.Write(r.save)
		}
	}
	return nil
}

// read returns a record's item, or nil if someone has deleted it or made something else of it.
func (r *record) read(ctx context.Context, p polarion.Project, detail polarion.Detail) (*polarion.Item, error) {
	var item *polarion.Item
	gone, err := unlessGone(ctx, p, func() (err error) {
		item, err = p.Item(ctx, r.Item, detail)
		return err
	})
	if gone || err != nil || item.Type != r.Type {
		return nil, err
	}
	return item, nil
}

// link adds a link, unless it is there or its item is gone.
func link(ctx context.Context, p polarion.Project, from, role, to string) error {
	_, err := unlessGone(ctx, p, func() error { return p.Link(ctx, from, role, to) })
	if errors.Is(err, polarion.ErrConflict) {
		return nil
	}
	return err
}

// Ready reports whether a setup has given a project one of Remit's types. Until then none is written there.
func (m *Mirror) Ready(project, itemType string) (ready bool, err error) {
	err = m.g.Store.Reader().Select("count(*)").From("mirror_types").Where(dbx.HashExp{"project": project, "type": itemType}).Row(&ready)
	return ready, err
}

func ask(tx *store.Tx) error { return tx.Emit(store.Event{Kind: store.MirrorAsked}) }
