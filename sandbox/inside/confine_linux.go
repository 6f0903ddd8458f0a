package inside

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// startConfined starts the command with the restrictions that no driver imposes.
// It must be called on a locked thread, as package initialisation is.
func startConfined(cmd *exec.Cmd, limits Limits) error {
	score, err := os.OpenFile("/proc/self/oom_score_adj", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer score.Close()
	err = errors.Join(
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), // the command is of the same user, and must not trace its watcher
		closeInheritedFiles(),
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
		limitThreads(limits),
		filterSystemCalls(),
	)
	if err != nil {
		return fmt.Errorf("confining the command: %w", err)
	}
	// Short of memory, the kernel is to choose the command before this process or the runner.
	_, _ = score.WriteString("1000")
	defer func() { _, _ = score.WriteString("0") }()
	return cmd.Start()
}

// closeInheritedFiles keeps from the command whatever the runner's own parent
// left open, which Go and bubblewrap both pass on.
func closeInheritedFiles() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// limitThreads relies on the kernel's counting them by user namespace, which a container does not have.
func limitThreads(limits Limits) error {
	if limits.Cgroup {
		return nil
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &limit); err != nil {
		return err
	}
	ceiling := min(limit.Max, uint64(limits.Ceiling()))
	return unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: ceiling, Max: ceiling})
}

// refusedCalls reach what namespaces do not divide, such as the runner's
// keyring, or large parts of the kernel that no build needs.
var refusedCalls = []uint32{
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG,
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_IO_URING_SETUP,
}

// filterSystemCalls refuses those, sockets to a virtual machine's host, and the
// calls of other architectures, whose numbers differ.
func filterSystemCalls() error {
	const (
		number, architecture, firstArgument = 0, 4, 16 // offsets in struct seccomp_data
		x32                                 = 0x40000000
	)
	native, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return errors.New("sandboxes need an amd64 or arm64 machine")
	}
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skip := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jt: ifSo, Jf: ifNot}
	}
	refuse := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}

	filter := []unix.SockFilter{
		load(architecture), skip(unix.BPF_JEQ, native, 1, 0), refuse,
		load(number), skip(unix.BPF_JGE, x32, 0, 1), refuse,
	}
	for _, call := range refusedCalls {
		filter = append(filter, skip(unix.BPF_JEQ, call, 0, 1), refuse)
	}
	filter = append(filter,
		skip(unix.BPF_JEQ, unix.SYS_SOCKET, 0, 3),
		load(firstArgument), skip(unix.BPF_JEQ, unix.AF_VSOCK, 0, 1), refuse,
		allow)

	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	return nil
}
