package wire

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
)

// ErrBackupDamaged reports a backup that does not end in the SHA-256 of all before it.
var ErrBackupDamaged = errors.New("the backup is cut short or damaged: it does not match the checksum at its end")

// CopyBackup copies a backup, and fails unless it was whole. That takes no key.
func CopyBackup(to io.Writer, from io.Reader) (size int64, _ error) {
	sum, buffered := sha256.New(), bufio.NewReaderSize(io.TeeReader(from, to), 256<<10)
	for {
		next, err := buffered.Peek(buffered.Size())
		body := max(0, len(next)-sha256.Size)
		sum.Write(next[:body])
		switch {
		case err == nil:
			_, _ = buffered.Discard(body) // it is in the buffer
			size += int64(body)
		case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF) && !bytes.Equal(sum.Sum(nil), next[body:]):
			return 0, ErrBackupDamaged
		case errors.Is(err, io.EOF):
			return size + int64(len(next)), nil
		default:
			return 0, fmt.Errorf("copying the backup: %w", err)
		}
	}
}
