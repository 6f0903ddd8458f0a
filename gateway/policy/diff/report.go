package diff

import (
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/policy"
	"remit/gateway/roster"
)

// Report is what differs between two policies. Its JSON form is for programs,
// [Report.WriteText] and [Report.WriteMarkdown] for people.
//
// It rests on the calls that were tried, which Coverage counts. It is no proof
// about any other call.
type Report struct {
	ID  string `json:"id"` // names the two sides
	Old Side   `json:"old"`
	New Side   `json:"new"`

	Widenings  []Group `json:"widenings"`
	Grants     []Grant `json:"grants"`
	Narrowings []Group `json:"narrowings"`
	OtherRules []Group `json:"other_rules"`

	Rules  []RuleChange    `json:"rules"`
	Data   []DataChange    `json:"data"`
	Roster []roster.Change `json:"roster"`
	Files  []FileChange    `json:"files"`

	Coverage Coverage `json:"coverage"`
}

// Widens reports whether the new side was found to let anything happen that the old did not.
func (r *Report) Widens() bool { return len(r.Widenings) > 0 || len(r.Grants) > 0 }

// Side identifies a bundle and, if rosters were compared, a roster.
type Side struct {
	Bundle string `json:"bundle"`
	Roster int64  `json:"roster,omitzero"`
}

// Source says where a call came from.
type Source string

// The sources of calls.
const (
	FromTests     Source = "tests"
	FromLedger    Source = "ledger"
	FromGenerator Source = "generator"
	FromRoster    Source = "roster"
)

// Group is the calls whose decision changed in one way, because of the same rules.
type Group struct {
	From    policy.Effect  `json:"from"`
	To      policy.Effect  `json:"to"`
	Rules   []string       `json:"rules"`
	Entry   string         `json:"entry,omitzero"`  // the changed entry of the roster that the calls were made for
	Tools   []string       `json:"tools,omitempty"` // the built-in tools among the calls made for that entry
	Counts  map[Source]int `json:"counts"`
	Example Example        `json:"example"`
}

// Example is a smallest call of a group.
type Example struct {
	Source Source  `json:"source"`
	Origin string  `json:"origin"` // of the call that it was shrunk from
	Facts  Facts   `json:"facts"`  // those that the rules concerned read
	Old    Outcome `json:"old"`
	New    Outcome `json:"new"`

	// Implausible marks an input that the gateway would not build, such as an offer with arguments.
	Implausible bool `json:"implausible,omitzero"`

	Input    jsontext.Value `json:"input"`
	OldInput jsontext.Value `json:"old_input,omitzero"` // under the old roster, if that differs
}

// Coverage says what was tried.
type Coverage struct {
	Sources   []Tried  `json:"sources"`
	Unreached []string `json:"unreached"` // the rules that decided no call, if calls were generated
	CutShort  []string `json:"cut_short"` // the roster's entries that had more calls than [MaxRosterCalls] left room for
}

// Tried counts the calls from one source. Pruned and OtherVersion are not part of Compared.
type Tried struct {
	Source       Source `json:"source"`
	Compared     int    `json:"compared"`
	Differing    int    `json:"differing"`
	Pruned       int    `json:"pruned"`
	OtherVersion int    `json:"other_version"`

	// NoPast counts those of Compared that were recorded without the past that a bundle reads.
	NoPast int `json:"no_past,omitzero"`
}
