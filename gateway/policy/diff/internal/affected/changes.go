package affected

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"remit/gateway/roster"
)

// Changes returns the changes to the team, then those to what people decide
// while the gateway runs: stops, standing approvals and reviews.
func Changes(before, after *roster.Snapshot) []roster.Change {
	was, is := before.Roster, after.Roster
	return slices.Concat(
		roster.Diff(&was.Team, &is.Team),
		statusChanges(roster.KindConnection, was.Connections, is.Connections),
		statusChanges(roster.KindAgent, was.Agents, is.Agents),
		statusChanges(roster.KindEngagement, was.Engagements, is.Engagements),
		standingOnlyIn(after, before, roster.ActionAdd),
		standingOnlyIn(before, after, roster.ActionRemove),
		reviewChanges(before, after),
	)
}

func keys[V any](a, b map[string]V) []string {
	return union(slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b)))
}

func statusChanges(kind string, before, after map[string]roster.Status) []roster.Change {
	var changes []roster.Change
	for _, id := range keys(before, after) {
		if was, is := cmp.Or(before[id], roster.Active), cmp.Or(after[id], roster.Active); was != is {
			changes = append(changes, roster.Change{Action: roster.ActionChange, Kind: kind, ID: id, Field: "status", Old: string(was), New: string(is)})
		}
	}
	return changes
}

func standingOnlyIn(s, other *roster.Snapshot, action string) []roster.Change {
	var changes []roster.Change
	for _, a := range s.Roster.Standing {
		if other.HasStanding(a.Agent, a.Project, a.Connection, a.Tool) {
			continue
		}
		c := roster.Change{Action: action, Kind: roster.KindStanding, ID: a.ID}
		c.New = fmt.Sprintf("%s may call %s on %s", roster.EngagementID(a.Agent, a.Project), a.Tool, a.Connection)
		if action == roster.ActionRemove {
			c.Old, c.New = c.New, ""
		}
		changes = append(changes, c)
	}
	return changes
}

func reviewChanges(before, after *roster.Snapshot) []roster.Change {
	var changes []roster.Change
	for _, connection := range keys(before.Roster.Reviews, after.Roster.Reviews) {
		for _, tool := range keys(before.Roster.Reviews[connection], after.Roster.Reviews[connection]) {
			if was, is := before.Review(connection, tool), after.Review(connection, tool); was.Status != is.Status || was.Digest != is.Digest {
				changes = append(changes, roster.Change{
					Action: roster.ActionChange, Kind: roster.KindReview, ID: connection + "/" + tool, Old: describe(was), New: describe(is),
				})
			}
		}
	}
	return changes
}

func describe(r roster.Review) string {
	if r.Digest == "" {
		return string(r.Status)
	}
	return fmt.Sprintf("%s, definition %.12s", r.Status, r.Digest)
}
