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
	"remit/gateway/reload"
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

// Choices may be zero.
type Choices struct {
	Model *Model // with nil, the agents keep theirs
	Tasks bool   // whether a new demo opens with tasks that need a person
}

// Open opens the demo in opts.Store.Dir, making it if need be. It sets opts.Policy
// and opts.Demo itself, and needs opts.Logger. Ctx limits only the opening.
func Open(ctx context.Context, opts server.Options, choices Choices) (*Demo, error) {
	f, err := openFolder(opts.Store.Dir)
	if err != nil {
		return nil, err
	}
	d := &Demo{folder: f, log: opts.Logger, PolicyDir: f.path(policyDir), AdminToken: f.path(server.AdminTokenFile)}
	if err := d.start(ctx, opts, choices); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.Models = d.models()
	return d, nil
}

func (d *Demo) start(ctx context.Context, opts server.Options, choices Choices) (err error) {
	if err := d.folder.initPolicy(); err != nil {
		return err
	}
	if d.systems, err = startSystems(d.folder); err != nil {
		return err
	}
	d.PolarionURL = polarionURL(d.systems.address) + "/"
	isNew := !d.folder.Loaded
	if isNew {
		// The demo's rules name the team's tools, so they come after it. That also leaves two revisions to compare.
		opts.Policy = reload.Stock
		if err := d.openGateway(ctx, opts, func(_ string, admin *client.Client) error { return d.load(ctx, admin) }); err != nil {
			return err
		}
		if err, d.Server = d.Server.Close(), nil; err != nil {
			return err
		}
	}
	opts.Policy, opts.Demo = d.PolicyDir, bar
	return d.openGateway(ctx, opts, func(url string, admin *client.Client) error {
		// The user's own rules may refuse either, and are no reason not to start.
		if !isNew {
			d.warn(ctx, "agents may not reach the sample systems", d.resume(ctx, admin))
		} else if choices.Tasks {
			d.warn(ctx, "the opening tasks did not start", d.startTasks(ctx, url, admin))
		}
		if ctx.Err() != nil || choices.Model == nil {
			return ctx.Err()
		}
		if err := d.useModel(ctx, admin, *choices.Model); err != nil {
			return fmt.Errorf("changing the agents' model: %w", err)
		}
		return nil
	})
}

func (d *Demo) warn(ctx context.Context, message string, err error) {
	if err != nil && ctx.Err() == nil {
		d.log.Warn(message, "error", err)
	}
}

// openGateway opens the gateway, and has prepare use its API on a port of its own, so that nobody meets a half-loaded demo.
func (d *Demo) openGateway(ctx context.Context, opts server.Options, prepare func(url string, admin *client.Client) error) (err error) {
	if d.Server, err = server.Open(ctx, opts); err != nil {
		return err
	}
	token, err := os.ReadFile(d.AdminToken)
	if err != nil {
		return err
	}
	api, err := listenOnLoopback("")
	if err != nil {
		return err
	}
	defer serve(api, d.Server).Close()
	url := "http://" + api.Addr().String()
	return prepare(url, client.New(url, strings.TrimSpace(string(token))))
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
