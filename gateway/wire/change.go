package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Change is one thing that a call does to an item or a document. Its JSON form
// is stored, and a held call's digest covers it, so fields are only ever added.
type Change struct {
	Target string `json:"target" doc:"An item's id, a document's space/name, or words for an item that is yet to be made."`
	Field  string `json:"field" doc:"The field or part that changes."`
	Old    string `json:"old" doc:"What is there, as text or Markdown; empty for an addition."`
	New    string `json:"new" doc:"What takes its place; empty for a removal."`

	OldExact string `json:"old_exact,omitzero" doc:"The old value as Polarion holds it, where that is not just the text."`
	NewExact string `json:"new_exact,omitzero" doc:"Likewise the value that is written."`

	Context bool `json:"context,omitzero" doc:"The call leaves this value as it is, but depends on it."`
	Pinned  bool `json:"pinned,omitzero" doc:"It is context that a connection's server gave, such as the commit to be merged."`

	Images []string `json:"images,omitempty" doc:"The handles of the images that it adds."`
}

// Image is an image that a connected system returned to an agent.
type Image struct {
	ID        string `json:"id" doc:"Its handle."`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// ItemChange is one call by which an agent changed an item or a document.
type ItemChange struct {
	ID      string    `json:"id" doc:"The decision's id in the ledger."`
	Time    time.Time `json:"time"`
	Agent   string    `json:"agent"`
	Project string    `json:"project"`
	Task    string    `json:"task,omitzero"`
	Tool    string    `json:"tool"`
	Reason  string    `json:"reason,omitzero" doc:"In the agent's own words."`
	Rules   []Finding `json:"rules" doc:"The rules that let it run."`
	Bundle  string    `json:"bundle"`
	Outcome string    `json:"outcome" enum:"done,failed,unknown,running"`
	Note    string    `json:"note,omitzero" doc:"What was done, if not all of it."`
	Changes []Change  `json:"changes" doc:"What it did to this item. If it was held, this is what its approvers saw."`

	HeldID      string         `json:"held_id,omitzero"`
	HeldBecause []Finding      `json:"held_because,omitempty"`
	Approvals   []Approval     `json:"approvals,omitempty"`
	WordedBy    string         `json:"worded_by,omitzero" doc:"The person who edited the agent's wording."`
	Args        jsontext.Value `json:"args,omitzero" doc:"The held call's arguments."`
}

// ItemRef names an item, or a document by its space/name.
type ItemRef struct {
	ID      string `query:"id" required:"true" maxLength:"1024"`
	Project string `query:"project" maxLength:"128" doc:"Needed only if several projects have that id."`
}

// HeldDetail is a held call with all that a person is shown of it.
type HeldDetail struct {
	Held
	Excerpt *Excerpt `json:"excerpt,omitzero"`

	WordedBy   string `json:"worded_by,omitzero" doc:"The person whose wording it has, if not the agent's."`
	Replaces   string `json:"replaces,omitzero" doc:"The held call that it is an edit of."`
	ReplacedBy string `json:"replaced_by,omitzero" doc:"The edit that took its place."`

	Acknowledged *Acknowledgement `json:"acknowledged,omitzero"`
}

// Excerpt is the place that a held call changes, as it read when the call was held.
// It is only there to be read: an approval does not name it.
type Excerpt struct {
	Document string `json:"document,omitzero" doc:"Its space/name; left out for an item that is in no document."`
	Title    string `json:"title,omitzero"`
	Length   int    `json:"length" doc:"How many parts the document has."`
	At       int    `json:"at" doc:"The number of the part that the call changes, or adds after."`
	Parts    []Part `json:"parts" doc:"That part, its neighbours and the heading above them."`
}

// Part is a heading, a text or a work item in a document.
type Part struct {
	Number int    `json:"number" doc:"Its place, counted from 1."`
	ID     string `json:"id,omitzero"`
	Level  int    `json:"level,omitzero" doc:"Of a heading."`
	Item   string `json:"item,omitzero"`
	Title  string `json:"title,omitzero"`
	Text   string `json:"text,omitzero" doc:"Markdown. A long one is shortened."`
}

// Wording has new texts for some of a call's arguments, each by its JSON Pointer, such as /value.
type Wording map[string]string

// HeldEdit approves a held call with other wording.
type HeldEdit struct {
	Digest  string  `json:"digest" doc:"Of the call as it was shown."`
	Wording Wording `json:"wording" doc:"New texts for some arguments, each by its JSON Pointer, such as /value."`
}

// ChangeSetReview is a review in which approved calls may be given other wording.
type ChangeSetReview struct {
	ChangeReview
	Wording map[string]Wording `json:"wording,omitempty" doc:"Edits, by the id of a held call that the review approves."`
}

// Acknowledge says that a person has looked into a held call whose outcome is unknown.
type Acknowledge struct {
	Note string `json:"note" doc:"What they found."`
}

// Acknowledgement is who looked into an unknown outcome, and what they found.
type Acknowledgement struct {
	Person string    `json:"person"`
	Time   time.Time `json:"time"`
	Note   string    `json:"note"`
}
