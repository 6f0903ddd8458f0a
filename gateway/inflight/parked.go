package inflight

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync/atomic"
)

var onDisk atomic.Int64 // bytes of parked replies

// A Parked is a reply that waits on disk until its agent has room for it, so that
// the agent keeps nobody else waiting. The file has no name, and its key is only here.
type Parked struct {
	agent Party
	size  int
	file  *os.File
	key   cipher.Block
}

// HandTo makes a reply's turn an agent's. If the agent then has more than its
// share, the reply is parked, and the caller is to let go of it and of the turn.
func (t *Turn) HandTo(agent string, reply []byte) (*Parked, error) {
	party := Party{Agent: agent}
	if t.pass(party, math.MaxInt64) {
		return nil, nil
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	p := &Parked{agent: party, size: len(reply)}
	p.key, _ = aes.NewCipher(key) // only a key of another size fails
	var err error
	if p.file, err = os.CreateTemp("", "remit-reply"); err != nil {
		return nil, err
	}
	if err = os.Remove(p.file.Name()); err == nil {
		_, err = io.Copy(p.file, p.crypt(bytes.NewReader(reply)))
	}
	if err != nil {
		return nil, errors.Join(err, p.file.Close())
	}
	onDisk.Add(int64(p.size))
	return p, nil
}

// crypt encrypts and decrypts. A key serves one reply, so its counter can start at zero.
func (p *Parked) crypt(r io.Reader) io.Reader {
	return cipher.StreamReader{S: cipher.NewCTR(p.key, make([]byte, aes.BlockSize)), R: r}
}

// Fetch waits for room and reads the reply back. It must be called once. The turn is the caller's to end.
func (p *Parked) Fetch(ctx context.Context) ([]byte, *Turn, error) {
	defer onDisk.Add(-int64(p.size))
	defer p.file.Close()
	turn, err := results.take(ctx, replyCopies*int64(p.size), p.agent, p.agent)
	if err != nil {
		return nil, nil, fmt.Errorf("waiting for the agent to read its other large results: %w", err)
	}
	reply := make([]byte, p.size)
	if _, err := io.ReadFull(p.crypt(io.NewSectionReader(p.file, 0, int64(p.size))), reply); err != nil {
		turn.End()
		return nil, nil, fmt.Errorf("reading a large result back: %w", err)
	}
	return reply, turn, nil
}
