package doctor

import (
	"context"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/source"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// A target is the repository that the policy comes from, and the refs that decide its commit.
type target struct {
	source.Location
	site site
	path string // without .git, or slashes at its ends
	refs []string
}

func (v *visit) checkPolicyRef(ctx context.Context, f *finding) {
	t := target{Location: v.location()}
	if !t.IsGit {
		f.ok("The policy does not come from git.")
		return
	}
	var err error
	if t.refs, err = v.Reloader.Source().Refs(ctx); err != nil {
		f.warn("Run it again when the policy's repository answers.", "Which branch the policy comes from could only be guessed: %v", err)
	}
	if t.site, t.path = siteOf(t.Scheme, t.Host, t.Port), t.Repository; t.Host == "" {
		t.site, t.path = siteOf("file", "localhost", 0), t.Paths[0]
	}
	t.path = dotGit.ReplaceAllString(strings.Trim(t.path, "/"), "")
	f.ok("No agent could change %s in %s.", list(t.refs), t.path)
	for _, c := range v.enabled() {
		repositories, isSure := t.namesAt(ctx, c)
		for _, e := range v.engaged() {
			r := route{v, f, t, c, e, isSure}
			for _, repository := range respell(repositories, e.Connections[c.ID].Scope) {
				r.tryPush(ctx, repository)
				r.tryTools(ctx, repository)
			}
		}
	}
}

var dotGit = regexp.MustCompile(`(?i)/?\.git$`)

// namesAt returns the names that the policy's repository may have at a
// connection, and whether that is known to work on the policy's host.
func (t target) namesAt(ctx context.Context, c *roster.Connection) (names []string, isSure bool) {
	if c.Git == "" { // an MCP server could work on any host
		return []string{t.path}, t.Host != "" && (t.site.is(ctx, c.URL) || t.site.is(ctx, c.GitHubAPI))
	}
	base, err := url.Parse(c.Git)
	if err != nil || !t.site.is(ctx, c.Git) {
		return nil, false
	}
	if t.Host == "" { // a git host on this machine may serve the folder under any part of its path
		for rest, more := t.path, true; more; _, rest, more = strings.Cut(rest, "/") {
			names = append(names, rest)
		}
		return names, false
	}
	// Over SSH, a host leaves out the prefix under which it serves HTTP.
	for prefix := strings.TrimLeft(strings.Trim(base.Path, "/")+"/", "/"); ; _, prefix, _ = strings.Cut(prefix, "/") {
		if len(t.path) > len(prefix) && strings.EqualFold(t.path[:len(prefix)], prefix) {
			return []string{t.path[len(prefix):]}, true
		} else if t.Scheme != "ssh" || prefix == "" {
			return nil, false
		}
	}
}

// respell adds the spellings in which a scope could grant a repository, since hosts ignore letter case and .git.
func respell(repositories, scope []string) []string {
	all := slices.Clone(repositories)
	for _, repository := range repositories {
		for _, pattern := range scope {
			for _, name := range []string{repository, repository + ".git"} {
				if texts := wildcard.Split(pattern, -1); fit(texts, name) != nil {
					all = append(all, weave(texts, fit(texts, name)))
				}
			}
		}
	}
	return distinct(all)
}

var wildcard = regexp.MustCompile(`\*+`)

// fit returns what a value has between some texts, in any letter case. It is nil if the value has not those texts.
func fit(texts []string, value string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	pattern, err := regexp.Compile("(?i)^" + strings.Join(quoted, "(.*)") + "$")
	if err != nil || !pattern.MatchString(value) {
		return nil
	}
	return pattern.FindStringSubmatch(value)[1:]
}

func weave(texts, between []string) (value string) {
	for i, gap := range between {
		value += texts[i] + gap
	}
	return value + texts[len(between)]
}

// A route is one engagement's use of one connection, as a way to the target.
type route struct {
	*visit
	f      *finding
	target target
	c      *roster.Connection
	e      *roster.Engagement
	isSure bool
}

func (r route) found(isSure bool, how, ref, repository string) {
	const remedy = "Take the repository out of the engagement's scope, or the branch out of the connection's branches, or block the tool. " +
		"Or accept only signed bundles, with --policy-key."
	status, doubt := wire.CheckFail, ""
	if r.target.Signed {
		status, doubt = wire.CheckWarn, " It could not sign a bundle, but it could keep new ones from loading."
	} else if !isSure {
		status, doubt = wire.CheckWarn, " That holds if the connection works on the policy's repository, which cannot be told from here."
	}
	r.f.add(status, remedy, "%s could %s, and so change %s in %s, from which the policy is loaded.%s", r.e.ID(), how, ref, repository, doubt)
}

func (r route) tryPush(ctx context.Context, repository string) {
	if r.c.Git == "" || dotGit.MatchString(repository) {
		return
	}
	for _, ref := range r.target.refs {
		for _, change := range []string{input.RefUpdate, input.RefCreate} {
			old := map[string]string{input.RefUpdate: "1", input.RefCreate: "0"}[change]
			push := &input.Git{Operation: input.GitPush, Repository: repository, Refs: []input.Ref{
				{Name: ref, Change: change, Old: strings.Repeat(old, 40), New: strings.Repeat("2", 40), Discards: input.DiscardsNothing},
			}}
			if _, could := r.could(ctx, r.f, r.e, input.Facts{Kind: input.KindGit, Connection: r.c.ID, Git: push}); could {
				r.found(r.isSure, "push through "+r.c.ID, ref, repository)
			}
		}
	}
}

// What a tool does to a repository is not in its definition, so it is told from its name.
var (
	onlyReads    = regexp.MustCompile(`(^|_)(get|list|search|read|compare|download)(_|$)`).MatchString
	writesTags   = regexp.MustCompile(`(^|_)(create|update|add|push)_(tag|release|ref)s?$|^(tag|release)_write$`).MatchString
	writesBranch = regexp.MustCompile(`^(git_)?(push|commit|revert|cherry_pick)(_|$)|^(git_)?merge($|_(pull|merge|pr|mr|branch))|` +
		`^(accept_merge_request|enable_auto_merge|pull_request_write)$|(^|_)(create|update|delete|write|edit|rename)_(file|branch|commit|ref)(s|es)?$`).MatchString
	namesSource = regexp.MustCompile(`head|source|from|start`).MatchString

	hump = regexp.MustCompile(`([a-z0-9])([A-Z])|[-. ]`)
)

func snakeCase(name string) string { return strings.ToLower(hump.ReplaceAllString(name, "${1}_${2}")) }

func (r route) tryTools(ctx context.Context, repository string) {
	for _, tool := range slices.Sorted(maps.Keys(r.c.Tools)) {
		for _, ref := range r.target.refs {
			args, isNamed := r.aim(tool, repository, ref)
			if args == nil {
				continue
			}
			facts := input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: r.c.ID, Tool: tool, Args: args}
			if effect, could := r.could(ctx, r.f, r.e, facts); could {
				how := map[policy.Effect]string{policy.Hold: " with its supervisor's approval"}[effect]
				r.found(r.isSure || isNamed && r.target.Host != "", "call "+facts.ToolName()+how, ref, repository)
			}
		}
	}
}

// aim returns arguments with which a tool would change a ref, or nil if it is not
// such a tool. It also reports whether they name the repository.
func (r route) aim(tool, repository, ref string) (_ *input.Args, isNamed bool) {
	name, args := snakeCase(tool), arguments{}
	branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
	writes := isBranch && writesBranch(name) || strings.HasPrefix(ref, "refs/tags/") && writesTags(name)
	for _, argument := range r.c.Tools[tool].Branch {
		if isBranch && !namesSource(snakeCase(string(argument))) {
			args.set(argument, branch)
			writes = true
		} else { // one of the agent's own, which it merges or tags
			args.set(argument, wildcard.ReplaceAllString(append(slices.Clone(r.c.Branches), "agent/*")[0], "x"))
		}
	}
	if !writes || onlyReads(name) {
		return nil, false
	}
	for _, template := range r.c.ScopeOf(tool) {
		isNamed = args.fill(template, repository) || isNamed
	}
	parsed, _ := input.ArgsOf(args) // nil for a path that is nested too deeply for any call
	return parsed, isNamed
}

// arguments is a JSON object under construction.
type arguments map[string]any

func (a arguments) set(path roster.Argument, value string) {
	name, rest, isNested := strings.Cut(string(path), ".")
	if !isNested {
		a[name] = value
		return
	}
	inner, ok := a[name].(arguments)
	if !ok {
		inner = arguments{}
		a[name] = inner
	}
	inner.set(roster.Argument(rest), value)
}

// fill sets the arguments for which a template comes to a value, and reports whether there are such.
func (a arguments) fill(template roster.Template, value string) bool {
	texts, paths := []string{""}, []roster.Argument{}
	for text, path := range template.Parts() {
		if texts[len(texts)-1] = text; path != "" {
			texts, paths = append(texts, ""), append(paths, path)
		}
	}
	parts := fit(texts, value)
	for i, part := range parts {
		a.set(paths[i], part)
	}
	return parts != nil
}
