package holds_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/store"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless the command line asks for others.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "25"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// moves is the state machine as it is documented.
var moves = map[holds.Status][]holds.Status{
	holds.Pending: {holds.Pending, holds.Denied, holds.Withdrawn, holds.Expired, holds.Stale, holds.Running},
	holds.Running: {holds.Done, holds.Failed, holds.Unknown},
}

var errLost = errors.New("the transaction was lost")

// A machine moves holds at random, from fresh and outdated copies, beside a model of them.
type machine struct {
	store  *store.Store
	holds  *holds.Holds
	agent  string
	now    time.Time
	model  []*holds.Hold // each hold as it should be stored
	copies []holds.Hold  // each state that any hold has had
	claims map[string]int
}

func TestHoldsFollowTheirStateMachine(t *testing.T) {
	s, err := store.Open(store.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{store: s, agent: store.NewID(), now: time.Unix(1e9, 0).UTC(), claims: map[string]int{}}
		m.reopen(t)
		t.Repeat(map[string]func(*rapid.T){
			"add": m.add, "move": m.move, "move again": m.move, "reopen": m.reopen, "": m.check,
			"wait": func(*rapid.T) { m.now = m.now.Add(20 * time.Minute) },
		})
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const differentCalls = 3

func (m *machine) call(n int) (holds.Call, *input.Args, string) {
	call := holds.Call{Caller: input.Caller{Agent: m.agent, Project: "PU"}, Tool: "tool"}
	args := must(input.ParseArgs(fmt.Appendf(nil, `{"n":%d}`, n)))
	return call, args, must(call.DigestWith(args))
}

func (m *machine) reopen(*rapid.T) { m.holds = must(openHolds(m.store, m.now)) }

func (m *machine) add(t *rapid.T) {
	call, args, digest := m.call(rapid.IntRange(1, differentCalls).Draw(t, "call"))
	m.now = m.now.Add(time.Second)
	payload := store.NewPayload(args.JSON())
	h := holds.Hold{ID: store.NewID(), Status: holds.Pending, Call: call, Digest: digest, Args: payload.Digest, Created: m.now, Expires: m.now.Add(time.Hour)}
	var want error
	if slices.ContainsFunc(m.model, func(h *holds.Hold) bool { return h.Digest == digest && moves[h.Status] != nil }) {
		want = holds.ErrRace
	}
	if err := m.store.Write(func(tx *store.Tx) error { return m.holds.Add(tx, &h, payload) }); !errors.Is(err, want) {
		t.Fatalf("adding: got %v, want %v", err, want)
	} else if err == nil {
		m.model, m.copies = append(m.model, &h), append(m.copies, h)
	}
}

func (m *machine) move(t *rapid.T) {
	if len(m.copies) == 0 {
		t.Skip()
	}
	next := m.copies[len(m.copies)-1-rapid.IntRange(0, len(m.copies)-1).Draw(t, "age")]
	next.Status = rapid.SampledFrom(slices.Concat(moves[next.Status], moves[holds.Pending], moves[holds.Running])).Draw(t, "to")
	next.Note = next.ID
	lost := rapid.IntRange(0, 5).Draw(t, "luck") == 5
	stored := m.model[slices.IndexFunc(m.model, func(h *holds.Hold) bool { return h.ID == next.ID })]
	outdated := next.Version != stored.Version

	err := m.store.Write(func(tx *store.Tx) error {
		if err := m.holds.Save(tx, &next); err != nil || !lost {
			return err
		}
		return errLost
	})
	if allowed := !outdated && !lost && slices.Contains(moves[stored.Status], next.Status); allowed != (err == nil) || outdated != errors.Is(err, holds.ErrRace) {
		t.Fatalf("%s to %s, outdated %v, lost %v: %v", stored.Status, next.Status, outdated, lost, err)
	}
	if err != nil {
		return
	}
	*stored, m.copies = next, append(m.copies, next)
	if next.Status == holds.Running {
		m.claims[next.ID]++
	}
}

func (m *machine) check(t *rapid.T) {
	stored := must(m.holds.List(holds.Filter{Agent: m.agent}))
	if len(stored) != len(m.model) {
		t.Fatalf("%d holds are stored, want %d", len(stored), len(m.model))
	}
	sameID := func(a, b *holds.Hold) bool { return a.ID == b.ID }
	if first := must(m.holds.List(holds.Filter{Agent: m.agent, Limit: 3})); !slices.EqualFunc(first, stored[:min(3, len(stored))], sameID) {
		t.Fatalf("a short list is not the start of the whole one: %+v", first)
	}
	denied := map[string]bool{}
	for _, want := range m.model {
		got := stored[slices.IndexFunc(stored, func(h *holds.Hold) bool { return h.ID == want.ID })]
		if got.Status != want.Status || got.Version != want.Version || m.claims[want.ID] > 1 {
			t.Fatalf("got %+v, claimed %d times; want %+v", got, m.claims[want.ID], want)
		}
		denied[want.Digest] = denied[want.Digest] || want.Status == holds.Denied && m.now.Before(want.Expires)
	}
	for n := 1; n <= differentCalls; n++ {
		call, args, digest := m.call(n)
		if _, denial, err := m.holds.Earlier(call, args, m.now); err != nil || denied[digest] != (denial != nil) {
			t.Fatalf("call %d has the denial %v, but denied is %v", n, denial, denied[digest])
		}
	}
}

func openHolds(s *store.Store, now time.Time) (*holds.Holds, error) {
	return holds.Open(s, now, func(*store.Tx, holds.Hold) error { return nil })
}
