package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/hash"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

// How far a pack is read before its push is judged.
const (
	maxCommits     = 10_000
	maxCommitBytes = 8 << 20 // both as they are sent, and unpacked
)

const packSignature = "PACK"

var (
	errNoCommit = errors.New("the object is not a commit")
	errTooMany  = errors.New("the commits are too many, or too large")
)

// A graph has the parents of some commits, by id.
type graph map[string][]string

// A pack is the objects of a push. Git writes the commits first, and only they are
// read ahead. A commit that comes later is merely not known, which can only count
// against the push: the ids are worked out here, so what is known is true.
type pack struct {
	io.Reader // all of it
	commits   graph
	partial   bool // whether reading stopped at something other than the commits' end
}

// openPack reads a pack's commits. A push that only deletes has no pack.
func openPack(in *bufio.Reader, h crypto.Hash) (*pack, error) {
	if _, err := in.Peek(1); errors.Is(err, io.EOF) {
		return &pack{Reader: in}, nil
	}
	r := &commitReader{in: &recorder{in: in}, hash: h, commits: graph{}, byOffset: map[int][]byte{}, byID: map[string][]byte{}}
	count, err := readPackHeader(r.in)
	if err != nil {
		return nil, err
	}
	for ; count > 0 && err == nil; count-- {
		err = r.next()
	}
	if r.in.err != nil {
		return nil, r.in.err
	}
	return &pack{io.MultiReader(bytes.NewReader(r.in.read), in), r.commits, err != nil && !errors.Is(err, errNoCommit)}, nil
}

func readPackHeader(in io.Reader) (objects uint32, _ error) {
	var header [12]byte // the signature, the version and the count
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return 0, unexpected(err)
	}
	if string(header[:len(packSignature)]) != packSignature {
		return 0, errors.New("the pack does not start where it must")
	}
	return binary.BigEndian.Uint32(header[8:]), nil
}

// A recorder keeps what is read through it. As an io.ByteReader, it has zlib read no further than it must.
type recorder struct {
	in   *bufio.Reader
	read []byte
	err  error // in's
}

func (r *recorder) Read(p []byte) (n int, _ error) {
	if len(r.read) > maxCommitBytes {
		return 0, errTooMany
	}
	n, err := r.in.Read(p)
	if r.read = append(r.read, p[:n]...); err != nil && n == 0 {
		r.err = unexpected(err)
	}
	return n, r.err
}

func (r *recorder) ReadByte() (byte, error) {
	var b [1]byte
	_, err := io.ReadFull(r, b[:])
	return b[0], err
}

// A commitReader reads objects as gitformat-pack describes them. Go-git's scanner
// reads ahead, and has one kind of id for the whole program.
type commitReader struct {
	in       *recorder
	hash     crypto.Hash
	inflater io.ReadCloser
	unpacked uint64

	commits  graph
	byOffset map[int][]byte // the commits' text, for deltas
	byID     map[string][]byte
}

func (r *commitReader) next() error {
	offset := len(r.in.read)
	size, base, err := r.header()
	if err != nil {
		return err
	}
	text, err := r.inflate(size)
	if err == nil && base != nil {
		text, err = r.patch(base, text)
	}
	if err != nil {
		return err
	}
	parents, ok := parentsOf(string(text), r.hash)
	if !ok {
		return errors.New("the commit is malformed")
	}
	sum := hash.New(r.hash)
	fmt.Fprintf(sum, "commit %d\x00%s", len(text), text)
	id := hex.EncodeToString(sum.Sum(nil))
	r.commits[id], r.byID[id], r.byOffset[offset] = parents, text, text
	return nil
}

// header reads what comes before a commit's data. For a delta, base is the commit that it changes.
func (r *commitReader) header() (size uint64, base []byte, err error) {
	offset := len(r.in.read)
	n, err := binary.ReadUvarint(r.in) // with the type in the midst of the size
	if err != nil {
		return 0, nil, err
	}
	switch size = n>>7<<4 | n&0xf; plumbing.ObjectType(n >> 4 & 7) {
	case plumbing.CommitObject:
		return size, nil, nil
	case plumbing.OFSDeltaObject:
		var back int64
		back, err = gitbinary.ReadVariableWidthInt(r.in)
		base = r.byOffset[offset-int(back)]
	case plumbing.REFDeltaObject:
		id := make([]byte, r.hash.Size())
		_, err = io.ReadFull(r.in, id)
		base = r.byID[hex.EncodeToString(id)]
	}
	if err == nil && base == nil {
		err = errNoCommit
	}
	return size, base, err
}

// take counts bytes before they are unpacked.
func (r *commitReader) take(size uint64) error {
	if size > maxCommitBytes-r.unpacked || len(r.byOffset) == maxCommits {
		return errTooMany
	}
	r.unpacked += size
	return nil
}

func (r *commitReader) inflate(size uint64) (data []byte, err error) {
	if err := r.take(size); err != nil {
		return nil, err
	}
	if used, ok := r.inflater.(zlib.Resetter); ok {
		err = used.Reset(r.in, nil)
	} else {
		r.inflater, err = zlib.NewReader(r.in)
	}
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r.inflater, int64(size)+1))
	}
	if err == nil && uint64(len(data)) != size {
		err = errors.New("the object is not of its stated size")
	}
	return data, err
}

func (r *commitReader) patch(base, delta []byte) ([]byte, error) {
	_, n := binary.Uvarint(delta) // the base's size, and then the result's
	size, m := binary.Uvarint(delta[max(n, 0):])
	if n <= 0 || m <= 0 {
		return nil, packfile.ErrInvalidDelta
	}
	if err := r.take(size); err != nil {
		return nil, err
	}
	return packfile.PatchDelta(base, delta)
}

// parentsOf takes only a commit that starts just as git writes one. In any
// other, a host might find a parent that is missed here.
func parentsOf(commit string, h crypto.Hash) (parents []string, ok bool) {
	want := "tree "
	for line := range strings.Lines(commit) {
		id, named := strings.CutPrefix(strings.TrimSuffix(line, "\n"), want)
		if !named || !isID(id, h) {
			return parents, want != "tree " && strings.HasPrefix(line, "author ")
		}
		if want != "tree " {
			parents = append(parents, strings.Clone(id))
		}
		want = "parent "
	}
	return nil, false
}
