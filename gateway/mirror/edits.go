package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
)

// Edits is the entries that Polarion defines otherwise than the mirror left them, or that the gateway never had.
type Edits struct {
	Team     roster.Team
	Items    []string
	Overlaps []string // the items whose entries have changed in the gateway as well
	Warnings []string

	stops   []stop
	records []*record
}

// A stop is the state that an item shows of an entry that is new to the gateway.
type stop struct {
	itemType, name string
	state          roster.Status
}

// Digest stands for all that applying the edits does.
func (e *Edits) Digest() string {
	_, digest := write(&e.Team)
	return store.Digest(fmt.Append(nil, digest, e.stops))[:16]
}

// Stop keeps a rebuilt gateway from starting what had been stopped. It starts nothing.
func (e *Edits) Stop(r *roster.Roster) {
	for _, s := range e.stops {
		statuses := map[string]*map[string]roster.Status{alm.TypeAgent: &r.Agents, alm.TypeConnection: &r.Connections, alm.TypeEngagement: &r.Engagements}[s.itemType]
		if *statuses == nil {
			*statuses = map[string]roster.Status{}
		}
		if (*statuses)[s.name] == "" {
			(*statuses)[s.name] = s.state
		}
	}
}

var stopsOf = map[string][]roster.Status{
	alm.TypeAgent: {roster.Retired}, alm.TypeConnection: {roster.Disabled}, alm.TypeEngagement: {roster.Paused, roster.Ended},
}

// TakeIn reads the edits and has them applied. Unless that fails or is a dry run, the mirror may then overwrite them.
func (m *Mirror) TakeIn(ctx context.Context, how wire.FromPolarion, apply func(*Edits) error) error {
	m.entries.Lock()
	defer m.entries.Unlock()
	edits, err := m.readEdits(ctx, m.g.Roster())
	if err != nil {
		return err
	}
	if err := apply(edits); err != nil || how.DryRun {
		return err
	}
	return m.g.Store.Write(func(tx *store.Tx) error {
		for _, r := range edits.records {
			if err := r.save(tx); err != nil {
				return err
			}
		}
		return ask(tx)
	})
}

func (m *Mirror) readEdits(ctx context.Context, s *roster.Snapshot) (*Edits, error) {
	service, err := m.accounts.Service(s)
	if err != nil {
		return nil, UnfitError{err}
	}
	edits, pool, projects := new(Edits), s.Roster.Team.Polarion.Pool, workProjects(s)
	if pool != "" {
		items, err := m.readProject(ctx, s, service.Project(pool), edits)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			projects = append(projects, strings.Fields(item.Values[alm.FieldProjects].String())...)
		}
	}
	for _, project := range distinct(projects) {
		if project == pool {
			continue
		}
		if _, err := m.readProject(ctx, s, service.Project(project), edits); errors.Is(err, polarion.ErrNotFound) {
			edits.Warnings = append(edits.Warnings, "nothing is taken from "+project+": Polarion has no such project")
			continue
		} else if err != nil {
			return nil, err
		}
		if ready, err := m.Ready(project, alm.TypeTask); err != nil {
			return nil, err
		} else if !ready {
			edits.Warnings = append(edits.Warnings, "nothing is mirrored in "+project+" until the Polarion setup has been run for it")
		}
	}
	edits.fillIn(s)
	return edits, nil
}

func (m *Mirror) readProject(ctx context.Context, s *roster.Snapshot, p polarion.Project, edits *Edits) ([]*polarion.Item, error) {
	items, errItems := entryItems(ctx, p)
	entries, errEntries := m.entriesOf(s, p.ID)
	records, errRecords := m.entryRecords(p.ID)
	if err := errors.Join(errItems, errEntries, errRecords); err != nil {
		return nil, fmt.Errorf("project %s: %w", p.ID, err)
	}
	for _, item := range items {
		d, known := definitionOf(p.ID, item), slices.IndexFunc(records, func(r record) bool { return r.Item == item.ID && r.Type == item.Type })
		if item.Type == alm.TypeMemory && known < 0 && item.Values[alm.FieldState].String() == wire.MemoryApproved {
			edits.Warnings = append(edits.Warnings, fmt.Sprintf("%s is left out: a memory takes an agent's proposal and its supervisor's approval", item.ID))
		}
		switch {
		case d.digest == "" || item.Values[alm.FieldState].String() == removed:
			continue
		case d.fault != nil:
			return nil, UnfitError{d.fault}
		case item.Type != alm.TypeEngagement && p.ID != s.Roster.Team.Polarion.Pool:
			edits.Warnings = append(edits.Warnings, fmt.Sprintf("%s is left out: only the pool defines an %s", item.ID, item.Type))
			continue
		case known >= 0 && records[known].Subject != d.name:
			return nil, unfit("%s stands for %s, and cannot be renamed; make a new item for %s", item.ID, records[known].Subject, d.name)
		}
		r, err := m.record(item.Type, p.ID, d.name)
		if err != nil {
			return nil, err
		}
		if first := r.among(items); first != item {
			edits.Warnings = append(edits.Warnings, fmt.Sprintf("%s is left out: %s stands for %s", item.ID, first.ID, d.name))
			continue
		}
		var live string
		if i := slices.IndexFunc(entries, r.isOf); i >= 0 {
			_, live = write(entries[i].team)
		}
		edits.add(item, d, r, live)
	}
	return items, nil
}

// add takes a definition if it is an edit. Live is the digest of the gateway's own, or "".
func (e *Edits) add(item *polarion.Item, d definition, r *record, live string) {
	r.adopt(item)
	if d.digest == live || d.digest == r.Base {
		return
	}
	if e.Items = append(e.Items, item.ID); r.Base != "" && r.Base != live {
		e.Overlaps = append(e.Overlaps, item.ID)
	}
	if state := roster.Status(item.Values[alm.FieldState].String()); live == "" && slices.Contains(stopsOf[item.Type], state) {
		e.stops = append(e.stops, stop{item.Type, d.name, state})
		e.Warnings = append(e.Warnings, fmt.Sprintf("%s stays %s, as %s shows it", d.name, state, item.ID))
	}
	t := &e.Team
	t.People, t.Providers = append(t.People, d.team.People...), append(t.Providers, d.team.Providers...)
	t.Skills, t.Connections = append(t.Skills, d.team.Skills...), append(t.Connections, d.team.Connections...)
	t.Agents, t.Engagements = append(t.Agents, d.team.Agents...), append(t.Engagements, d.team.Engagements...)
	r.Base, r.Written = d.digest, ""
	e.records = append(e.records, r)
}
