package inside

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// interval is the time between two looks at the limits.
const interval = 100 * time.Millisecond

// passed names the limit on memory or processes that the sandbox has passed, if any.
func (l Limits) passed() (Limit, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return "", err
	}
	var threads int64
	resident := map[string]int64{}
	for _, entry := range entries {
		if pid, _ := strconv.Atoi(entry.Name()); pid <= 1 {
			continue
		}
		dir := "/proc/" + entry.Name()
		status, err := os.ReadFile(dir + "/status")
		if errors.Is(err, syscall.EMFILE) {
			return "", err // rather than watch nothing
		}
		threads += sum(status, "Threads:")
		resident[dir] = sum(status, "RssAnon:", "RssShmem:", "VmSwap:") << 10
	}
	switch {
	case threads > int64(l.Processes):
		return Processes, nil
	case l.Cgroup && killedForMemory(), exceeds(resident, l.Memory-used("/tmp")-used("/dev/shm")):
		return Memory, nil
	}
	return "", nil
}

// exceeds reports whether processes hold more memory than there is room for.
// Their resident sizes count a shared page once for each, so before they are
// believed they are replaced by proportional sizes, which are slow to read.
func exceeds(resident map[string]int64, room int64) bool {
	var total int64
	for _, size := range resident {
		total += size
	}
	for dir, size := range resident {
		if total <= room {
			break
		}
		if maps, err := os.ReadFile(dir + "/smaps_rollup"); !errors.Is(err, fs.ErrPermission) {
			total += sum(maps, "Pss_Anon:", "Pss_Shmem:", "SwapPss:")<<10 - size
		}
	}
	return total > room
}

// killedForMemory asks the sandbox's cgroup, of either version.
func killedForMemory() bool {
	v2, _ := os.ReadFile("/sys/fs/cgroup/memory.events")
	v1, _ := os.ReadFile("/sys/fs/cgroup/memory/memory.oom_control")
	return sum(v2, "oom_kill ")+sum(v1, "oom_kill ") > 0
}

// sum adds up the numbers on the lines that begin with the given labels.
func sum(table []byte, labels ...string) (total int64) {
	for line := range strings.Lines(string(table)) {
		for _, label := range labels {
			if rest, ok := strings.CutPrefix(line, label); ok {
				n, _ := strconv.ParseInt(strings.Trim(rest, " \t\nkB"), 10, 64)
				total += n
			}
		}
	}
	return total
}

// used returns the bytes in use on the file system that holds path.
func used(path string) int64 {
	var stat syscall.Statfs_t
	_ = syscall.Statfs(path, &stat)
	return int64(stat.Blocks-stat.Bfree) * int64(stat.Bsize) //nolint:unconvert // its type varies with the architecture
}

// diskWatch measures the workspace and the home each time that their file system
// has filled by a hundredth of the limit. A sandbox that writes little costs
// nothing to watch, and one that is over the limit can still delete files.
type diskWatch struct {
	limit int64
	least int64 // the file system's least use since the last measurement
}

func newDiskWatch(limit int64) *diskWatch { return &diskWatch{limit, used(Workspace)} }

func (w *diskWatch) passed() bool {
	now := used(Workspace)
	if w.least = min(w.least, now); now-w.least < w.limit/100 {
		return false
	}
	w.least = now
	return size(Workspace)+size(Home) > w.limit
}

// size returns the disk space under a folder, sharing a file's among its hard links.
func size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil {
			links := int64(stat.Nlink)
			if entry.IsDir() {
				links = 1
			}
			total += stat.Blocks * 512 / max(links, 1)
		}
		return nil
	})
	return total
}
