package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// DiffRosters is [Diff] for whole rosters: it goes on with the stops, standing
// approvals and reviews.
func DiffRosters(from, to *Roster) []Change {
	status := func(s Status) string { return string(s) }
	return slices.Concat(
		Diff(&from.Team, &to.Team),
		diffControls("gateway", "status", string(Active), from.freeze(), to.freeze(), status),
		diffControls(KindAgent, "status", string(Active), from.Agents, to.Agents, status),
		diffControls(KindEngagement, "status", string(Active), from.Engagements, to.Engagements, status),
		diffControls(KindConnection, "status", string(Active), from.Connections, to.Connections, status),
		diffControls(KindStanding, "", "", from.standingByID(), to.standingByID(), StandingApproval.String),
		diffControls(KindReview, "", "", from.reviewsUnlike(to), to.reviewsUnlike(from), func(r Review) string {
			return fmt.Sprintf("%s (definition %.12s)", r.Status, r.Digest)
		}),
	)
}

// diffControls compares two maps by the text of their values. Where absent is
// not empty, it is the text for a missing key.
func diffControls[V any](kind, field, absent string, from, to map[string]V, text func(V) string) (changes []Change) {
	describe := func(m map[string]V, id string) string {
		if v, ok := m[id]; ok {
			return text(v)
		}
		return absent
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		c := Change{Action: ActionChange, Kind: kind, ID: id, Field: field, Old: describe(from, id), New: describe(to, id)}
		switch {
		case c.Old == c.New:
			continue
		case c.Old == "":
			c.Action = ActionAdd
		case c.New == "":
			c.Action = ActionRemove
		}
		changes = append(changes, c)
	}
	return changes
}

func (r *Roster) freeze() map[string]Status {
	if r.Frozen == nil {
		return nil
	}
	return map[string]Status{"agents": Frozen}
}

func (r *Roster) standingByID() map[string]StandingApproval {
	byID := make(map[string]StandingApproval, len(r.Standing))
	for _, a := range r.Standing {
		byID[a.ID] = a
	}
	return byID
}

// reviewsUnlike returns by id those reviews that the other roster does not have as they are.
func (r *Roster) reviewsUnlike(other *Roster) map[string]Review {
	byID := map[string]Review{}
	for connection, reviews := range r.Reviews {
		for tool, review := range reviews {
			if same, ok := other.Reviews[connection][tool]; !ok || same.Status != review.Status || same.Digest != review.Digest {
				byID[connection+"/"+tool] = review
			}
		}
	}
	return byID
}

func (a StandingApproval) String() string {
	return fmt.Sprintf("%s may call %s on %s", EngagementID(a.Agent, a.Project), word(a.Tool), a.Connection)
}

// String describes the change on one line.
func (c Change) String() string {
	entry := strings.TrimSpace(fmt.Sprintf("%s %s", c.Kind, c.ID)) // a section such as retention has no id
	switch c.Action {
	case ActionAdd:
		return fmt.Sprintf("+ %s: %s", entry, c.New)
	case ActionRemove:
		if c.Old == "" {
			return "- " + entry
		}
		return fmt.Sprintf("- %s: %s", entry, c.Old)
	}
	what := c.ID
	if c.Field != "" {
		what += " " + c.Field
	}
	return fmt.Sprintf("~ %s %s: %s", c.Kind, what, c.values())
}

// Detail describes the change to someone who knows which entry it is of.
func (c Change) Detail() string { return strings.TrimPrefix(c.Field+": "+c.values(), ": ") }

func (c Change) values() string { return cmp.Or(c.Old, "(none)") + " → " + cmp.Or(c.New, "(none)") }
