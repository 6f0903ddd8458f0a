package records

import (
	"cmp"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

type ledgerQuery struct {
	dates
	Project, Actor, Task, Kind, Name, Effect, Rule, Held string
	Before, After                                        int64
}

func ledgerFilter(v *frame.Visit) (wire.LedgerFilter, error) {
	q, err := frame.Query[ledgerQuery](v)
	period, errPeriod := q.period()
	trim := strings.TrimSpace // an id is often pasted
	return wire.LedgerFilter{
		Project: q.Project, Actor: trim(q.Actor), Task: trim(q.Task), Kind: q.Kind, Name: trim(q.Name), Effect: q.Effect,
		Rule: trim(q.Rule), HeldID: trim(q.Held), From: period.From, To: period.To, Before: q.Before, After: q.After,
	}, cmp.Or(err, errPeriod)
}

type ledgerPage struct {
	ops.LedgerPage
	projectChoice
	Kinds       []string
	Address     string // of the newest page with these filters
	Newest      string // the ids at the page's ends
	Oldest      string
	MoreFilters bool
	CSV, Lines  string         // for someone who may export
	Integrity   *ops.Integrity // for someone who may verify
}

func entries(v *frame.Visit) (*ledgerPage, error) {
	f, err := ledgerFilter(v)
	if err != nil {
		return nil, err
	}
	p := &ledgerPage{projectChoice: chooseProject(v, f.Project), Kinds: kinds, Address: filtered(v, "/ledger"), MoreFilters: f.Kind+f.Name+f.Task+f.HeldID != ""}
	if p.LedgerPage, err = v.LedgerPage(v.Context(), f, pageSize); err != nil {
		return nil, err
	}
	if len(p.Entries) > 0 {
		p.Newest, p.Oldest = p.Entries[0].ID, p.Entries[len(p.Entries)-1].ID
	}
	if f.Before == 0 && f.After == 0 && f.To.IsZero() {
		v.Watch(ops.Interest{Project: v.Project, Task: f.Task, Calls: true})
	}
	if v.May(v.Context(), "ledger.export", f.Project) {
		p.CSV, p.Lines = filtered(v, "/ledger.csv"), filtered(v, "/ledger.jsonl")
	}
	if v.May(v.Context(), "ledger.verify", "") {
		p.Integrity, err = v.Integrity(v.Context())
	}
	return p, err
}

var (
	kinds     = []string{"tool", "resource", "prompt", "model", "git", "web", "run", "person", "notice"}
	kindNames = map[string]string{
		"tool": "Tool call", "model": "Model call", "git": "Git request", "web": "Web request", "run": "Start of a run",
		"person": "A person's operation", "notice": "Notice", "resource": "Use of a resource", "prompt": "Use of a prompt",
	}
)

func kindName(kind string) string { return cmp.Or(kindNames[kind], kind) }

// isAgents reports whether a name is a tool's or a model's, and so may be an agent's own invention.
func isAgents(kind string) bool { return kind != "person" && kind != "notice" }

func exported(v *frame.Visit) (iter.Seq2[wire.Entry, error], error) {
	f, err := ledgerFilter(v)
	if err != nil {
		return nil, err
	}
	entries, _, err := v.Export(v.Context(), f, false, nil)
	return entries, err
}

func entriesAsLines(v *frame.Visit) (frame.File, error) {
	entries, err := exported(v)
	return frame.File{Name: stamped(v, "ledger", "jsonl"), Type: "application/jsonl", Write: func(w io.Writer) error {
		// An input is written as it came, or it would no longer match its digest.
		lines := jsontext.NewEncoder(w, jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
		for entry, err := range entries {
			if err == nil {
				err = json.MarshalEncode(lines, &entry)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}}, err
}

func entriesAsCSV(v *frame.Visit) (frame.File, error) {
	entries, err := exported(v)
	const header = "id,time,kind,actor,issuer,project,task,name,targets,reason,effect,rules,held_id,decided_by,outcome,note,repeats,bundle,roster,input_digest"
	return sheet(stamped(v, "ledger", "csv"), header, entries, func(e wire.Entry) []cell {
		return []cell{
			cell(e.ID), moment(e.Time), text(e.Kind), text(e.Actor), text(e.Issuer), text(e.Project), text(e.Task), text(e.Name),
			text(e.Targets...), text(e.Reason), text(e.Effect), text(e.Rules...), text(e.HeldID), text(e.DecidedBy), text(e.Outcome), text(e.Note),
			number(e.Repeats), text(e.Bundle), number(e.Roster), text(e.InputDigest),
		}
	}), err
}
