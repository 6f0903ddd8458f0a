// Package ledger is the durable, tamper-evident record of decisions.
//
// Callers join a batch, one goroutine commits it with a single sync, and only
// then are they answered. Each record's hash covers the one before, and signed
// checkpoints pin the chain, so that an edit, removal or reordering shows.
//
// A commit that fails is one of two things. If the database still ends where
// it did, the batch is lost and the ledger goes on. Otherwise nobody knows what
// is on disk, and the ledger stops until the gateway is restarted.
package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/input"
	"remit/gateway/store"
)

// DefaultTimeout is how long a caller waits for its record to be synced.
const DefaultTimeout = 5 * time.Second

// ErrUnavailable marks every failure to record. What was to be recorded must not be done.
var ErrUnavailable = errors.New("the ledger cannot be written")

// ErrUncertain marks a failure after which the entry may be on disk nonetheless.
var ErrUncertain = errors.New("it may still have been written")

var errClosed = fmt.Errorf("%w: the gateway is shutting down", ErrUnavailable)

// Options may be zero.
type Options struct {
	Timeout time.Duration
}

// Ledger appends to and reads the chain in one store.
type Ledger struct {
	store   *store.Store
	timeout time.Duration
	keys    atomic.Pointer[signingKeys]
	epochs  []Epoch // oldest first
	opened  ID      // the head at Open; a call from before then is no longer running
	index   index
	drafts  drafts

	// These belong to the committing goroutine.
	writer   writer
	wake     chan struct{} // holds a token while there is work
	finished chan struct{}
	largest  float64 // of recent batches, in rows

	mu      sync.Mutex
	head    Head
	signed  ID            // the head at the last checkpoint
	open    *batch        // the batch that callers join; nil if there are none
	posted  []*row        // rows that nobody waits for
	linger  *time.Timer   // wakes the committer for posted rows
	grown   chan struct{} // closed when the head moves, if anyone follows it
	stopped error
	failed  error // of the last commit

	expected int           // rows that a crowded batch still waits for
	arrived  chan struct{} // closed when they have come
}

// Open continues the chain in s.
func Open(s *store.Store, opts Options) (*Ledger, error) {
	l := &Ledger{
		store: s, timeout: cmp.Or(opts.Timeout, DefaultTimeout),
		wake: make(chan struct{}, 1), finished: make(chan struct{}),
	}
	var errs [3]error
	var keys *signingKeys
	keys, errs[0] = deriveKeys(s.SigningSeed())
	l.keys.Store(keys)
	l.head, errs[1] = l.storedHead()
	errs[2] = l.writer.prepare(s)
	if err := errors.Join(append(errs[:], l.loadEpochs())...); err != nil {
		return nil, fmt.Errorf("opening the ledger: %w", err)
	}
	l.opened, l.signed = l.head.ID, l.head.ID // sign only once this process has added to the chain
	l.linger = time.AfterFunc(time.Hour, l.nudge)
	go l.run()
	return l, nil
}

// Entry is a record on its way into the ledger.
type Entry struct {
	Record
	Input *input.Input // of a decision

	// With, if set, makes changes that commit with the record or not at all. If
	// it fails, Append returns its error and nothing is recorded.
	With func(tx *store.Tx, id ID) error
	// Late, if set, is called if the record reaches the disk after Append has
	// given up on it, so that the caller can record that nothing was done.
	Late func(id ID)
}

// Append returns once the entry is synced to disk. It takes no context, since
// a caller that left early could not know whether its entry was recorded.
func (l *Ledger) Append(e Entry) (ID, error) {
	r, err := newRow(e)
	if err != nil {
		return 0, err
	}
	if err := l.join(r); err != nil {
		return 0, err
	}
	return r.id, r.rejected
}

// Post queues an entry without waiting. It is synced with the next batch, or
// within milliseconds, and tried again if that fails. A crash before then loses it.
func (l *Ledger) Post(e Entry) {
	r, err := newRow(e)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil || l.stopped != nil {
		return
	}
	if l.posted = append(l.posted, r); len(l.posted) == 1 {
		l.linger.Reset(lingerFor)
	}
}

// Flush waits until everything posted so far is on disk.
func (l *Ledger) Flush() error { return l.join(nil) }

// Health reports why the ledger cannot be written, if the last attempt failed.
func (l *Ledger) Health() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.stopped, l.failed)
}

// Head returns the end of the chain.
func (l *Ledger) Head() Head {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.head
}

// Close writes what is queued and a last checkpoint.
func (l *Ledger) Close() error {
	_, _, err := l.Checkpoint()
	l.mu.Lock()
	l.stopped = errClosed
	l.linger.Stop()
	l.mu.Unlock()
	l.nudge()
	<-l.finished
	return err
}

// A row is an entry, encoded by its caller so that the committer need not.
type row struct {
	Entry
	buffer  *bytes.Buffer // holds the next three
	setting []byte        // what the input opens with, and shares with others
	input   []byte        // the rest of it
	record  []byte

	// Set by the committer, and read by the caller once the batch has succeeded.
	id       ID
	rejected error
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newRow(e Entry) (_ *row, err error) {
	r := &row{Entry: e, buffer: buffers.Get().(*bytes.Buffer)} //nolint:errcheck // the pool holds nothing else
	opening := 0
	if e.Input != nil {
		if opening, err = e.Input.Encode(r.buffer); err != nil {
			return nil, err
		}
		e.Decision.InputDigest, e.Decision.InputSize = store.Digest(r.buffer.Bytes()), r.buffer.Len()
		r.Input = nil // its arguments may share memory that the caller reuses
	}
	split := r.buffer.Len()
	if err := json.MarshalWrite(r.buffer, &r.Record, lenientText); err != nil {
		return nil, fmt.Errorf("encoding a ledger record: %w", err)
	}
	all := r.buffer.Bytes()
	r.setting, r.input, r.record = all[:opening], all[opening:split], all[split:]
	return r, nil
}

func (r *row) release() {
	if r.buffer.Cap() <= 1<<20 {
		r.buffer.Reset()
		buffers.Put(r.buffer)
	}
	r.buffer, r.setting, r.input, r.record = nil, nil, nil, nil
}
