package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the top down. One may import only from lower
// layers, and from its own family: the pattern that it matches.
var layers = [][]string{
	{"cmd/.*"},
	{"gateway/console/consoletest"},
	{"gateway/server(/.*)?"},
	{"gateway/door/mcp", "gateway/door/git(/.*)?", "gateway/door/web(/.*)?", "gateway/console(/.*)?", "gateway/door/model(/.*)?", "gateway/door/runner", "gateway/intake", "gateway/api"},
	{"gateway/ops", "gateway/door/internal/problem"},
	{"gateway/doctor"},
	{"gateway/audit", "gateway/backup", "gateway/retention", "gateway/mirror", "gateway/notify"},
	{"gateway/tools/remote", "gateway/tools/team", "gateway/tools/items", "gateway/tools/workspace", "gateway/reload", "gateway/replay"},
	{"gateway/tools", "gateway/dispatch"},
	{"gateway/sandboxes"},
	{"gateway"},
	{"gateway/alm", "gateway/budget", "gateway/provenance", "gateway/holds", "gateway/tasks", "gateway/memory", "gateway/past", "gateway/ledger", "gateway/oauth(/.*)?", "gateway/upstream(/.*)?"},
	{"gateway/store"},
	{"gateway/policy/.*"},
	{"gateway/policy"},
	{"gateway/input", "policies"},
	{"runner"},
	{"runner/claudecode", "runner/codex"},
	{"runner/confined"},
	{"runner/builtin", "runner/webproxy"},
	{"gateway/bridge"},
	{"gateway/client"},
	{"gateway/wire", "gateway/preset"},
	{"gateway/roster"},
	{"gateway/hangup", "gateway/inflight", "gateway/mask", "gateway/mcpwire", "gateway/plain", "gateway/strictjson", "gateway/tracing", "gateway/trust", "gateway/tunnel"},
	{"polarion(/.*)?", "runner/scripted", "sandbox(/.*)?"},
}

// outOfReach says what packages may not depend on, however indirectly.
var outOfReach = map[string]string{
	"gateway/policy(/.*)?":                "github.com/pocketbase/.*",
	"gateway/(client|wire|roster|bridge)": "github.com/(pocketbase|open-policy-agent)/.*",
	"runner(/.*)?":                        "github.com/(pocketbase|open-policy-agent)/.*",
}

// onlyImportedBy keeps the wiring in one place.
var onlyImportedBy = map[string]string{
	"gateway/(door/[^/]*|api|console|tools/team|tools/items|tools/workspace)": "gateway/server",
	"gateway/tools/remote": "gateway/(server|ops|api)", // reviews are operations, with errors of their own
	"gateway/upstream":     "gateway/tools/remote",
}

func is(pkg, pattern string) bool { return regexp.MustCompile("^(" + pattern + ")$").MatchString(pkg) }

func placeOf(t *testing.T, pkg string) (layer int, family string) {
	for layer, families := range layers {
		if i := slices.IndexFunc(families, func(pattern string) bool { return is(pkg, pattern) }); i >= 0 {
			return layer, families[i]
		}
	}
	t.Fatalf("give %s a place in layers", pkg)
	return 0, ""
}

// listed returns a field of go list for each of our packages, without the module's name.
func listed(t *testing.T, field string) map[string][]string {
	lists := map[string][]string{}
	for line := range strings.Lines(output(t, exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "remit/..."))) {
		words := strings.Fields(line)
		lists[strings.TrimPrefix(words[0], "remit/")] = words[1:]
	}
	if len(lists["gateway"]) == 0 {
		t.Fatalf("go list gave %v", lists)
	}
	return lists
}

func TestImportsPointDown(t *testing.T) {
	for pkg, imports := range listed(t, "Imports") {
		layer, family := placeOf(t, pkg)
		for _, path := range imports {
			imported, ours := strings.CutPrefix(path, "remit/")
			if !ours {
				continue
			}
			if below, other := placeOf(t, imported); below <= layer && other != family {
				t.Errorf("%s imports %s, which is not below it", pkg, imported)
			}
			for part, wirer := range onlyImportedBy {
				if is(imported, part) && !is(pkg, wirer) {
					t.Errorf("%s imports %s, which is for %s to do", pkg, imported, wirer)
				}
			}
		}
	}
}

func TestLightPackagesStayLight(t *testing.T) {
	for pkg, deps := range listed(t, "Deps") {
		for light, heavy := range outOfReach {
			if !is(pkg, light) {
				continue
			}
			if i := slices.IndexFunc(deps, func(dep string) bool { return is(dep, heavy) }); i >= 0 {
				t.Errorf("%s depends on %s", pkg, deps[i])
			}
		}
	}
}
