package wire

import (
	"fmt"
	"time"
)

// PolicyStatus says which bundle is in force, and whether its source agrees.
type PolicyStatus struct {
	ID       string       `json:"id" doc:"The revision of the bundle in force."`
	Active   Revision     `json:"active"`
	Watching string       `json:"watching,omitzero" doc:"The source that is being followed."`
	Roster   int64        `json:"roster" doc:"The revision of the roster in force."`
	OPA      string       `json:"opa"`
	Failure  *LoadFailure `json:"failure,omitzero" doc:"Why what is at the source now is not in force."`
	Warnings []string     `json:"warnings"`
}

// LoadFailure is why a bundle was not activated.
type LoadFailure struct {
	Time   time.Time `json:"time"`
	Bundle string    `json:"bundle,omitzero"`
	Error  string    `json:"error"`
}

// Revision is a bundle or a roster coming into force.
type Revision struct {
	ID      string    `json:"id" doc:"The bundle's revision, or the roster's number."`
	Kind    string    `json:"kind" enum:"bundle,roster"`
	From    time.Time `json:"from"`
	Until   time.Time `json:"until,omitzero" doc:"Absent while it is in force."`
	By      string    `json:"by"`
	Issuer  string    `json:"issuer,omitzero"`
	Route   string    `json:"route"`
	Source  string    `json:"source,omitzero"`
	Version string    `json:"version,omitzero" doc:"The source's commit or ETag."`
	Serial  int64     `json:"serial,omitzero"`
	Passed  string    `json:"passed,omitzero" doc:"For a rollback, the bundle at the source that stays out of force."`
}

// Origin says in words where a bundle came from.
func (r Revision) Origin() string {
	if r.Passed != "" {
		return fmt.Sprintf("a rollback, in place of %.12s from %s", r.Passed, r.Source)
	}
	origin := r.Source
	if r.Version != "" {
		origin += " at " + r.Version
	}
	if r.Serial != 0 {
		origin += fmt.Sprintf(", signed, serial %d", r.Serial)
	}
	return origin
}

// Bundle is a bundle that is or was in force.
type Bundle struct {
	ID    string            `json:"id" doc:"Its revision."`
	Files map[string][]byte `json:"files" doc:"By path."`
}

// Rollback puts an earlier bundle back in force.
type Rollback struct {
	To string `json:"to,omitzero" doc:"The start of a revision, or stock. The default is the bundle before the one in force."`

	From string `json:"from,omitzero" doc:"The start of the revision that must be in force, if it matters."`
}

// Active is the reference to whichever bundle or roster is in force.
const Active = "active"

// ParseTime reads a moment as people give it: a date, which means its start in
// UTC, or a date and time, in UTC unless it has an offset.
func ParseTime(text string) (t time.Time, ok bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}
