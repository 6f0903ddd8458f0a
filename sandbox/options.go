package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// The drivers.
const (
	Bubblewrap = "bubblewrap"
	Docker     = "docker"
)

// What the zero values of [Options] stand for.
const (
	DefaultImage     = "remit-sandbox"
	DefaultMemory    = 4 << 30
	DefaultDisk      = 20 << 30
	DefaultProcesses = 1024
	DefaultTime      = 2 * time.Hour
)

// Options configures a pool. Only Dir is required.
type Options struct {
	Dir string // where the workspaces are kept; no other pool may be using it

	// Driver is Bubblewrap, which is the default, or Docker. No engine is looked for unasked.
	Driver string

	Image      string // Docker: the image, which is never pulled
	DockerHost string // Docker: the engine, on this machine; by default DOCKER_HOST

	Root string   // bubblewrap: a folder with the system that sandboxes see; by default this machine's
	Hide []string // files and folders that no sandbox may see, even if they are part of that system

	// Programs are brought in from the runner's PATH, if they are on it. The
	// default is claude and codex with bubblewrap, and none with Docker.
	Programs []string
	// Mounts are further files and folders to read: the path outside, by the path inside.
	Mounts map[string]string

	// The limits of each command.
	Memory    int64         // in bytes, /tmp included
	Disk      int64         // in bytes, for the workspace and the home
	Processes int           // a thread counts as one
	Time      time.Duration // from start to end
}

// Validate says what is wrong with the options, whatever the machine has installed.
func (o Options) Validate() error {
	switch {
	case o.Driver != "" && o.Driver != Bubblewrap && o.Driver != Docker:
		return fmt.Errorf("there is no sandbox driver %q: choose %s or %s", o.Driver, Bubblewrap, Docker)
	case o.Driver == Docker && o.Root != "":
		return errors.New("a sandbox root is for bubblewrap: with Docker, name an image")
	case o.Driver != Docker && o.Image != "" && o.Image != DefaultImage:
		return errors.New("a sandbox image is for Docker: choose that driver, or name a root for bubblewrap")
	case o.Memory < 0 || o.Disk < 0 || o.Processes < 0 || o.Time < 0:
		return errors.New("a sandbox's limit cannot be negative")
	}
	return nil
}

func (o Options) withDefaults() Options {
	if o.Dir != "" {
		o.Dir = resolve(o.Dir)
	}
	if o.Programs == nil && o.Driver != Docker {
		o.Programs = []string{"claude", "codex"}
	}
	o.Image = cmp.Or(o.Image, DefaultImage)
	o.Memory = cmp.Or(o.Memory, DefaultMemory)
	o.Disk = cmp.Or(o.Disk, DefaultDisk)
	o.Processes = cmp.Or(o.Processes, DefaultProcesses)
	o.Time = cmp.Or(o.Time, DefaultTime)
	return o
}

// driver looks afresh each time, so that installing one needs no restart.
func (o Options) driver() (driver, error) {
	if err := o.Validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDriver, err)
	}
	switch {
	case runtime.GOOS != "linux":
		return nil, fmt.Errorf("%w: the runner must be on Linux", ErrNoDriver)
	case o.Dir == "":
		return nil, fmt.Errorf("%w: no folder is set for the workspaces (--sandbox-dir)", ErrNoDriver)
	case o.Driver == Docker:
		return docker{host: o.DockerHost, image: o.Image, dir: o.Dir}, nil
	}
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, fmt.Errorf("%w: install bubblewrap on the runner's machine, or start it with --sandbox docker", ErrNoDriver)
	}
	return bubblewrap{program: resolve(program), root: resolve(cmp.Or(o.Root, "/"))}, nil
}

// resolve makes a path absolute and, if it exists, free of links.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
