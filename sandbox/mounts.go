package sandbox

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"remit/sandbox/inside"
)

// A mount shows a file or folder of the machine inside a sandbox.
type mount struct {
	from, to string
	writable bool
}

// mounts returns what a command sees beside the system, and the folders to add
// to its PATH. Files that are made for it are written to scratch.
func (l launch) mounts(scratch string) (mounts []mount, bins []string, _ error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	mounts = []mount{{from: self, to: inside.Program}, {from: filepath.Join(scratch, socketName), to: inside.Socket}}
	for to, name := range kept {
		mounts = append(mounts, mount{from: l.dir.join(name), to: to, writable: true})
	}
	for to, from := range l.Mounts {
		mounts = append(mounts, mount{from: resolve(from), to: to})
	}
	for _, name := range l.Programs {
		if program, bin, ok := findProgram(name); ok {
			mounts, bins = append(mounts, program), append(bins, bin)
		}
	}
	files := etc()
	maps.Copy(files, l.Files)
	for to, content := range files {
		if !path.IsAbs(to) || path.Clean(to) != to {
			return nil, nil, fmt.Errorf("%q is not a plain absolute path", to)
		}
		from := filepath.Join(scratch, strconv.Itoa(len(mounts)))
		if err := os.WriteFile(from, content, 0o600); err != nil {
			return nil, nil, err
		}
		if err := handOver(from, 0o500); err != nil {
			return nil, nil, err
		}
		if err := l.dir.clearWay(to); err != nil {
			return nil, nil, err
		}
		mounts = append(mounts, mount{from: from, to: to})
	}
	slices.SortFunc(mounts, func(a, b mount) int { return strings.Compare(a.to, b.to) })
	return mounts, bins, nil
}

// etc makes up the files that would otherwise describe the machine.
func etc() map[string][]byte {
	uid, gid := owner()
	return map[string][]byte{
		"/etc/passwd":        fmt.Appendf(nil, "agent:x:%d:%d:Agent:%s:/bin/bash\n", uid, gid, Home),
		"/etc/group":         fmt.Appendf(nil, "agent:x:%d:\n", gid),
		"/etc/hosts":         []byte("127.0.0.1 localhost " + hostname + "\n::1 localhost\n"),
		"/etc/nsswitch.conf": []byte("passwd: files\ngroup: files\nhosts: files\n"),
		"/etc/resolv.conf":   nil,
	}
}

// findProgram returns the mount that brings in a program from the runner's PATH,
// and the folder in which it then is.
func findProgram(name string) (_ mount, bin string, ok bool) {
	program, err := exec.LookPath(name)
	if err != nil {
		return mount{}, "", false
	}
	program = native(name, resolve(program))
	top := "/run/remit/programs/" + name
	// Codex looks for its helpers in the folders around it.
	bundle := filepath.Dir(filepath.Dir(program))
	if _, err := os.Stat(filepath.Join(bundle, "codex-package.json")); err == nil {
		return mount{from: bundle, to: top}, top + "/bin", true
	}
	return mount{from: program, to: top + "/bin/" + name}, top + "/bin", true
}

// native returns the binary that a harness's npm wrapper stands for, or else the
// program itself. The wrapper is PACKAGE/bin/NAME, and the binary is in the package
// PACKAGE-linux-ARCH, which npm puts under PACKAGE or beside it.
func native(name, program string) string {
	dir := filepath.Dir(filepath.Dir(program))
	scope := filepath.Dir(dir)
	if filepath.Base(filepath.Dir(scope)) != "node_modules" {
		return program
	}
	platform := filepath.Base(dir) + "-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for _, parent := range []string{filepath.Join(dir, "node_modules", filepath.Base(scope)), scope} {
		for _, pattern := range []string{name, "vendor/*/bin/" + name} {
			if found, _ := filepath.Glob(filepath.Join(parent, platform, pattern)); len(found) > 0 {
				return resolve(found[0])
			}
		}
	}
	return program
}

// A cover is laid over a path inside, to hide what is there.
type cover struct {
	path  string
	isDir bool
}

// covers returns the places at which read-only mounts would show hidden files.
func covers(mounts []mount, hide []string) (list []cover) {
	for _, hidden := range hide {
		hidden = resolve(hidden)
		info, err := os.Stat(hidden)
		if err != nil {
			continue
		}
		for _, m := range mounts {
			if rest, err := filepath.Rel(m.from, hidden); err == nil && filepath.IsLocal(rest) {
				list = append(list, cover{path.Join(m.to, rest), info.IsDir()})
			}
		}
	}
	// What is under a cover needs none, and has no place for one.
	slices.SortFunc(list, func(a, b cover) int { return strings.Compare(a.path+"/", b.path+"/") })
	var outermost []cover
	for _, c := range list {
		if n := len(outermost); n == 0 || !strings.HasPrefix(c.path+"/", outermost[n-1].path+"/") {
			outermost = append(outermost, c)
		}
	}
	return outermost
}
