package ops

import (
	"cmp"
	"context"
	"strings"
	"time"

	"remit/gateway/ledger"
	"remit/gateway/wire"
)

// Integrity is what is known of the ledger without verifying it again.
type Integrity struct {
	Records    ledger.ID
	Key        string
	Checkpoint ledger.Signed // the last that is stored
	Verified   *Verified     // the last time, if ever
}

// Verified is a verification that was made earlier.
type Verified struct {
	Time     time.Time
	By       string
	Through  string // the last record's id
	Problems []string
}

// A verification is noted in the ledger, so that a bad result cannot be made to go away.
const (
	verifiedNotice = "ledger.verify"
	intactNote     = "the ledger is intact"
)

// Integrity returns the last checkpoint and the last verification.
func (s Session) Integrity(ctx context.Context) (*Integrity, error) {
	if err := s.allow(ctx, reading("ledger.verify", "")); err != nil {
		return nil, err
	}
	l := s.Gateway.Ledger
	state := &Integrity{Records: l.Head().ID, Key: l.PublicKey()}
	var err error
	if state.Checkpoint, err = l.LastCheckpoint(ctx); err != nil {
		return nil, err
	}
	for row, err := range l.Search(ctx, ledger.Filter{Kind: ledger.KindNotice, Name: verifiedNotice, Newest: true}) {
		if err != nil {
			return nil, err
		}
		if n := row.Notice; n != nil {
			state.Verified = &Verified{Time: n.Time, By: n.Actor, Through: strings.Join(n.Targets, "")}
			if n.Note != intactNote {
				state.Verified.Problems = strings.Split(n.Note, "\n")
			}
			break
		}
	}
	return state, nil
}

// CheckCheckpoint refuses a text that is not a checkpoint of this ledger.
func (s Session) CheckCheckpoint(ctx context.Context, signed string) error {
	if err := s.allow(ctx, reading("ledger.verify", "")); err != nil {
		return err
	}
	if !s.Gateway.Ledger.IsCheckpoint(signed) {
		return invalid("this is %w: it is incomplete, altered or another ledger's, or this ledger's key has been replaced", ledger.ErrCheckpoint)
	}
	return nil
}

func (s Session) noteVerification(v wire.Verification) {
	s.Gateway.Ledger.Post(ledger.Entry{Record: ledger.Record{Notice: &ledger.Notice{
		Time: s.Gateway.Now(), Actor: s.caller.Actor(), Name: verifiedNotice, Targets: []string{v.ID},
		Note: cmp.Or(strings.Join(v.Problems, "\n"), intactNote),
	}}})
	s.flush()
}
