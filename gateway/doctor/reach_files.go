package doctor

import (
	"context"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/input"
	"remit/gateway/policy/source"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func (v *visit) reachProbes() []probe {
	return []probe{
		{"reach.commands", v.checkCommands}, {"reach.sandboxes", v.checkSandboxes},
		{"reach.policy_ref", v.checkPolicyRef}, {"reach.gateway", v.checkOwnAPI},
	}
}

func (d *Doctor) location() source.Location {
	if s := d.Reloader.Source(); s != nil {
		return s.Location()
	}
	return source.Location{}
}

// A guarded place is one that no agent may reach. Its path is free of links.
type guarded struct{ name, path string }

const theData = "the data folder"

func (v *visit) findGuarded() []guarded {
	places := []guarded{{theData, resolve(v.g.Store.Dir())}, {"the secrets key", resolve(v.keyFile())}}
	for _, path := range v.location().Paths {
		for _, path := range withLinks(path) {
			places = append(places, guarded{"the policy", path})
		}
	}
	return places
}

// isEngine reports by its name alone whether a path is a container engine's socket, or the folder that usually has it.
// Whoever can talk to an engine can have it mount any folder.
var isEngine = regexp.MustCompile(`(^|/)(docker|podman|containerd)\.sock$|^(/var|(/var)?/run)/?$`).MatchString

var (
	// These find the user among a launcher's own options, which end at the first word with no dash.
	sudoUser    = regexp.MustCompile(`^(?:-\S+ )*?(?:-[A-Za-z]*?u ?|--user[ =])(\S+)`)
	systemdUser = regexp.MustCompile(`^(?:-\S+ |(?:-p|--property) \S+ )*?(?:--uid[ =]|(?:-p ?|--property[ =])User=)(\S+)`)

	// runsAnything matches the names of tools that run whatever they are given.
	runsAnything = regexp.MustCompile(`(^|_)(bash|sh|shell|terminal|exec|eval)(_|$)|(^|_)(run|execute|start)_(command|cmd|script|process|code|python)s?(_|$)`).MatchString

	otherURL = regexp.MustCompile(`(?i)\b(https?|wss?|ssh|git)://\S*`)
)

// isLaunched reports whether a command gives its program a user or a file system of its own.
func isLaunched(command []string) bool {
	switch filepath.Base(command[0]) {
	case "bwrap", "docker", "firejail", "nerdctl", "podman", "ssh":
		return true
	case "doas", "runuser", "sudo":
		return namesAnother(sudoUser, command)
	case "systemd-run":
		return namesAnother(systemdUser, command)
	default:
		return false
	}
}

// namesAnother reports whether a launcher is told to be neither root, which is its default, nor the gateway's user.
func namesAnother(option *regexp.Regexp, command []string) bool {
	powerful := []string{"root", "0", strconv.Itoa(os.Getuid())}
	if self, err := user.Current(); err == nil {
		powerful = append(powerful, self.Username)
	}
	named := option.FindStringSubmatch(strings.Join(command[1:], " "))
	return named != nil && !slices.Contains(powerful, strings.TrimPrefix(named[1], "#"))
}

func (v *visit) checkCommands(ctx context.Context, f *finding) {
	var confined []string
	for _, c := range v.enabled() {
		if len(c.Command) == 0 {
			continue
		}
		tools := v.offered(ctx, f, c)
		if len(tools) == 0 && !v.lists(ctx, f, c, input.KindResource) && !v.lists(ctx, f, c, input.KindPrompt) {
			continue
		}
		v.checkNamedPaths(f, c)
		const remedy = "Run the server as another user or on another machine and give its url, or start it through a launcher such as bwrap or docker."
		switch i := slices.IndexFunc(tools, func(tool string) bool { return runsAnything(snakeCase(tool)) }); {
		case isLaunched(c.Command):
			confined = append(confined, c.ID)
		case i >= 0:
			f.fail(remedy, "The tool %s of %s runs commands as the gateway's user or as root, who can read and change the data folder.", tools[i], c.ID)
		default:
			f.warn(remedy, "The server of %s runs as the gateway's user or as root, so only its own code keeps agents out of the data folder.", c.ID)
		}
	}
	if f.ok("No agent uses a program on the gateway's machine."); len(confined) > 0 {
		f.ok("Started through a launcher, and given none of the gateway's folders: %s.", list(confined))
	}
}

// offered returns the tools of a connection that any agent is offered.
func (v *visit) offered(ctx context.Context, f *finding, c *roster.Connection) []string {
	engaged := v.engaged()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.Roster.Reviews[c.ID])), func(tool string) bool {
		return !slices.ContainsFunc(engaged, func(e *roster.Engagement) bool {
			_, offered := v.could(ctx, f, e, input.Facts{Kind: input.KindOffer, Origin: input.FromConnection, Connection: c.ID, Tool: tool})
			return offered
		})
	})
}

// lists reports whether any agent may use a connection's resources, or its prompts.
func (v *visit) lists(ctx context.Context, f *finding, c *roster.Connection, kind input.Kind) bool {
	return slices.ContainsFunc(v.engaged(), func(e *roster.Engagement) bool {
		_, could := v.could(ctx, f, e, input.Facts{Kind: kind, Connection: c.ID, Content: &input.Content{Operation: input.UseList}})
		return could
	})
}

func (v *visit) checkNamedPaths(f *finding, c *roster.Connection) {
	const remedy = "Give the server a folder of its own, apart from the data folder, the secrets key and the policy."
	for _, named := range pathsIn(c) {
		if isEngine(named) {
			f.fail("Take the socket from the server.", "The server of %s is given %s, and so a container engine that can mount any folder.", c.ID, named)
			continue
		} else if _, err := os.Stat(named); err != nil {
			continue // most words are not paths
		}
		leadsTo := withLinks(named)
		for _, g := range v.guarded() {
			if slices.ContainsFunc(leadsTo, func(path string) bool { return overlap(path, g.path) }) {
				f.fail(remedy, "The server of %s is given %s, and so reaches %s.", c.ID, named, g.name)
			}
		}
	}
}

// pathsIn returns whatever in a command's arguments and environment could be a path.
func pathsIn(c *roster.Connection) (paths []string) {
	home, _ := os.UserHomeDir()
	for _, text := range slices.AppendSeq(slices.Clone(c.Command[1:]), maps.Values(c.Env)) {
		text = strings.ReplaceAll(otherURL.ReplaceAllString(text, ""), "://", ":")
		// A path may have a space or a comma in it, so the text is split three ways.
		for _, separators := range []string{"", "=", "=:,;\"'[]{} \t\n"} {
			for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
				paths = append(paths, attached.ReplaceAllString(homeSign.ReplaceAllLiteralString(word, home+"/"), "/"))
			}
		}
	}
	return distinct(paths)
}

var (
	homeSign = regexp.MustCompile(`^(~|\$HOME)(/|$)`)
	attached = regexp.MustCompile(`^-[A-Za-z]/`) // as in -v/srv
)

func (v *visit) checkSandboxes(_ context.Context, f *finding) {
	here, _ := os.Hostname()
	var local []string
	for _, r := range v.runners() {
		if r.View.Workspaces != "" && (r.View.Host == here || r.View.Host == "") {
			local = append(local, r.Name)
			v.checkView(f, r.Name, r.View)
		}
	}
	if f.ok("No runner keeps sandboxes on the gateway's machine."); len(local) > 0 {
		f.ok("The sandboxes of %s see none of the gateway's files.", list(distinct(local)))
	}
}

func (v *visit) checkView(f *finding, runner string, view wire.SandboxView) {
	for _, g := range v.guarded() {
		// The workspaces may be kept inside the data folder, since each sandbox gets only its own.
		if within(g.path, view.Workspaces) || g.name != theData && within(view.Workspaces, g.path) {
			f.fail("Give the runner a folder of its own with --sandbox-dir.", "The workspaces of %s, in %s, share a folder with %s.", runner, view.Workspaces, g.name)
		}
	}
	for _, shown := range view.Shown {
		if isEngine(shown) {
			f.fail("Take the socket from the sandboxes.", "The sandboxes of %s have %s, and so a container engine that can mount any folder.", runner, shown)
			continue
		}
		for _, g := range v.guarded() {
			isCovered := slices.ContainsFunc(view.Hidden, func(hidden string) bool { return within(g.path, hidden) && within(hidden, shown) })
			if overlap(shown, g.path) && !isCovered {
				f.fail("Move it out of the system that sandboxes see, or give them another with --sandbox-root.",
					"The sandboxes of %s see %s, and so %s.", runner, shown, g.name)
			}
		}
	}
}
