package store

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// Space returns the bytes that are free on the data folder's disk, and the floor of [Store.Room].
func (s *Store) Space() (free, floor uint64, _ error) {
	var disk unix.Statfs_t
	err := unix.Statfs(s.opts.Dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), cmp.Or(uint64(s.opts.MinFree), min(defaultFloor, disk.Blocks*uint64(disk.Bsize)/10)), err
}
