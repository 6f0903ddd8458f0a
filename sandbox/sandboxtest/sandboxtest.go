// Package sandboxtest gives tests real sandboxes, with this machine's programs in them.
//
// It uses a Docker engine only if REMIT_TEST_DOCKER_HOST names one. A test that
// lacks a driver or a program is skipped, or fails if CI is set.
package sandboxtest

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/moby/moby/client"

	"remit/sandbox"
)

const (
	hostVariable = "REMIT_TEST_DOCKER_HOST"
	image        = "remit-test:1"
)

// Drivers are the names of all the drivers.
var Drivers = []string{sandbox.Bubblewrap, sandbox.Docker}

var harnesses = []string{"claude", "codex"}

// Each runs a test on each driver, with claude, codex, git and curl on the sandboxes' PATH.
func Each(t *testing.T, test func(*testing.T, *sandbox.Pool)) {
	t.Helper()
	EachOptions(t, func(t *testing.T, options sandbox.Options) { test(t, Pool(t, options)) })
}

// EachOptions is [Each] for a test that makes its own pool.
func EachOptions(t *testing.T, test func(*testing.T, sandbox.Options)) {
	t.Helper()
	for _, driver := range Drivers {
		t.Run(driver, func(t *testing.T) { test(t, Options(t, driver)) })
	}
}

// Pool returns a pool whose sandboxes are removed when the test ends.
func Pool(t testing.TB, options sandbox.Options) *sandbox.Pool {
	pool := sandbox.New(options)
	t.Cleanup(func() {
		list, err := pool.List()
		for _, info := range list {
			err = errors.Join(err, pool.Remove(info.ID))
		}
		if err != nil {
			t.Error(err)
		}
	})
	return pool
}

// Options returns the options for one driver, with a folder of the test's own.
func Options(t testing.TB, driver string) sandbox.Options {
	t.Helper()
	Need(t, append([]string{"git", "curl"}, harnesses...)...)
	options := sandbox.Options{Dir: filepath.Join(t.TempDir(), "sandboxes"), Driver: driver}
	if driver != sandbox.Docker {
		Need(t, "bwrap")
		return options
	}
	if options.DockerHost = os.Getenv(hostVariable); options.DockerHost == "" {
		giveUp(t, hostVariable+" names no Docker engine; run the tests under .ci/with-docker")
	}
	if err := importImage(); err != nil {
		t.Fatalf("importing the test image: %v", err)
	}
	options.Image, options.Programs, options.Mounts = image, harnesses, map[string]string{}
	for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"} {
		if _, err := os.Stat(dir); err == nil {
			options.Mounts[dir] = dir
		}
	}
	return options
}

// Need ends a test that cannot have some programs.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			giveUp(t, name+" is not on PATH; run .ci/install, then make test")
		}
	}
}

func giveUp(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// importImage makes an all but empty image, so that tests need no registry.
var importImage = sync.OnceValue(func() error {
	ctx := context.Background()
	engine, err := client.New(client.WithHost(os.Getenv(hostVariable)))
	if err != nil {
		return err
	}
	defer engine.Close()
	if _, err := engine.ImageInspect(ctx, image); err == nil {
		return nil
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	if err := errors.Join(archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}), archive.Close()); err != nil {
		return err
	}
	progress, err := engine.ImageImport(ctx, client.ImageImportSource{Source: &layer, SourceName: "-"}, image, client.ImageImportOptions{})
	if err != nil {
		return err
	}
	defer progress.Close()
	_, err = io.Copy(io.Discard, progress)
	return err
})
