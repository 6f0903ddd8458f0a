package doctor

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"remit/gateway/input"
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
				for _, ref := range t.refs {
					r.tryPush(ctx, repository, ref)
					r.tryTools(ctx, repository, ref)
				}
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

var someCommit = strings.Repeat("1", 40)

func (r route) tryPush(ctx context.Context, repository, ref string) {
	if r.c.Git == "" || dotGit.MatchString(repository) { // the door takes no such name
		return
	}
	for change, old := range map[string]string{input.RefUpdate: strings.Repeat("2", 40), input.RefCreate: strings.Repeat("0", 40)} {
		push := &input.Git{Operation: input.GitPush, Repository: repository, Refs: []input.Ref{
			{Name: ref, Change: change, Old: old, New: someCommit, Discards: input.DiscardsNothing},
		}}
		if _, could := r.could(ctx, r.f, r.e, input.Facts{Kind: input.KindGit, Connection: r.c.ID, Git: push}); could {
			r.found(r.isSure, "push through "+r.c.ID, ref, repository)
		}
	}
}
