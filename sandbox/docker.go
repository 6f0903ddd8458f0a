package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	dockermount "github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"remit/sandbox/inside"
)

// docker makes a container for each command. The engine removes it when it
// ends, and it ends when the runner does. One that never started is left to [docker.sweep].
type docker struct {
	host, image string
	dir         string // the pool's
}

// A container's labels say which pool it is for, and which process made it.
const poolLabel, processLabel = "remit.sandbox", "remit.process"

var thisProcess = rand.Text()

func (d docker) run(ctx context.Context, b box) error {
	options := []client.Opt{client.FromEnv}
	if d.host != "" {
		options = []client.Opt{client.WithHost(d.host)}
	}
	engine, err := client.New(options...)
	if err != nil {
		return err
	}
	defer engine.Close()
	if !b.probe { // which a runner makes before it knows that the folder is its own
		d.sweep(ctx, engine)
	}
	creating, cancel := uninterrupted(ctx)
	defer cancel()
	created, err := engine.ContainerCreate(creating, client.ContainerCreateOptions{Config: d.config(), HostConfig: hostConfig(b)})
	if errdefs.IsNotFound(err) {
		return fmt.Errorf("the Docker engine has no image %s: build it from sandbox/Dockerfile, or name another with --sandbox-image", d.image)
	} else if err != nil {
		return err
	}
	if err = follow(ctx, engine, created.ID, b); err != nil {
		remove(ctx, engine, created.ID)
	}
	return err
}

// sweep removes the containers that an earlier process left in this pool.
func (d docker) sweep(ctx context.Context, engine *client.Client) {
	// Whatever fails here is tried again at the next command.
	list, _ := engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", poolLabel+"="+d.dir)})
	for _, c := range list.Items {
		if c.Labels[processLabel] != thisProcess {
			remove(ctx, engine, c.ID)
		}
	}
}

func remove(ctx context.Context, engine *client.Client, id string) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	_, _ = engine.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
}

// uninterrupted is for a call that would leave a container behind if it were cut short.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}

// follow starts a container and carries its streams until it is gone.
func follow(ctx context.Context, engine *client.Client, id string, b box) error {
	streams, err := engine.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	defer streams.Close()
	defer context.AfterFunc(ctx, streams.Close)()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	gone := engine.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
	if _, err := engine.ContainerStart(ctx, id, client.ContainerStartOptions{}); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(streams.Conn, b.stdin)
		_ = streams.CloseWrite()
	}()
	// A command that leaves its input unread has its connection reset after its last output.
	if _, err := stdcopy.StdCopy(b.stdout, b.stderr, streams.Reader); err != nil && !errors.Is(err, syscall.ECONNRESET) {
		return err
	}
	select {
	case err := <-gone.Error:
		return err
	case exit := <-gone.Result:
		if exit.StatusCode != 0 {
			return fmt.Errorf("the container ended with status %d", exit.StatusCode)
		}
		return nil
	}
}

func (d docker) config() *container.Config {
	uid, gid := owner()
	return &container.Config{
		Image:       d.image,
		Entrypoint:  []string{inside.Program},
		User:        fmt.Sprintf("%d:%d", uid, gid),
		Hostname:    hostname,
		WorkingDir:  Workspace,
		Labels:      map[string]string{poolLabel: d.dir, processLabel: thisProcess},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		OpenStdin:   true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
}

func hostConfig(b box) *container.HostConfig {
	config := &container.HostConfig{
		AutoRemove:     true,
		Init:           new(false),
		NetworkMode:    "none",
		IpcMode:        container.IPCModePrivate,
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		LogConfig:      container.LogConfig{Type: "none"},
		ShmSize:        b.limits.Memory,
		Tmpfs:          map[string]string{"/tmp": fmt.Sprintf("exec,mode=1777,size=%d", b.limits.Memory)},
		Resources:      container.Resources{Memory: b.limits.Memory, MemorySwap: b.limits.Memory, PidsLimit: new(b.limits.Ceiling())},
	}
	for _, m := range b.mounts {
		config.Mounts = append(config.Mounts, dockermount.Mount{Type: dockermount.TypeBind, Source: m.from, Target: m.to, ReadOnly: !m.writable})
	}
	for _, c := range covers(b.mounts, b.hide) {
		blank := dockermount.Mount{Type: dockermount.TypeTmpfs, Target: c.path, ReadOnly: true}
		if !c.isDir {
			blank.Type, blank.Source = dockermount.TypeBind, os.DevNull
		}
		config.Mounts = append(config.Mounts, blank)
	}
	return config
}
