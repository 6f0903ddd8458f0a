package roster

// KindRetention is the kind of a [Change] to the retention section.
const KindRetention = "retention"

// Retention says for how many days each kind of content is kept once it is no longer needed. Zero is for ever.
type Retention struct {
	HeldCalls    int `json:"held_calls_days,omitzero"`    // their arguments and results
	Chats        int `json:"chats_days,omitzero"`         // since the last word
	Transcripts  int `json:"transcripts_days,omitzero"`   // with tools' results and images
	LedgerInputs int `json:"ledger_inputs_days,omitzero"` // what the policy was given
	Tokens       int `json:"tokens_days,omitzero"`        // since they expired or were revoked
}

// maxDays is a century, well within what a time.Duration holds.
const maxDays = 36500

func (Retention) key() key { return key{kind: KindRetention} }

func (r *Retention) entries(root *position) []located {
	if r == nil {
		return nil
	}
	return []located{{*r, root.find("retention")}}
}

func (r Retention) check(at place) {
	period := func(field string, days int) {
		if days < 0 || days > maxDays {
			at.in(field).errorf("expected 1 to %d days, or 0 for ever, not %d", maxDays, days)
		}
	}
	period("held_calls_days", r.HeldCalls)
	period("chats_days", r.Chats)
	period("transcripts_days", r.Transcripts)
	period("ledger_inputs_days", r.LedgerInputs)
	period("tokens_days", r.Tokens)
}
