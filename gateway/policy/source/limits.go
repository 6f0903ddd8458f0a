package source

import (
	"fmt"
	"io"

	"remit/gateway/policy"
)

const (
	maxEntries   = 10_000               // files and folders
	maxSignature = 4 << 20              // enough to list maxEntries files
	maxArchive   = 2 * policy.MaxBundle // packed or as a tar stream, with room for the headers
)

var errTooMany = fmt.Errorf("%w, or has more than %d files", policy.ErrTooLarge, maxEntries)

// A budget holds a bundle to its limits while it is read.
type budget struct{ entries, bytes int64 }

// take counts an entry. Call it before reading one, so that a bomb stays packed.
func (b *budget) take(name string, size int64) error {
	if b.entries++; b.entries > maxEntries {
		return errTooMany
	}
	if name == signatureFile && size <= maxSignature {
		return nil // free, so that any bundle that loads can also be signed
	}
	if size > policy.MaxBundle-b.bytes {
		return policy.ErrTooLarge
	}
	b.bytes += size
	return nil
}

// capped is like [io.LimitedReader], but fails at the limit instead of ending.
type capped struct {
	r    io.Reader
	left int64
	err  error
}

func capArchive(r io.Reader) io.Reader { return &capped{r, maxArchive, policy.ErrTooLarge} }

func (c *capped) Read(p []byte) (int, error) {
	if c.left <= 0 {
		return 0, c.err
	}
	n, err := c.r.Read(p)
	c.left -= int64(n)
	return n, err
}
