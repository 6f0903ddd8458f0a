package mirror

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pocketbase/dbx"
	"github.com/pocketbase/pocketbase/tools/list"

	"remit/gateway/alm"
	"remit/gateway/store"
	"remit/polarion"
)

var entryTypes = []string{alm.TypeTeam, alm.TypeSkill, alm.TypeConnection, alm.TypeAgent, alm.TypeEngagement, alm.TypeMemory}

func (m *Mirror) keepEntries(ctx context.Context, service *polarion.Client, j job) (note string, _ error) {
	m.entries.Lock()
	defer m.entries.Unlock()
	return "", m.writeEntries(ctx, service.Project(j.Project), false)
}

// writeEntries brings a project's entries up to date: those that have changed in the gateway, or all.
func (m *Mirror) writeEntries(ctx context.Context, p polarion.Project, all bool) error {
	entries, errEntries := m.entriesOf(m.g.Roster(), p.ID)
	records, errRecords := m.entryRecords(p.ID)
	if err := errors.Join(errEntries, errRecords); err != nil {
		return err
	}
	for _, r := range records {
		if r.Item != "" && r.Base+r.Written != "" && !slices.ContainsFunc(entries, r.isOf) {
			entries = append(entries, entry{itemType: r.Type, name: r.Subject, values: polarion.Values{alm.FieldState: polarion.ValueOf(removed)}})
		}
	}
	var items []*polarion.Item
	var looked bool
	var failures []error
	for _, e := range entries {
		r, err := m.due(job{Project: p.ID, Subject: e.name}, e.itemType)
		if err == nil && (r == nil || !all && r.Written == e.digest()) {
			continue
		}
		if err == nil && !looked {
			items, err = entryItems(ctx, p)
		}
		if looked = true; err != nil {
			return err
		}
		failures = append(failures, m.writeEntry(ctx, p, r, e, r.among(items)))
	}
	return errors.Join(failures...)
}

func (r record) isOf(e entry) bool { return r.Type == e.itemType && r.Subject == e.name }

func (m *Mirror) entryRecords(project string) (records []record, err error) {
	err = m.g.Store.Reader().Select().From("mirror_items").Where(dbx.HashExp{"type": list.ToInterfaceSlice(entryTypes), "project": project}).All(&records)
	return records, err
}

// entryItems returns a project's items of the entries' types, oldest first.
func entryItems(ctx context.Context, p polarion.Project) ([]*polarion.Item, error) {
	found, err := p.Candidates(ctx, "type:("+strings.Join(entryTypes, " ")+")")
	maps.DeleteFunc(found, func(_ string, item *polarion.Item) bool { return !slices.Contains(entryTypes, item.Type) })
	return slices.SortedFunc(maps.Values(found), func(a, b *polarion.Item) int {
		return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	}), err
}

// among returns the record's item, or else one that defines its entry, as an earlier gateway's or a person's may.
func (r *record) among(items []*polarion.Item) *polarion.Item {
	for _, matches := range []func(*polarion.Item) bool{
		func(item *polarion.Item) bool { return item.ID == r.Item },
		func(item *polarion.Item) bool { return definitionOf(r.Project, item).name == r.Subject },
	} {
		if i := slices.IndexFunc(items, func(item *polarion.Item) bool { return item.Type == r.Type && matches(item) }); i >= 0 {
			return items[i]
		}
	}
	return nil
}

// adopt ties the record to an item. If that is not one that it made, nothing is known of its definition.
func (r *record) adopt(item *polarion.Item) {
	if item.ID != r.Item && item.Values[alm.FieldRecord].String() != r.mark() {
		r.Base = ""
	}
	r.Item, r.Sent = item.ID, 0
}

func (e entry) digest() string {
	_, definition := write(e.team)
	values, _ := json.Marshal(e.values, json.Deterministic(true)) // they are JSON already
	return store.Digest(append(values, definition...))
}

// writeEntry leaves a definition alone that was edited in Polarion and not taken in.
func (m *Mirror) writeEntry(ctx context.Context, p polarion.Project, r *record, e entry, item *polarion.Item) error {
	values, written := maps.Clone(e.values), e.digest()
	text, base := write(e.team)
	if e.team != nil {
		values[alm.FieldDefinition] = polarion.ValueOf(text)
	}
	var err error
	switch {
	case item == nil && values[alm.FieldState].String() == removed:
	case item == nil:
		r.Item, r.Base = "", base
		if r.Sent != 0 { // an item that is found again may have older values
			written = ""
		}
		err = m.create(ctx, p, r, values)
	default:
		r.adopt(item)
		theirs := definitionOf(p.ID, item).digest
		if e.team == nil || !slices.Contains([]string{"", base, r.Base}, theirs) && item.Values[alm.FieldState].String() != removed {
			if delete(values, alm.FieldDefinition); e.team != nil {
				written = ""
			}
			if base = r.Base; base == "" && e.team != nil { // it may be all that is left of another gateway
				clear(values)
			}
		}
		maps.DeleteFunc(values, func(field string, v polarion.Value) bool { return sameValue(v, item.Values[field]) })
		if len(values) > 0 {
			err = p.Update(ctx, item.ID, values)
		}
	}
	if err != nil {
		return err
	}
	r.Written, r.Base = written, base
	return m.g.Store.Write(r.save)
}

func sameValue(a, b polarion.Value) bool {
	textA, _ := polarion.As[polarion.Text](a)
	textB, _ := polarion.As[polarion.Text](b)
	return a.String() == b.String() && textA == textB
}
