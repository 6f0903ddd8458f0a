package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// uncache lets the kernel reuse the memory of a file that has been synced, and will seldom be read.
// It would otherwise fill the page cache with inputs, and writing to cold pages is slower.
func uncache(f *os.File) {
	_ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED) // it is only advice
}
