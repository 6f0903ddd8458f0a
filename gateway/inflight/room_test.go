package inflight

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

// gone is the context of a job that will not wait.
func gone() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestPartiesThatAreStuckLeaveRoomForOthers(t *testing.T) {
	r := &room{size: 1000 / scale()}
	fill := func(agent string) (held int) {
		for party := (Party{Agent: agent}); ; held += 50 {
			if _, err := r.take(gone(), 50, party, party); err != nil {
				return held
			}
		}
	}
	if a, b, c := fill("a"), fill("b"), fill("c"); a > 500 || b > 250 || c == 0 || a+b+c >= 1000 {
		t.Errorf("of 1000, they hold %d, %d and %d", a, b, c)
	}
}

func TestAJobWaitsForItsTurnHoweverLargeItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, party := &room{size: 1000}, Party{Agent: "a"}
		turns := make(chan *Turn, 3)
		for range cap(turns) {
			go func() {
				turn, _ := r.take(t.Context(), 1<<60, party, party)
				turns <- turn
			}()
		}
		for range cap(turns) {
			if synctest.Wait(); len(turns) != 1 {
				t.Fatalf("%d jobs have a turn", len(turns))
			}
			turn := <-turns
			turn.End()
			turn.End()
		}
		if r.taken != 0 || len(r.byParty) != 0 {
			t.Errorf("%d is left taken, by %v", r.taken, r.byParty)
		}
	})
}

func TestOnlyItsOwnRepliesWaitForAnUpstreamThatDripsOrAnAgentThatDoesNotRead(t *testing.T) {
	const largest = 1 << 60
	fits := func(upstream, agent string, size int) bool {
		r := NewReply(gone(), upstream, agent, largest)
		defer r.Drop()
		_, err := io.Copy(io.Discard, r.From(strings.NewReader(strings.Repeat("x", size))))
		return err == nil
	}
	expect := func(upstream, agent string, want bool) {
		t.Helper()
		if large, small := fits(upstream, agent, 2*SmallReply), fits(upstream, agent, SmallReply); large != want || !small {
			t.Errorf("from %s to %s, a large reply fits: %t, and a small one: %t", upstream, agent, large, small)
		}
	}
	stuck := NewReply(gone(), "slow", "deaf", largest)
	if err := stuck.Grow(2 * SmallReply); err != nil {
		t.Fatal(err)
	}
	expect("slow", "other", false)
	expect("quick", "deaf", true)
	turn := stuck.Keep(largest)
	expect("slow", "other", true)
	expect("quick", "deaf", false)
	turn.End()
	expect("slow", "deaf", true)
}

func TestARequestWeighsWhatItsValuesDo(t *testing.T) {
	weigh := func(body string) int64 {
		turn, err := Parse(gone(), "a", []byte(body))
		if err != nil || turn == nil {
			return 0
		}
		defer turn.End()
		return turn.weight
	}
	many := strings.Repeat("{},", 50_000)
	small, text, values := weigh("["+many[:3000]+"0]"), weigh(`"`+many+`"`), weigh("["+many+"0]")
	if small != 0 || text == 0 || text > 1<<20 || values < 20<<20 {
		t.Errorf("a small request weighs %d, a text %d, and as many values %d", small, text, values)
	}
}
