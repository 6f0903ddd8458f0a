package inflight

import (
	"bytes"
	"context"
	"io"
	"os"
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

func TestOnePartyLeavesRoomForTheLargestJobWhateverItsSizes(t *testing.T) {
	r, stuck, other := &room{size: 1000}, Party{Agent: "stuck"}, Party{Agent: "other"}
	for _, weight := range []int64{250, 500, 250, 1} {
		_, _ = r.take(gone(), weight*scale(), stuck, stuck)
	}
	if _, err := r.take(gone(), 1<<60, other, other); err != nil {
		t.Errorf("one party holds %d of %d", r.taken, r.size*scale())
	}
}

func TestAReplyPastItsAgentsShareWaitsOnDiskUnreadably(t *testing.T) {
	dir, text := t.TempDir(), bytes.Repeat([]byte("a secret "), 1000)
	t.Setenv("TMPDIR", dir)
	hand := func(upstream string) (*Turn, *Parked, error) {
		turn, _ := results.take(gone(), 1<<60, Party{Upstream: upstream}, Party{Upstream: upstream})
		parked, err := turn.HandTo("deaf", text)
		return turn, parked, err
	}
	first, parked, err := hand("a")
	if parked != nil || err != nil {
		t.Fatalf("within its share: %v, %v", parked, err)
	}
	park := func() *Parked {
		turn, parked, err := hand("b")
		if turn.End(); parked == nil {
			t.Fatalf("past its share, it is not parked: %v", err)
		}
		return parked
	}
	if _, _, err := park().Fetch(gone()); err == nil {
		t.Error("it is fetched past the agent's share")
	}
	parked = park()
	names, _ := os.ReadDir(dir)
	if stored, _ := io.ReadAll(io.NewSectionReader(parked.file, 0, 1<<20)); len(names) > 0 || len(stored) != len(text) || bytes.Contains(stored, []byte("secret")) {
		t.Errorf("on disk are %v, and %.40q", names, stored)
	}
	t.Setenv("TMPDIR", dir+"/missing")
	turn, none, err := hand("b")
	if turn.End(); none != nil || err == nil {
		t.Errorf("without a disk: %v, %v", none, err)
	}
	first.End()
	back, turn, err := parked.Fetch(gone())
	if turn.End(); !bytes.Equal(back, text) || Taken()["on_disk"]+Taken()["results"] != 0 {
		t.Errorf("fetched %.40q, %v, leaving %v", back, err, Taken())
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
