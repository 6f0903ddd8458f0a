package store

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// ErrLowSpace reports that the data folder's disk is below the floor.
var ErrLowSpace = errors.New("the gateway is short of disk space")

const (
	defaultFloor = 1 << 30
	spaceMaxAge  = 100 * time.Millisecond
)

// space is the last look at the disk.
type space struct {
	mu     sync.Mutex
	looked time.Time
	err    error
}

// Room fails if the disk has less free space than the floor: MinFree, or else
// 1 GiB or a tenth of the disk, whichever is less. What is below the floor is
// kept for people, who must be able to pause the agent that filled the rest.
func (s *Store) Room() error {
	s.space.mu.Lock()
	defer s.space.mu.Unlock()
	if time.Since(s.space.looked) > spaceMaxAge {
		s.space.looked, s.space.err = time.Now(), s.lookAtDisk()
	}
	return s.space.err
}

func (s *Store) lookAtDisk() error {
	free, floor, err := s.freeSpace()
	if err == nil && free < floor {
		err = fmt.Errorf("%w: %s is free, and agents' calls need %s", ErrLowSpace, humanize.IBytes(free), humanize.IBytes(floor))
	}
	return err
}

func (s *Store) freeSpace() (free, floor uint64, _ error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(s.opts.Dir, &disk); err != nil {
		return 0, 0, fmt.Errorf("measuring free disk space: %w", err)
	}
	if free, floor = disk.Bavail*uint64(disk.Bsize), uint64(s.opts.MinFree); floor == 0 {
		floor = min(defaultFloor, disk.Blocks*uint64(disk.Bsize)/10)
	}
	return free, floor, nil
}
