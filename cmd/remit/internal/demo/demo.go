// Package demo runs a gateway with sample systems and a sample team: a
// stand-in for Polarion, a small MCP server and a scripted model.
//
// The sample goes in through the gateway's and the stand-in's APIs, as a real
// team and project would. It goes in once: from then on, all of it is the user's.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"remit/gateway/client"
	"remit/gateway/server"
)

//go:embed sample
var sample embed.FS

// Demo is a gateway whose sample is loaded. Serving it is left to the caller.
type Demo struct {
	Server *server.Server

	PolarionURL string // of the stand-in's pages
	PolicyDir   string
	AdminToken  string            // the file's path
	Models      map[string]string // by agent, at the start

	folder  *folder
	systems *systems
	log     *slog.Logger
}

// Open opens the demo in opts.Store.Dir, making it if need be. It sets
// opts.Policy itself, and needs opts.Logger. With a nil model, the agents keep
// theirs. Ctx limits only the opening.
func Open(ctx context.Context, opts server.Options, model *Model) (*Demo, error) {
	f, err := openFolder(opts.Store.Dir)
	if err != nil {
		return nil, err
	}
	d := &Demo{folder: f, log: opts.Logger, PolicyDir: f.path(policyDir), AdminToken: f.path(server.AdminTokenFile)}
	if err := d.start(ctx, opts, model); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.Models = d.models()
	return d, nil
}

func (d *Demo) start(ctx context.Context, opts server.Options, model *Model) (err error) {
	if err := d.folder.initPolicy(); err != nil {
		return err
	}
	if d.systems, err = startSystems(d.folder); err != nil {
		return err
	}
	d.PolarionURL = polarionURL(d.systems.address) + "/"
	opts.Policy = d.PolicyDir
	if d.Server, err = server.Open(ctx, opts); err != nil {
		return err
	}
	token, err := os.ReadFile(d.AdminToken)
	if err != nil {
		return err
	}
	// The API gets a port of its own for this, so that nobody meets a half-loaded demo.
	api, err := listenOnLoopback("")
	if err != nil {
		return err
	}
	defer serve(api, d.Server).Close()
	admin := client.New("http://"+api.Addr().String(), strings.TrimSpace(string(token)))
	if err := d.loadOrResume(ctx, admin); err != nil || model == nil {
		return err
	}
	if err := d.useModel(ctx, admin, *model); err != nil {
		return fmt.Errorf("changing the agents' model: %w", err)
	}
	return nil
}

func (d *Demo) loadOrResume(ctx context.Context, admin *client.Client) error {
	if !d.folder.Loaded {
		return d.load(ctx, admin)
	}
	// The user's own rules may refuse this, and are no reason not to start.
	if err := d.resume(ctx, admin); err != nil && ctx.Err() == nil {
		d.log.Warn("agents may not reach the sample systems", "error", err)
	}
	return ctx.Err()
}

// load may be cut off anywhere: until its last step, the next start empties the
// sample systems and takes every step again.
func (d *Demo) load(ctx context.Context, admin *client.Client) error {
	if err := loadProject(ctx, d.systems); err != nil {
		return fmt.Errorf("loading the sample project: %w", err)
	}
	if err := d.loadTeam(ctx, admin); err != nil {
		return fmt.Errorf("loading the sample team: %w", err)
	}
	if err := d.systems.flush(); err != nil {
		return err
	}
	d.folder.Loaded = true
	return d.folder.save()
}

// Close stops the gateway, once its handler is no longer in use, and then the sample systems.
func (d *Demo) Close() (err error) {
	if d.Server != nil {
		err = d.Server.Close()
	}
	if d.systems != nil {
		err = errors.Join(err, d.systems.close())
	}
	return errors.Join(err, d.folder.close())
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
