package roster

import "slices"

// ApplyOptions says how far a file may go.
type ApplyOptions struct {
	Prune bool // remove the entries that the file does not have
	Force bool // overwrite what was changed by another route
}

// Apply returns the roster that results from f, and what changed. It alters
// neither r nor f, and its error is [Problems] or a [*ConflictError].
//
// Even with no changes the result may differ from r, in that Applied has
// caught up with an edit that the file now agrees with.
func (r *Roster) Apply(f *File, opts ApplyOptions) (*Roster, []Change, error) {
	next := r.Clone()
	next.Team.merge(deepCopy(f.Team), opts.Prune)
	next.Applied.merge(deepCopy(f.Team), opts.Prune)
	if err := f.checkMerged(&r.Team, &next.Team); err != nil {
		return nil, nil, err
	}
	if !opts.Force {
		if conflicts := r.conflicts(&next.Team, newDirectory(f.entries())); len(conflicts) > 0 {
			return nil, nil, &ConflictError{File: f.name, Conflicts: conflicts}
		}
	}
	changes := Diff(&r.Team, &next.Team)
	pruned := removals(changes)
	return next, slices.Concat(changes, next.dropStanding(pruned), next.dropReviews(pruned)), nil
}

func (t *Team) merge(file Team, prune bool) {
	if file.Polarion != nil || prune {
		t.Polarion = file.Polarion
	}
	if file.Retention != nil || prune {
		t.Retention = file.Retention
	}
	if file.Notifications != nil || prune {
		t.Notifications = file.Notifications
	}
	t.Providers = merge(t.Providers, file.Providers, prune)
	t.People = merge(t.People, file.People, prune)
	t.Skills = merge(t.Skills, file.Skills, prune)
	t.Connections = merge(t.Connections, file.Connections, prune)
	t.Agents = merge(t.Agents, file.Agents, prune)
	t.Engagements = merge(t.Engagements, file.Engagements, prune)
}

// merge keeps the live order, so that reordering a file changes nothing.
func merge[E entry](live, file []E, prune bool) []E {
	pending := index(file, func(e *E) key { return (*e).key() })
	var merged []E
	for _, e := range live {
		if replacement, ok := pending[e.key()]; ok {
			merged = append(merged, *replacement)
			delete(pending, e.key())
		} else if !prune {
			merged = append(merged, e)
		}
	}
	for _, e := range file {
		if pending[e.key()] != nil {
			merged = append(merged, e)
		}
	}
	return merged
}

// checkMerged checks the file's entries, which may not have come from Parse,
// and every reference in the team that they lead to.
func (f *File) checkMerged(live, merged *Team) error {
	r, declared, all := newReport(f.name), f.entries(), merged.entries(nil)
	checkEntries(r, declared)
	refs := newReferences(all, live.entries(nil))
	inFile := newDirectory(declared)
	for _, e := range all {
		at := r.at(e)
		if at.pos = inFile[e.key()].pos; !inFile.has(e.key()) {
			at.entry += " (not in the file, but staying on the roster)"
		}
		refs.check(at, e.entry)
	}
	return r.err()
}

func removals(changes []Change) map[key]bool {
	removed := map[key]bool{}
	for _, c := range changes {
		if c.Action == ActionRemove {
			removed[key{c.Kind, c.ID}] = true
		}
	}
	return removed
}

// dropStanding and dropReviews see that trust does not pass to a later entry of
// the same name. Statuses do pass, so that adding something again cannot un-stop it.
func (r *Roster) dropStanding(pruned map[key]bool) []Change {
	var changes []Change
	r.Standing = slices.DeleteFunc(r.Standing, func(a StandingApproval) bool {
		engagement := EngagementID(a.Agent, a.Project)
		if !pruned[key{KindEngagement, engagement}] && !pruned[key{KindConnection, a.Connection}] {
			return false
		}
		changes = append(changes, Change{Action: ActionRemove, Kind: KindStanding, ID: a.ID, Old: a.String()})
		return true
	})
	return changes
}

func (r *Roster) dropReviews(pruned map[key]bool) []Change {
	var changes []Change
	for _, connection := range sortedKeys(r.Reviews) {
		if !pruned[key{KindConnection, connection}] {
			continue
		}
		for _, tool := range sortedKeys(r.Reviews[connection]) {
			status := r.Reviews[connection][tool].Status
			changes = append(changes, Change{Action: ActionRemove, Kind: KindReview, ID: connection + "/" + tool, Old: string(status)})
		}
		delete(r.Reviews, connection)
	}
	return changes
}
