package doctor

import (
	"context"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

// Where its terms do not say what a tool does to a repository, that is told from its name.
var (
	onlyReads    = regexp.MustCompile(`(^|_)(get|list|search|read|compare|download)(_|$)`).MatchString
	writesTags   = regexp.MustCompile(`(^|_)(create|update|add|push)_(tag|release|ref)s?$|^(tag|release)_write$`).MatchString
	writesBranch = regexp.MustCompile(`^(git_)?(push|commit|revert|cherry_pick)(_|$)|^(git_)?merge($|_(pull|merge|pr|mr|branch))|` +
		`^(accept_merge_request|enable_auto_merge)$|(^|_)(create|update|delete|write|edit|rename)_(file|branch|commit|ref)(s|es)?$`).MatchString
	namesSource = regexp.MustCompile(`head|source|from|start`).MatchString

	hump = regexp.MustCompile(`([a-z0-9])([A-Z])|[-. ]`)
)

func snakeCase(name string) string { return strings.ToLower(hump.ReplaceAllString(name, "${1}_${2}")) }

func (r route) tryTools(ctx context.Context, repository, ref string) {
	for _, tool := range slices.Sorted(maps.Keys(r.c.Tools)) {
		for when, terms := range r.c.Cases(tool) {
			args := arguments{}
			if when > 0 {
				for path, pattern := range terms.When[when-1].If {
					args.set(roster.Argument(path), example(pattern))
				}
			}
			if r.aim(args, snakeCase(tool), terms, ref) {
				r.tryTool(ctx, tool, terms, args, repository, ref)
			}
		}
	}
}

// aim sets the arguments with which a tool would change a ref, and reports whether it is such a tool.
func (r route) aim(args arguments, name string, terms roster.Tool, ref string) bool {
	branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
	writes := isBranch && (terms.Act == roster.ActMerge || writesBranch(name)) || strings.HasPrefix(ref, "refs/tags/") && writesTags(name)
	for _, argument := range terms.Branch {
		if isBranch && !namesSource(snakeCase(string(argument))) {
			args.set(argument, branch)
			writes = true
		} else { // one of the agent's own, which it merges or tags
			args.set(argument, wildcard.ReplaceAllString(append(slices.Clone(r.c.Branches), "agent/*")[0], "x"))
		}
	}
	if terms.Pin != nil && terms.Pin.Argument != "" {
		args.set(terms.Pin.Argument, someCommit)
	}
	return writes && !onlyReads(name)
}

func (r route) tryTool(ctx context.Context, tool string, terms roster.Tool, args arguments, repository, ref string) {
	isNamed := false
	for _, template := range terms.Scope {
		isNamed = args.fill(template, repository) || isNamed
	}
	parsed, err := input.ArgsOf(args)
	if r.f.broke(err) {
		return
	}
	facts := input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: r.c.ID, Tool: tool, Args: parsed}
	if effect, could := r.could(ctx, r.f, r.e, facts); could {
		how := map[policy.Effect]string{policy.Hold: " with its supervisor's approval"}[effect]
		r.found(r.isSure || isNamed && r.target.Host != "", "call "+facts.ToolName()+how, ref, repository)
	}
}

// example returns a value that fits a pattern, which the roster has checked.
func example(pattern roster.Pattern) string {
	var spell func(*syntax.Regexp) string
	spell = func(re *syntax.Regexp) (text string) {
		switch re.Op { //nolint:exhaustive // the rest fit an empty text
		case syntax.OpLiteral:
			return string(re.Rune)
		case syntax.OpCharClass:
			return string(re.Rune[:min(len(re.Rune), 1)])
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			return "x"
		case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
			return spell(re.Sub[0])
		case syntax.OpConcat:
			for _, part := range re.Sub {
				text += spell(part)
			}
		}
		return text
	}
	re, err := syntax.Parse(string(pattern), syntax.Perl)
	if err != nil {
		return ""
	}
	return spell(re.Simplify())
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
