package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"time"

	"remit/gateway/policy"
)

// ID is a record's place in the chain, counted from 1.
type ID int64

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// Record is one link of the chain. Exactly one field is set. Its JSON form is
// what is stored and hashed, so fields are only ever added.
type Record struct {
	Decision *Decision `json:"decision,omitzero"`
	Outcome  *Outcome  `json:"outcome,omitzero"`
	Repeats  *Repeats  `json:"repeats,omitzero"`
	Notice   *Notice   `json:"notice,omitzero"`
}

// Decision is a verdict, with what is needed to reach it again.
type Decision struct {
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind"`
	Actor   string    `json:"actor"`
	Issuer  string    `json:"issuer,omitzero"`
	Project string    `json:"project,omitzero"`
	Task    string    `json:"task,omitzero"`
	Run     string    `json:"run,omitzero"`
	Name    string    `json:"name"` // of the tool, operation or model
	Targets []string  `json:"targets,omitempty"`
	Reason  string    `json:"reason,omitzero"` // in the agent's own words

	Connection string `json:"connection,omitzero"` // of a resource or prompt; a tool's is in its name

	Effect   policy.Effect    `json:"effect"`
	Findings []policy.Finding `json:"findings"`
	Bundle   string           `json:"bundle"`
	Roster   int64            `json:"roster"`
	OPA      string           `json:"opa"`

	HeldID    string   `json:"held_id,omitzero"`
	DecidedBy []string `json:"decided_by,omitempty"`
	Changes   string   `json:"changes,omitzero"` // the payload with the old and new values

	// The chain holds only the input's digest, so that the input can be removed.
	InputDigest string `json:"input_digest"`
	InputSize   int    `json:"input_size"`
}

// Status says what became of a call.
type Status string

// The first three are recorded. The rest follow from the decision.
const (
	Done    Status = "done"
	Failed  Status = "failed"  // it did not run, or it ran and reported an error
	Unknown Status = "unknown" // it may have run
	Running Status = "running"
	Held    Status = "held"
	Refused Status = "refused"
)

// Outcome is what became of an allowed call.
type Outcome struct {
	Of     ID        `json:"of"`
	Time   time.Time `json:"time"`
	Status Status    `json:"status"`
	Micros int64     `json:"micros"`
	Note   string    `json:"note,omitzero"`
}

// Repeats counts refusals like an earlier one that were not stored singly.
type Repeats struct {
	Of    ID        `json:"of"`
	Time  time.Time `json:"time"`
	Count int64     `json:"count"`
}

// Notice is something that happened without being asked for through the
// gateway, such as a reload, an expiry or an offline rollback.
type Notice struct {
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Name    string    `json:"name"`
	Project string    `json:"project,omitzero"`
	Targets []string  `json:"targets,omitempty"`
	HeldID  string    `json:"held_id,omitzero"`
	Note    string    `json:"note,omitzero"`

	Epoch  *Epoch  `json:"epoch,omitzero"`
	Pruned Pruning `json:"pruned,omitempty"`
}

// KindNotice is the kind under which notices are listed.
const KindNotice = "notice"

// columns is what a row repeats of its record so that it can be searched.
// Verification checks them too: a row must not be hidden by editing one.
type columns struct {
	about, time                                    int64
	kind, actor, project, task, name, effect, held string
}

const columnNames = "about, time, kind, actor, project, task, name, effect, held"

func (r Record) columns() columns {
	switch d, n := r.Decision, r.Notice; {
	case d != nil:
		return columns{0, d.Time.UnixMicro(), d.Kind, d.Actor, d.Project, d.Task, d.Name, string(d.Effect), d.HeldID}
	case n != nil:
		return columns{0, n.Time.UnixMicro(), KindNotice, n.Actor, n.Project, "", n.Name, "", n.HeldID}
	case r.Outcome != nil:
		return columns{about: int64(r.Outcome.Of)}
	default:
		return columns{about: int64(cmp.Or(r.Repeats, &Repeats{}).Of)}
	}
}

// values gives NULL for what is empty, which keeps the row out of that index.
func (c *columns) values() [9]any {
	return [...]any{
		orNull(c.about), orNull(c.time), orNull(c.kind), orNull(c.actor),
		orNull(c.project), orNull(c.task), orNull(c.name), orNull(c.effect), orNull(c.held),
	}
}

func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

// Head is the end of the chain at some moment. Its hash covers all that came before.
type Head struct {
	ID   ID
	Hash [sha256.Size]byte
}

// next returns the head after one more record.
func (h Head) next(record []byte) Head {
	h.ID++
	digest := sha256.New()
	digest.Write(binary.BigEndian.AppendUint64(append(make([]byte, 0, 40), h.Hash[:]...), uint64(h.ID)))
	digest.Write(record)
	digest.Sum(h.Hash[:0])
	return h
}
