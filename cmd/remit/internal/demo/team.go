package demo

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"slices"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// As in sample/team.yaml.
const (
	serviceSecret = "polarion-service"
	trackerSecret = "tracker-token"
	trackerID     = "tracker"
	noAddress     = "127.0.0.1:0"
)

//go:embed sample/team.yaml
var teamFile []byte

func (d *Demo) sampleTeam() []byte {
	return bytes.ReplaceAll(teamFile, []byte(noAddress), []byte(d.systems.address))
}

// loadTeam does what an admin would do for a real team.
func (d *Demo) loadTeam(ctx context.Context, admin *client.Client) error {
	for name, value := range map[string]string{serviceSecret: d.systems.token(serviceUser), trackerSecret: d.folder.TrackerToken} {
		if _, err := admin.SetSecret(ctx, name, value); err != nil {
			return err
		}
	}
	if _, err := admin.Apply(ctx, wire.Apply{Name: "the demo's team"}, d.sampleTeam()); err != nil {
		return err
	}
	if _, err := admin.SetUpPolarion(ctx, wire.Setup{}); err != nil {
		return err
	}
	if err := d.renewTokens(ctx, admin); err != nil {
		return err
	}
	review, err := admin.Review(ctx, trackerID)
	if err != nil {
		return err
	}
	_, err = admin.Accept(ctx, trackerID, review.Digest)
	return err
}

// resume mends what time and a new port have broken, and changes nothing else.
func (d *Demo) resume(ctx context.Context, admin *client.Client) error {
	active, err := admin.Roster(ctx, wire.Active)
	if err != nil {
		return err
	}
	team := active.Roster.Team
	if err := d.repoint(ctx, admin, team); err != nil {
		return err
	}
	if team.Polarion == nil || !d.wasOurs(team.Polarion.URL, polarionURL) {
		return nil // the user has moved on to another server, whose tokens are not ours to replace
	}
	return d.renewTokens(ctx, admin)
}

// repoint applies only those entries that name an earlier address of the sample systems.
func (d *Demo) repoint(ctx context.Context, admin *client.Client, team roster.Team) error {
	var moved roster.Team
	move := func(url *string, at func(string) string) bool {
		if *url == at(d.systems.address) || !d.wasOurs(*url, at) {
			return false
		}
		*url = at(d.systems.address)
		return true
	}
	if team.Polarion != nil {
		if config := *team.Polarion; move(&config.URL, polarionURL) {
			moved.Polarion = &config
		}
	}
	for _, c := range team.Connections {
		if move(&c.URL, trackerURL) {
			moved.Connections = append(moved.Connections, c)
		}
	}
	for _, p := range team.Providers {
		if move(&p.URL, scriptedURL) || move(&p.URL, scriptedURLv1) {
			moved.Providers = append(moved.Providers, p)
		}
	}
	if moved.Polarion == nil && moved.Connections == nil && moved.Providers == nil {
		return nil
	}
	return apply(ctx, admin, wire.Apply{Name: "the demo's new address"}, moved)
}

func apply(ctx context.Context, admin *client.Client, how wire.Apply, team roster.Team) error {
	file, err := team.YAML()
	if err != nil {
		return err
	}
	_, err = admin.Apply(ctx, how, file)
	return err
}

func (d *Demo) wasOurs(url string, at func(address string) string) bool {
	return slices.ContainsFunc(d.folder.Addresses, func(address string) bool { return url == at(address) })
}

// renewTokens replaces the stand-in's tokens that are missing or have expired.
// In Polarion, a person would make them in a browser.
func (d *Demo) renewTokens(ctx context.Context, admin *client.Client) error {
	status, err := admin.PolarionStatus(ctx)
	if err != nil {
		return err
	}
	users := map[string]string{} // by secret
	for _, in := range status.SignIns {
		if in.Replace {
			users[in.Secret] = cmp.Or(in.User, serviceUser)
		}
	}
	for secret, user := range users {
		if _, err := admin.SetSecret(ctx, secret, d.systems.token(user)); err != nil {
			return err
		}
	}
	return nil
}
