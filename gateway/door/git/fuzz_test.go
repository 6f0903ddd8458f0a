package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"remit/gateway/mask"
)

var oneID, otherID = strings.Repeat("1", 40), strings.Repeat("2", 40)

func stream(lines ...string) (data []byte) {
	for _, line := range lines {
		data = appendPacket(data, line)
	}
	return append(data, flush...)
}

func packetsIn(data []byte) packets { return readPackets(bytes.NewReader(data)) }

func FuzzPacketsAreThoseThatGoGitReads(f *testing.F) {
	f.Add(stream("want "+oneID+"\n", "done"))
	f.Add([]byte("000Aabcdef0003"))
	f.Fuzz(func(t *testing.T, data []byte) {
		ours := packetsIn(data)
		for theirs := pktline.NewScanner(bytes.NewReader(data)); theirs.Scan() && len(theirs.Bytes()) <= maxPacket-prefixSize; {
			if p, err := ours.next(); err != nil || !bytes.Equal(p.data(), theirs.Bytes()) {
				t.Fatalf("got %q (%v), want %q", p, err, theirs.Bytes())
			}
		}
	})
}

func FuzzAHostReadsTheCommandsThatWereJudged(f *testing.F) {
	f.Add(stream("shallow "+oneID, oneID+" "+otherID+" refs/heads/a\x00 report-status atomic", otherID+" "+oneID+" refs/tags/é\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var c commands
		if c.read(packetsIn(data)) != nil || len(c.refs) == 0 || c.hash() != crypto.SHA1 {
			return
		}
		host := packp.NewReferenceUpdateRequest()
		if host.Decode(bytes.NewReader(c.encode())) != nil {
			return // which changes nothing
		}
		var judged, read []string
		for _, ref := range c.refs {
			judged = append(judged, fmt.Sprintln(ref.Old, ref.New, ref.Name))
		}
		for _, command := range host.Commands {
			read = append(read, fmt.Sprintln(command.Old, command.New, command.Name))
		}
		// Unlike git, go-git ends a name at a blank that is not ASCII.
		if !slices.Equal(judged, read) && len(strings.Fields(strings.Join(judged, ""))) == 3*len(judged) {
			t.Fatalf("judged %q, and the host reads %q", judged, read)
		}
	})
}

const aCommit = "tree %s\nparent %s\nauthor A <a@example.com> 1 +0000\ncommitter A <a@example.com> 1 +0000\n\nparent of none\n"

func FuzzACommitHasTheParentsThatGoGitFinds(f *testing.F) {
	f.Add(fmt.Sprintf(aCommit, oneID, otherID))
	f.Fuzz(func(t *testing.T, text string) {
		parents, ok := parentsOf(text, crypto.SHA1)
		stored, theirs := new(plumbing.MemoryObject), new(object.Commit)
		stored.SetType(plumbing.CommitObject)
		if _, err := io.WriteString(stored, text); !ok || err != nil || theirs.Decode(stored) != nil {
			return
		}
		// Git reads no parent after the author, and go-git may.
		if len(theirs.ParentHashes) < len(parents) || fmt.Sprint(theirs.ParentHashes[:len(parents)]) != fmt.Sprint(parents) {
			t.Fatalf("got %v, want %v", parents, theirs.ParentHashes)
		}
	})
}

// The objects are compressed here, since no mutation would get past zlib's checksum.
func FuzzAPackIsPassedOnWhole(f *testing.F) {
	commit := fmt.Sprintf(aCommit, oneID, otherID)
	size := []byte{byte(len(commit)) | 0x80, byte(len(commit) >> 7)}
	f.Add([]byte{0x90 | byte(len(commit)&0xf), byte(len(commit) >> 4)}, []byte(commit),
		slices.Concat([]byte{0x76}, idOf(commit)), slices.Concat(size, size, []byte{0x90, byte(len(commit))}))
	f.Fuzz(func(t *testing.T, firstHeader, first, secondHeader, second []byte) {
		data := slices.Concat([]byte("PACK\x00\x00\x00\x02\x00\x00\x00\x02"), firstHeader, deflated(first), secondHeader, deflated(second), make([]byte, 20))
		p, err := openPack(bufio.NewReader(bytes.NewReader(data)), crypto.SHA1)
		if err != nil {
			return
		}
		if sent, err := io.ReadAll(p); err != nil || !bytes.Equal(sent, data) || len(p.commits) > 2 {
			t.Fatalf("%d of %d bytes were passed on, with %d commits (%v)", len(sent), len(data), len(p.commits), err)
		}
	})
}

func idOf(commit string) []byte {
	id := plumbing.ComputeHash(plumbing.CommitObject, []byte(commit))
	return id[:]
}

func deflated(data []byte) []byte {
	var b bytes.Buffer
	w, _ := zlib.NewWriterLevel(&b, zlib.NoCompression) // the level is valid, and a Buffer does not fail
	_, _ = w.Write(data)
	_ = w.Close()
	return b.Bytes()
}

func FuzzAFetchThatWasCheckedPassesUnchanged(f *testing.F) {
	f.Add(stream("want "+oneID+" multi_ack agent=git/2 ofs-delta\n", "deepen 1", "have "+otherID, "done"))
	f.Add(slices.Concat(appendPacket(nil, "command=ls-refs"), []byte(delimiter), stream("peel", "ref-prefix refs/heads/")))
	f.Fuzz(func(t *testing.T, data []byte) {
		request, err := readFetch(packetsIn(data))
		if err != nil {
			return
		}
		if again, err := readFetch(packetsIn(request)); err != nil || !bytes.Equal(again, request) {
			t.Fatalf("%q became %q (%v)", request, again, err)
		}
	})
}

func FuzzAReportIsRelayedAsItWasRead(f *testing.F) {
	f.Add(stream("unpack ok\n", "ok refs/heads/a\n", "ng refs/heads/b hook\n"), false)
	f.Add(stream(bandProgress+"hello", bandData+string(stream("unpack ok"))), true)
	f.Fuzz(func(t *testing.T, data []byte, banded bool) {
		r, err := readReport(bytes.NewReader(data), banded, mask.Masker{})
		if err != nil {
			return
		}
		again, err := readReport(bytes.NewReader(r.encode(banded)), banded, mask.Masker{})
		if err != nil || !slices.Equal(again.lines, r.lines) || !bytes.Equal(again.messages, r.messages) {
			t.Fatalf("%q became %q (%v)", r, again, err)
		}
	})
}

func FuzzARepositorysPathHasOneSpelling(f *testing.F) {
	f.Add("code/acme/app.git/info/refs?service=git-upload-pack")
	f.Add("code/acme/%2e%2e/app/info/refs?service=git-receive-pack")
	f.Fuzz(func(t *testing.T, target string) {
		u, err := url.ParseRequestURI(Prefix + "/" + target)
		if err != nil {
			return
		}
		to, err := routeOf(&http.Request{Method: http.MethodGet, URL: u})
		if err != nil {
			return
		}
		want := "/" + to.repository + ".git"
		if host, err := url.Parse("http://git.example" + want); err != nil || path.Clean(host.Path) != want {
			t.Fatalf("a host reads %q as %v (%v)", to.repository, host, err)
		}
	})
}

func FuzzOnlyAWholeAnswerSaysWhichCommitsAHostHas(f *testing.F) {
	f.Add(stream("ACK "+oneID+" common\n", "ACK "+otherID+" ready\n", "NAK\n"))
	f.Add(stream("ACK "+oneID+" common", "ACK "+oneID, "ACK "+otherID+" common"))
	f.Fuzz(func(t *testing.T, data []byte) {
		common, err := readAcks(packetsIn(data))
		if err != nil {
			return
		}
		said := map[string]bool{}
		for lines := pktline.NewScanner(bytes.NewReader(data)); lines.Scan(); {
			switch words := strings.Fields(string(lines.Bytes())); {
			case len(words) < 3 && !maps.Equal(common, said):
				t.Fatalf("got %v, want %v", common, said)
			case len(words) < 3:
				return
			case words[2] == "common":
				said[words[1]] = true
			}
		}
		t.Fatalf("%q has no last line, and is read as %v", data, common)
	})
}
