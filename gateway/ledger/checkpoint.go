package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"

	"remit/gateway/store"
)

// keyName names the signing key in every signed note.
const keyName = "remit-ledger"

// The text that is signed is the head's id and hash and, after a restore, its epoch.
const (
	checkpointFormat = "remit ledger checkpoint\n%d\n%x\n"
	epochLine        = "epoch "
)

type checkpoint struct {
	Head
	epoch string
}

type signingKeys struct {
	signer   note.Signer
	verifier note.Verifier
	public   string
}

func deriveKeys(seed []byte) (*signingKeys, error) {
	private, public, err := note.GenerateKey(bytes.NewReader(seed), keyName)
	if err != nil {
		return nil, err
	}
	k := &signingKeys{public: public}
	if k.signer, err = note.NewSigner(private); err != nil {
		return k, err
	}
	k.verifier, err = note.NewVerifier(public)
	return k, err
}

// PublicKey returns the key that verifies what the ledger signs.
func (l *Ledger) PublicKey() string { return l.keys.Load().public }

// Sign returns text, which must end in a newline, as a signed note.
func (l *Ledger) Sign(text string) (string, error) {
	signed, err := note.Sign(&note.Note{Text: text}, l.keys.Load().signer)
	return string(signed), err
}

// SignHead returns a checkpoint of a head that the chain has had.
func (l *Ledger) SignHead(head Head) (string, error) {
	text := fmt.Sprintf(checkpointFormat, head.ID, head.Hash)
	if epoch := l.EpochAt(head.ID); epoch != "" {
		text += epochLine + epoch + "\n"
	}
	return l.Sign(text)
}

// Checkpoint signs the head of the chain, and stores the result if the chain
// has grown. Only a copy that is kept elsewhere shows that the end of the
// ledger was cut off together with its checkpoints.
func (l *Ledger) Checkpoint() (_ Head, signed string, _ error) {
	if err := l.Flush(); err != nil {
		return Head{}, "", err
	}
	l.mu.Lock()
	head, stored := l.head, l.signed == l.head.ID
	l.mu.Unlock()
	signed, err := l.SignHead(head)
	if err != nil || stored {
		return head, signed, err
	}
	return head, signed, l.store.Write(func(tx *store.Tx) error {
		tx.OnCommit(func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.signed = head.ID
		})
		_, err := tx.SQL.Exec("INSERT INTO checkpoints (note) VALUES (?)", signed)
		return err
	})
}

// ErrCheckpoint reports text that is not a checkpoint signed by this ledger's key.
var ErrCheckpoint = errors.New("not a checkpoint that this ledger signed")

func (l *Ledger) openCheckpoint(signed string) (c checkpoint, _ error) {
	text, through, err := l.openNote(signed)
	if err != nil && len(l.epochs) > 1 {
		return c, fmt.Errorf("%w, unless with a key that a restore has lost: %w", ErrCheckpoint, err)
	} else if err != nil {
		return c, fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	var hash []byte
	if _, err := fmt.Sscanf(text, checkpointFormat, &c.ID, &hash); err != nil {
		return c, ErrCheckpoint
	}
	if _, epoch, found := strings.Cut(text, epochLine); found {
		c.epoch = strings.TrimSpace(epoch)
	}
	if copy(c.Hash[:], hash); c.ID > through && l.lost(c) == "" {
		return checkpoint{}, fmt.Errorf("%w: it is of record %d, and its key was retired after record %d", ErrCheckpoint, c.ID, through)
	}
	return c, nil
}

// IsCheckpoint reports whether a text is a checkpoint that this ledger signed.
func (l *Ledger) IsCheckpoint(signed string) bool {
	_, err := l.openCheckpoint(signed)
	return err == nil
}

// Signed says how far a stored checkpoint reaches. It is zero if there is none.
type Signed struct {
	Through ID
	Time    time.Time // of the last decision or notice that it covers
	Forged  bool      // it is not one that this ledger signed
}

// LastCheckpoint describes the last checkpoint that is stored.
func (l *Ledger) LastCheckpoint(ctx context.Context) (last Signed, _ error) {
	var signed string
	err := l.each(ctx, "SELECT note FROM checkpoints ORDER BY id DESC LIMIT 1", nil, []any{&signed}, func() {
		head, err := l.openCheckpoint(signed)
		last = Signed{Through: head.ID, Forged: err != nil}
	})
	if err != nil {
		return last, err
	}
	var micros int64
	err = l.each(ctx, "SELECT time FROM ledger WHERE id <= ? AND time IS NOT NULL ORDER BY id DESC LIMIT 1", []any{last.Through}, []any{&micros}, func() {
		last.Time = time.UnixMicro(micros).UTC()
	})
	return last, err
}
