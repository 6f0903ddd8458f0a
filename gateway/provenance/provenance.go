// Package provenance is the gateway's record of which agent made which item or
// document in Polarion, and of the calls that changed each.
//
// Polarion cannot keep this: it records no last editor, and lets a caller set the author.
package provenance

import (
	"database/sql"
	"errors"

	"github.com/pocketbase/dbx"

	"remit/gateway/store"
)

// Object names an item by its id, or a document by its space/name.
type Object struct{ Project, ID string }

// Made says that an agent made an object.
type Made struct {
	Agent string
	// Content is the digest of the object as its maker last left it. It is
	// empty, for good, once the object has been found or left otherwise.
	Content string
}

// Intact reports whether the object was as its maker left it when last seen.
func (m Made) Intact() bool { return m.Content != "" }

// Get returns who made an object. It is zero for one that no agent is known to have made.
func Get(s *store.Store, o Object) (made Made, err error) {
	err = s.Reader().Select("agent", "content").From("made").Where(dbx.HashExp{"project": o.Project, "object": o.ID}).Row(&made.Agent, &made.Content)
	if errors.Is(err, sql.ErrNoRows) {
		return Made{}, nil
	}
	return made, err
}

// Add records that an agent has just made an object.
func Add(tx *store.Tx, o Object, made Made) error {
	_, err := tx.SQL.Exec("INSERT OR REPLACE INTO made (project, object, agent, content) VALUES (?, ?, ?, ?)", o.Project, o.ID, made.Agent, made.Content)
	return err
}

// SetContent replaces an object's digest. It does nothing once that is empty, so no later write can win the object back.
func SetContent(tx *store.Tx, o Object, content string) error {
	_, err := tx.SQL.Exec("UPDATE made SET content = ? WHERE project = ? AND object = ? AND content <> ''", content, o.Project, o.ID)
	return err
}

// Touch says that an allowed call changed an object, or set out to.
type Touch struct {
	Object
	Decision int64
	Label    string // what the call's changes call the object, which may have had no id yet
}

// AddTouch records a touch. An object's first after [Add] is its making.
func AddTouch(tx *store.Tx, t Touch) error {
	_, err := tx.SQL.Exec("INSERT OR IGNORE INTO touches (object, project, decision, label) VALUES (?, ?, ?, ?)", t.ID, t.Project, t.Decision, t.Label)
	if err != nil {
		return err
	}
	_, err = tx.SQL.Exec("UPDATE made SET decision = ? WHERE project = ? AND object = ? AND decision = 0", t.Decision, t.Project, t.ID)
	return err
}

// TouchesBy returns what one call touched.
func TouchesBy(s *store.Store, decision int64) ([]Touch, error) {
	return touches(s, dbx.HashExp{"decision": decision})
}

// Touches returns the touches of the objects with that id, in any project, oldest first.
func Touches(s *store.Store, id string) ([]Touch, error) {
	return touches(s, dbx.HashExp{"object": id})
}

func touches(s *store.Store, where dbx.HashExp) (found []Touch, err error) {
	err = s.Reader().Select("object AS id", "project", "decision", "label").From("touches").Where(where).OrderBy("decision").All(&found)
	return found, err
}
