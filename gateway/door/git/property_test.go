package git

import (
	"bufio"
	"crypto"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"remit/gateway/door/git/gittest"
	"remit/gateway/input"
)

// damaged draws text, whole or with one stretch replaced.
func damaged(t *rapid.T, text string) string {
	from := rapid.IntRange(0, len(text)).Draw(t, "from")
	to := min(from+rapid.IntRange(0, 4).Draw(t, "length"), len(text))
	return text[:from] + rapid.StringOfN(rapid.RuneFrom([]rune("01af -/.\x00\n\xff")), 0, 4, -1).Draw(t, "instead") + text[to:]
}

func TestPacketsAreReadAsTheyWereWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"0000", "PACK", strings.Repeat("x", maxPacket-prefixSize)}))).Draw(t, "lines")
		var stream []byte
		for _, line := range lines {
			stream = appendPacket(stream, line)
		}
		in := readPackets(iotest.HalfReader(strings.NewReader(string(stream))))
		for _, line := range lines {
			if p, err := in.next(); err != nil || string(p.data()) != line {
				t.Fatalf("read %.50q, %v for %.50q", p, err, line)
			}
		}
		if _, err := in.next(); !errors.Is(err, io.EOF) {
			t.Fatalf("it ends with %v", err)
		}
	})
}

func TestADamagedStreamEndsCleanlyOnlyIfAllOfItWasPackets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stream := damaged(t, "0009done\n00010006ab00040000")
		in, read := readPackets(strings.NewReader(stream)), ""
		p, err := in.next()
		for ; err == nil; p, err = in.next() {
			read += string(p)
		}
		if errors.Is(err, io.EOF) != (read == stream) {
			t.Fatalf("read %q of %q, and then %v", read, stream, err)
		}
	})
}

var someRef = rapid.Custom(func(t *rapid.T) input.Ref {
	id := rapid.StringMatching(`0{40}|[0-9a-f]{40}`)
	return input.Ref{Name: rapid.StringMatching(`refs/(heads|tags)/[a-z]{1,4}`).Draw(t, "name"), Old: id.Draw(t, "old"), New: id.Draw(t, "new")}
})

// plainly reads commands as the simplest of hosts would.
func plainly(data []byte) (lines []string) {
	in := readPackets(strings.NewReader(string(data)))
	for p, err := in.next(); err == nil && !p.isFlush(); p, err = in.next() {
		line, _, _ := strings.Cut(p.line(), "\x00")
		lines = append(lines, strings.Fields(line)...)
	}
	return lines
}

func TestTheHostReadsTheRefsThatWereJudged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := commands{rapid.SliceOfNDistinct(someRef, 1, 4, func(r input.Ref) string { return r.Name }).Draw(t, "refs"), capabilities{reportStatus}}
		whole := string(sent.encode())
		text := damaged(t, whole)
		var judged commands
		if err := judged.read(readPackets(strings.NewReader(text))); err != nil {
			if text == whole {
				t.Fatal(err)
			}
			return
		}
		var want []string
		for _, ref := range judged.refs {
			want = append(want, ref.Old, ref.New, ref.Name)
			if (ref.Change == input.RefDelete) != isZero(ref.New) || ref.Discards == input.DiscardsNothing && !isZero(ref.Old) {
				t.Fatalf("it is described as %+v", ref)
			}
		}
		if got := plainly(judged.encode()); !slices.Equal(got, want) || text == whole && !slices.Equal(got, plainly([]byte(whole))) {
			t.Fatalf("the host reads %q, and %q was judged", got, want)
		}
	})
}

func TestAPackTellsOnlyTheTruthAndIsPassedOnWhole(t *testing.T) {
	d := gittest.NewDir(t)
	d.Git("init")
	message := strings.Repeat("Much the same words. ", 20)
	d.Pipe(strings.Repeat("commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata <<.\n"+message+"\n.\n", 6), "fast-import", "--quiet")
	truth := graph{}
	for line := range strings.Lines(d.Git("rev-list", "--parents", "main")) {
		ids := strings.Fields(line)
		truth[ids[0]] = ids[1:]
	}
	for _, deltas := range []string{"--delta-base-offset", "--no-delta-base-offset"} {
		whole := d.Pipe("main\n", "pack-objects", "--quiet", "--revs", "--stdout", deltas)
		open := func(text string) (*pack, error) {
			return openPack(bufio.NewReader(strings.NewReader(text)), crypto.SHA1)
		}
		if p, err := open(whole); err != nil || p.partial || !maps.EqualFunc(p.commits, truth, slices.Equal) {
			t.Fatalf("with %s it has %+v, %v", deltas, p, err)
		}
		rapid.Check(t, func(t *rapid.T) {
			text := damaged(t, whole)
			p, err := open(text)
			if err != nil {
				return
			}
			for id, parents := range p.commits {
				if want, known := truth[id]; !known || !slices.Equal(parents, want) {
					t.Fatalf("%s is given the parents %v", id, parents)
				}
			}
			if passed, err := io.ReadAll(p); err != nil || string(passed) != text {
				t.Fatalf("%d of %d bytes were passed on: %v", len(passed), len(text), err)
			}
		})
	}
}
