package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/policy"
	"remit/gateway/policy/source"
	"remit/gateway/reload"
	"remit/gateway/replay"
	"remit/gateway/roster"
	"remit/gateway/wire"
	"remit/policies"
)

const bundleForms = `A bundle is one of:
  a folder, a .tar.gz, or a bundle server's URL
  stock
  REF[:SUBDIR]              in this repository, such as origin/main:policy; git:REF if a file has that name
  git+URL[#REF[:SUBDIR]]    in another
  active, a revision (6 or more digits of it) or a date    from the gateway`

var revisionForm = regexp.MustCompile(`^[0-9a-f]{6,64}$`)

// atTime reports whether spec names what was in force at the gateway at some moment.
func atTime(spec string) bool {
	_, isTime := wire.ParseTime(spec)
	return isTime || spec == wire.Active
}

// fetchFiles gets the bundle that spec names. A file or folder of that name comes first.
func fetchFiles(in invocation, spec string, opts source.Options) (policy.Files, error) {
	switch files, err := fetchFrom(in, spec, opts); {
	case !errors.Is(err, source.ErrSpec) || strings.Contains(spec, "://"):
		return files, err
	case spec == reload.Stock:
		return policy.ReadFS(policies.Stock)
	case atTime(spec):
	case source.IsRef(spec):
		return fetchFrom(in, "git:"+spec, opts)
	case !revisionForm.MatchString(spec):
		return nil, fmt.Errorf("there is no bundle %q. %s", spec, bundleForms)
	}
	c, err := newClient()
	if err != nil {
		return nil, err
	}
	bundle, err := c.Bundle(in, spec)
	return bundle.Files, err
}

const stockData = "stock/data.yaml"

func fetchFrom(in invocation, spec string, opts source.Options) (policy.Files, error) {
	opts.Unverified, opts.Token = true, os.Getenv("REMIT_POLICY_TOKEN")
	from, err := source.Open(spec, opts)
	if err != nil {
		return nil, err
	}
	content, err := from.Fetch(in)
	for _, name := range content.Files.Paths() {
		// From further out, its rules would compile, but find none of their data.
		if folder, ok := strings.CutSuffix(name, "/"+stockData); ok && content.Files[stockData] == nil {
			return nil, fmt.Errorf("%s is not a bundle, but has one in its folder %s", from, folder)
		}
	}
	return content.Files, err
}

func loadBundle(in invocation, spec string, opts source.Options) (*policy.Bundle, error) {
	files, err := fetchFiles(in, spec, opts)
	if err != nil {
		return nil, err
	}
	b, err := policy.Load(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec, err)
	}
	return b.WithTimeout(replay.Patience), nil
}

// readTeam returns the roster that a team file would make of base, which may be nil.
func readTeam(in invocation, path string, base *roster.Snapshot) (*roster.Snapshot, error) {
	data, err := in.read(path, roster.MaxFileSize)
	if err != nil {
		return nil, err
	}
	file, err := roster.Parse(path, data)
	if err != nil {
		return nil, err
	}
	base = cmp.Or(base, roster.NewSnapshot(0, new(roster.Roster)))
	r, _, err := base.Roster.Apply(file, roster.ApplyOptions{Prune: true, Force: true})
	if err != nil {
		return nil, err
	}
	return roster.NewSnapshot(0, r), nil
}

// loadRoster reads a team file, or gets roster:REF from the gateway.
func loadRoster(in invocation, spec string) (*roster.Snapshot, error) {
	if ref, ok := strings.CutPrefix(spec, rosterPrefix); ok {
		return fetchRoster(in, ref)
	}
	return readTeam(in, spec, nil)
}

const rosterPrefix = "roster:"

func fetchRoster(in invocation, ref string) (*roster.Snapshot, error) {
	c, err := newClient()
	if err != nil {
		return nil, err
	}
	r, err := c.Roster(in, ref)
	if err != nil {
		return nil, err
	}
	revision, err := strconv.ParseInt(r.ID, 10, 64)
	return roster.NewSnapshot(revision, r.Roster), err
}

// A side is one half of a diff: a bundle, a roster, or both.
type side struct {
	bundle *policy.Bundle
	roster *roster.Snapshot
	team   string // a team file, which is read once the other side is known
}

func loadSide(in invocation, spec string, opts source.Options) (s side, err error) {
	if ref, ok := strings.CutPrefix(spec, rosterPrefix); ok {
		s.roster, err = fetchRoster(in, ref)
		return s, err
	}
	if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(spec))) {
		return side{team: spec}, nil
	}
	s.bundle, err = loadBundle(in, spec, opts)
	if _, missing := os.Stat(spec); err == nil && missing != nil && atTime(spec) {
		s.roster, err = fetchRoster(in, spec)
	}
	return s, err
}

// sameFolder makes "diff main policy" compare the folder with itself as it is in main.
func sameFolder(spec, other string) string {
	ref := strings.TrimPrefix(spec, "git:")
	if _, err := os.Stat(spec); err == nil || spec == reload.Stock || atTime(spec) || strings.Contains(ref, ":") {
		return spec
	}
	if info, err := os.Stat(other); err != nil || !info.IsDir() || !filepath.IsLocal(other) || !source.IsRef(ref) {
		return spec
	}
	return "git:" + ref + ":./" + filepath.ToSlash(other)
}

// loadSides loads both sides, and fills in what only one of them has. A team
// file takes the stops, reviews and standing approvals of the roster that it is
// compared with, as it would if it were applied.
func loadSides(in invocation, opts source.Options, bundle string) (sides [2]side, err error) {
	for i := range sides {
		if sides[i], err = loadSide(in, sameFolder(in.args[i], in.args[1-i]), opts); err != nil {
			return sides, err
		}
	}
	live := cmp.Or(sides[0].roster, sides[1].roster)
	shared := cmp.Or(sides[0].bundle, sides[1].bundle)
	if shared == nil {
		if live != nil {
			bundle = cmp.Or(bundle, wire.Active)
		}
		if shared, err = loadBundle(in, cmp.Or(bundle, reload.Stock), opts); err != nil {
			return sides, err
		}
	}
	for i := range sides {
		if other := sides[1-i]; sides[i].bundle == nil && other.roster == nil && other.team == "" {
			return sides, fmt.Errorf("%s is a roster and %s is a bundle, so there is nothing to compare", in.args[i], in.args[1-i])
		}
		if sides[i].bundle = cmp.Or(sides[i].bundle, shared); sides[i].team != "" {
			if sides[i].roster, err = readTeam(in, sides[i].team, live); err != nil {
				return sides, err
			}
		}
	}
	return sides, nil
}
