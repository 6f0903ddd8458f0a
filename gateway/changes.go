package gateway

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// packChanges returns the form in which changes are stored. It is zero if there are none.
func packChanges(changes []wire.Change) store.Payload {
	if len(changes) == 0 {
		return store.Payload{}
	}
	encoded, _ := json.Marshal(changes, jsontext.AllowInvalidUTF8(true)) // strings always encode
	return store.NewPayload(encoded)
}

// Changes returns the changes that a decision or a held call has under that digest.
func (g *Gateway) Changes(digest string) ([]wire.Change, error) {
	return unpack[[]wire.Change](g, digest)
}

func unpack[T any](g *Gateway, digest string) (value T, _ error) {
	if digest == "" {
		return value, nil
	}
	encoded, err := g.Store.Payload(digest)
	if err == nil {
		err = json.Unmarshal(encoded, &value)
	}
	return value, err
}

// packExcerpt returns the form in which the place of a call's changes is stored. It is zero if there is none.
func (g *Gateway) packExcerpt(facts Facts) store.Payload {
	if facts.Excerpt == nil {
		return store.Payload{}
	}
	excerpt, err := facts.Excerpt()
	if err != nil {
		g.Log.Warn("a held call will be shown without the text around it", "tool", facts.Tool, "error", err)
	}
	if err != nil || excerpt == nil {
		return store.Payload{}
	}
	encoded, _ := json.Marshal(excerpt, jsontext.AllowInvalidUTF8(true)) // strings and numbers always encode
	return store.NewPayload(encoded)
}

// Excerpt returns the excerpt that a held call has under that digest, or nil.
func (g *Gateway) Excerpt(digest string) (*wire.Excerpt, error) {
	return unpack[*wire.Excerpt](g, digest)
}

// withChanges has a call's changes commit with its decision, so that the old
// values are on disk before anything overwrites them.
func (j *judgement) withChanges(e ledger.Entry, runs bool) ledger.Entry {
	if j.changes.Digest == "" {
		return e
	}
	e.With = together(func(tx *store.Tx, id ledger.ID) error {
		if err := j.keepChanges(tx, runs); err != nil || !runs || j.in.Polarion == nil {
			return err
		}
		return j.touch(tx, id)
	}, e.With)
	return e
}

// keepChanges stores the changes of a call that runs for good, and a held call's, with its images, for as long as it needs them.
func (j *judgement) keepChanges(tx *store.Tx, runs bool) error {
	if j.heldID == "" {
		return tx.Put(j.changes)
	}
	owner := holds.ChangesOwner(j.heldID)
	if runs {
		owner = ""
	}
	for _, change := range j.facts.Changes {
		if err := provenance.UseImages(tx, owner, j.caller.Agent, j.caller.Project, change.Images); err != nil {
			return err
		}
	}
	return tx.PutFor(owner, j.changes)
}

// touch enters the call in the history of each object that it changes.
func (j *judgement) touch(tx *store.Tx, id ledger.ID) error {
	for _, target := range j.in.Polarion.Targets {
		if !slices.ContainsFunc(j.facts.Changes, func(c wire.Change) bool { return c.Target == target.ID && !c.Context }) {
			continue
		}
		touch := provenance.Touch{Object: provenance.Object{Project: target.Project, ID: target.ID}, Decision: int64(id), Label: target.ID}
		if err := provenance.AddTouch(tx, touch); err != nil {
			return err
		}
	}
	return nil
}

// namesIn returns the distinct objects that a call names in Polarion.
func namesIn(in *input.Input) (names []string) {
	for _, target := range in.Polarion.Targets {
		name := target.ID
		if target.Project != in.Project {
			name = target.Project + "/" + name
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
