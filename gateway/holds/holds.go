package holds

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pocketbase/dbx"
	"github.com/pocketbase/pocketbase/tools/list"

	"remit/gateway/input"
	"remit/gateway/store"
)

// Limits on one engagement's pending holds.
const (
	MaxPending      = 1000
	MaxPendingBytes = 256 << 20
)

var (
	// ErrRace reports that another change came first. Read the hold again.
	ErrRace = errors.New("the held call has changed")
	// ErrTooMany reports that an engagement is at a limit on pending holds.
	ErrTooMany = fmt.Errorf("an engagement may have at most %d held calls pending, with %d MiB of arguments; "+
		"wait for decisions or withdraw some", MaxPending, MaxPendingBytes>>20)
)

// Holds is the held calls in one store.
type Holds struct {
	store   *store.Store
	earlier earlier
	moved   func(*store.Tx, Hold) error
}

// Open reads the holds that are open, and the denials that are still in force.
// Moved is called in the transaction of each move, which fails if that does.
func Open(s *store.Store, now time.Time, moved func(*store.Tx, Hold) error) (*Holds, error) {
	h := &Holds{store: s, moved: moved, earlier: earlier{byTool: map[heldTool]map[string]sameCall{}}}
	found, err := h.read(dbx.NewExp("status IN ('pending', 'running') OR status = 'denied' AND (expires = 0 OR expires > {:now})",
		dbx.Params{"now": now.UnixMicro()}), -1)
	for _, hold := range found {
		h.earlier.note(*hold)
	}
	return h, err
}

// Add stores a pending hold with its arguments. It fails with [ErrRace] if the
// same call is already open.
func (h *Holds) Add(tx *store.Tx, hold *Hold, args store.Payload) error {
	var same, count, size int64
	err := tx.SQL.QueryRow(`SELECT (SELECT count(*) FROM holds WHERE digest = ? AND (status = 'pending' OR status = 'running')),
		count(*), coalesce(sum(size), 0) FROM holds WHERE status = 'pending' AND agent = ? AND project = ?`,
		hold.Digest, hold.Caller.Agent, hold.Caller.Project).Scan(&same, &count, &size)
	switch {
	case err != nil:
		return err
	case same > 0:
		return ErrRace
	case count >= MaxPending && hold.Replaces == "" || size+int64(hold.Size) > MaxPendingBytes:
		return ErrTooMany
	}
	if err := cmp.Or(tx.PutFor(hold.ID, args), tx.Use(hold.ID, hold.Excerpt)); err != nil { // an edit shares its original's excerpt
		return err
	}
	return h.put(tx, *hold)
}

// Save stores the next state of a hold, and fails with [ErrRace] if the stored
// one is no longer the one that next was made from. It advances next's version
// once that is on disk.
func (h *Holds) Save(tx *store.Tx, next *Hold) error {
	var status Status
	var version int
	if err := tx.SQL.QueryRow("SELECT status, hold ->> 'version' FROM holds WHERE id = ?", next.ID).Scan(&status, &version); err != nil {
		return err
	}
	if version != next.Version {
		return ErrRace
	}
	if !status.leadsTo(next.Status) {
		return fmt.Errorf("held call %s cannot go from %s to %s", next.ID, status, next.Status)
	}
	saved := *next
	saved.Version++
	tx.OnCommit(func() { next.Version = saved.Version })
	return h.put(tx, saved)
}

func (h *Holds) put(tx *store.Tx, hold Hold) error {
	tx.OnCommit(func() { h.earlier.note(hold) })
	document, err := json.Marshal(hold, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	var expires int64
	if !hold.Expires.IsZero() {
		expires = hold.Expires.UnixMicro()
	}
	_, err = tx.SQL.Exec(`INSERT INTO holds (id, status, agent, project, digest, size, created, expires, hold) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, expires = excluded.expires, hold = excluded.hold`,
		hold.ID, string(hold.Status), hold.Caller.Agent, hold.Caller.Project, hold.Digest, hold.Size, hold.Created.UnixMicro(), expires, string(document))
	if err == nil {
		err = h.moved(tx, hold)
	}
	if err != nil {
		return err
	}
	return tx.Emit(store.Event{Kind: store.HoldChanged, Subject: hold.ID, Project: hold.Caller.Project})
}

// Get returns the hold with that id.
func (h *Holds) Get(id string) (*Hold, error) {
	return h.one(dbx.HashExp{"id": id}, fmt.Sprintf("held call %.40q", id))
}

// Load is [Holds.Get] as tx sees it.
func (h *Holds) Load(tx *store.Tx, id string) (*Hold, error) {
	var document []byte
	if err := tx.SQL.QueryRow("SELECT hold FROM holds WHERE id = ?", id).Scan(&document); err != nil {
		return nil, err
	}
	hold := new(Hold)
	return hold, json.Unmarshal(document, hold)
}

// Same returns the open hold of the call with that digest.
func (h *Holds) Same(digest string) (*Hold, error) {
	return h.one(dbx.NewExp("digest = {:digest} AND (status = 'pending' OR status = 'running')", dbx.Params{"digest": digest}), "an open hold")
}

func (h *Holds) one(where dbx.Expression, what string) (*Hold, error) {
	found, err := h.read(where, 1)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: %w", what, store.ErrNotFound)
	}
	return found[0], nil
}

// Filter selects holds. A zero field selects all.
type Filter struct {
	Status   Status
	Agent    string
	Task     string
	Projects []string
	Limit    int64
}

// List returns the holds that need a person, then the rest, each newest first.
func (h *Holds) List(f Filter) ([]*Hold, error) {
	where := dbx.HashExp{}
	if f.Status != "" {
		where["status"] = string(f.Status)
	}
	if f.Agent != "" {
		where["agent"] = f.Agent
	}
	if f.Projects != nil {
		where["project"] = list.ToInterfaceSlice(f.Projects)
	}
	var all dbx.Expression = where
	if f.Task != "" {
		all = dbx.And(where, dbx.NewExp("hold ->> '$.caller.task' = {:task}", dbx.Params{"task": f.Task}))
	}
	if f.Limit == 0 || f.Status != "" { // a status has an index
		return h.read(all, cmp.Or(f.Limit, -1))
	}
	// Of those that need nobody only the newest can make the list, so years of others are not read.
	params := dbx.Params{}
	newest := fmt.Sprintf("SELECT id FROM holds INDEXED BY holds_by_time WHERE %s ORDER BY created DESC, id LIMIT %d",
		cmp.Or(all.Build(h.store.Reader(), params), "true"), f.Limit)
	few := dbx.NewExp("id IN (SELECT id FROM holds WHERE status IN ('pending', 'unknown') UNION ALL SELECT id FROM ("+newest+"))", params)
	return h.read(dbx.And(few, all), f.Limit)
}

// Projects returns the projects in which calls have been held.
func (h *Holds) Projects() (projects []string, err error) {
	err = h.store.Reader().NewQuery("SELECT DISTINCT project FROM holds").Column(&projects)
	return projects, err
}

// Due returns the pending holds whose time is up.
func (h *Holds) Due(now time.Time) ([]*Hold, error) {
	return h.read(dbx.NewExp("status = 'pending' AND expires BETWEEN 1 AND {:now}", dbx.Params{"now": now.UnixMicro()}), -1)
}

func (h *Holds) read(where dbx.Expression, limit int64) ([]*Hold, error) {
	const needsPerson = "(CASE status WHEN 'pending' THEN 0 WHEN 'unknown' THEN 1 + (hold ->> '$.acknowledged' IS NOT NULL) ELSE 2 END)"
	return store.Documents[*Hold](h.store.Reader().Select("hold").From("holds").Where(where).OrderBy(needsPerson, "created DESC", "id").Limit(limit))
}

// Args returns a hold's arguments, having checked that they and the rest of
// the call are what its digest says.
func (h *Holds) Args(hold *Hold) (*input.Args, error) {
	if hold.Pruned() {
		return nil, fmt.Errorf("held call %s: %w", hold.ID, ErrPruned)
	}
	data, err := h.store.Payload(hold.Args)
	if err != nil {
		return nil, err
	}
	args, err := input.ParseArgs(data)
	if err != nil {
		return nil, err
	}
	if digest, err := hold.DigestWith(args); err != nil || digest != hold.Digest {
		return nil, fmt.Errorf("held call %s does not match its digest: it was changed in the database", hold.ID)
	}
	return args, nil
}

// Result returns the result of a hold that has run, or nil if there is none.
func (h *Holds) Result(hold *Hold) ([]byte, error) {
	if hold.Result == "" {
		return nil, nil
	}
	return h.store.Payload(hold.Result)
}
