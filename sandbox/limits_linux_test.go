package sandbox_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

func TestEachLimitEndsACommandAndIsNamed(t *testing.T) {
	const hold = `perl -e '$x = "x"; $x x= shift() << 20; sleep 600' `
	each(t, func(t *testing.T, options sandbox.Options) {
		options.Memory, options.Disk, options.Processes, options.Time = 128<<20, 8<<20, 20, time.Minute
		for _, c := range []struct{ name, script, limit string }{
			{"one large process", hold + "300; sleep 600", "memory, 128MiB"},
			{"several small ones", "for i in 1 2 3 4; do " + hold + "50 & done; sleep 600", "memory, 128MiB"},
			{"files in memory", "head -c 100M /dev/zero | tee /tmp/a >/dev/shm/b; sleep 600", "memory, 128MiB"},
			{"a few processes too many", "for i in {1..25}; do sleep 600 & done; wait", "processes, 20"},
			{"more than the kernel allows", `exec perl -e 'for (1..300) { $p = fork // exit 1; $p or sleep 600 } print "unbounded"'`, "processes, 20"},
			{"files on disk", "while head -c 1M /dev/zero | tee -a a >>~/b; do sleep 0.01; done", "disk, 8MiB"},
		} {
			t.Run(c.name, func(t *testing.T) {
				options.Dir = t.TempDir()
				out, err := try(t, sandboxtest.Pool(t, options), script(c.script))
				if !errors.Is(err, sandbox.ErrLimit) || !strings.HasSuffix(err.Error(), c.limit) || strings.Contains(out, "unbounded") {
					t.Errorf("error %v, want the limit on %s; it printed:\n%s", err, c.limit, out)
				}
			})
		}
		t.Run("the kernel has a ceiling, in case the watcher is late", func(t *testing.T) {
			read, want := "ulimit -Hu", "84"
			if options.Driver == sandbox.Docker {
				read, want = "cd /sys/fs/cgroup; grep -hs . {,pids/}pids.max memory.max memory/memory.limit_in_bytes | xargs", "84 134217728"
			}
			expect(t, sandboxtest.Pool(t, options), script(read), want)
		})
		t.Run("shared memory is counted once", func(t *testing.T) {
			expect(t, sandboxtest.Pool(t, options), script(`perl -e '$x = "x"; $x x= 40 << 20; fork; fork; fork; select undef, undef, undef, 0.3'`), "")
		})
		t.Run("time", func(t *testing.T) {
			options.Time = 300 * time.Millisecond
			if _, err := try(t, sandboxtest.Pool(t, options), script("sleep 600")); !errors.Is(err, sandbox.ErrLimit) || !strings.HasSuffix(err.Error(), "time, 300ms") {
				t.Error(err)
			}
		})
	})
}
