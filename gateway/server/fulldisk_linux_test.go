package server_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// smallDisk returns a folder on a file system of its own. That takes a mount
// namespace, so the test is run again in one, and here the folder is "".
func smallDisk(t *testing.T, size string) string {
	const inside = "REMIT_TEST_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		dir := t.TempDir()
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }) // it ends with the process anyway
		return dir
	}
	again := exec.Command(st.Must(os.Executable())(t), "-test.run=^"+t.Name()+"$", "-test.v")
	again.Env = append(os.Environ(), inside+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := again.CombinedOutput()
	if again.Process == nil && os.Getenv("CI") == "" {
		t.Skip("this system allows no user namespaces: ", err)
	}
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
	return ""
}

// fill takes all of a disk but some bytes, and returns how to give it back.
func fill(t *testing.T, dir string, but int64) (free func()) {
	ballast := st.Must(os.Create(filepath.Join(dir, "ballast")))(t)
	defer ballast.Close()
	var size int64
	for {
		n, err := ballast.Write(make([]byte, 1<<20))
		if size += int64(n); errors.Is(err, syscall.ENOSPC) {
			break
		}
		st.Must(n, err)(t)
	}
	st.Must(0, ballast.Truncate(size-but))(t)
	return func() { st.Must(0, os.Remove(ballast.Name()))(t) }
}

func TestAFullDiskLosesNothingAndWorkGoesOnOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t, "48m")
	if disk == "" {
		return
	}
	o := st.StartOffice(t, server.Options{Store: store.Options{Dir: filepath.Join(disk, "data")}})
	o.Apply(o.Team("deputies: [deputy],", "calls_per_minute: 1000000,"))
	var answers sync.Map // by mark
	for round, left := range []int64{0, 40 << 10, 300 << 10, 1 << 20} {
		waiting := o.Analyst.Hold("tracker__create_issue", markedArgs(fmt.Sprint("approved-", round), 0))
		free := fill(t, disk, left)
		var callers sync.WaitGroup
		for caller := range 8 {
			callers.Go(func() { callUntilRefused(t, o, fmt.Sprint(round, "-", caller), caller%2*50_000, &answers) })
		}
		callers.Wait()
		_, refused := o.Approve(o.Lead, waiting) // which may just fit
		free()

		st.Eventually(t, "calls run again", func() bool { return runs(t, o.Analyst, "tracker__get_issue", st.InScope) == nil })
		if refused != nil {
			st.Must(o.Approve(o.Lead, waiting))(t)
		}
		st.Same(t, "the held call", o.Show(waiting).Status, "done")
		st.Same(t, "how often it ran", arrivals(o.Tracker, fmt.Sprint("approved-", round))(), 1)
	}
	free := fill(t, disk, 0)
	_ = o.Stop() // its last checkpoint may not fit
	free()
	o.Restart()

	recorded := o.Ledger(wire.LedgerFilter{Kind: "tool", Effect: "allow"})
	for mark, ran := range answers.Range {
		mark := fmt.Sprint(mark)
		done := countOf(recorded, func(e *wire.Entry) bool { return e.Outcome == "done" && strings.Contains(string(e.Input), mark) })
		if want, seen := once(ran == true), arrivals(o.Tracker, mark)(); seen != want || done != want {
			t.Errorf("%s was answered as run: %t; the server saw it %d times, and the ledger %d", mark, ran, seen, done)
		}
	}
	st.Same(t, "the ledger's problems", fmt.Sprint(st.Must(o.Admin.Verify(t.Context(), wire.Verify{}))(t).Problems), "[]")
}

func callUntilRefused(t *testing.T, o *st.Office, caller string, padding int, answers *sync.Map) {
	for n := 0; ; n++ {
		mark := fmt.Sprint("call-", caller, "-", n, ".")
		err := runs(t, o.Analyst, "tracker__get_issue", markedArgs(mark, padding))
		if answers.Store(mark, err == nil); err == nil {
			continue
		}
		if text := err.Error(); !strings.HasPrefix(text, "The call did not run") || !strings.Contains(text, "space") && !strings.Contains(text, "disk is full") {
			t.Errorf("on a full disk, an agent is told: %s", text)
		}
		return
	}
}
