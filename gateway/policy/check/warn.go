package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

// Catalog holds the tools that exist, by the name that input.tool gives them.
type Catalog map[string]Tool

// Tool describes a tool that exists.
type Tool struct {
	Args []string // the names of its arguments; nil if they are not known
}

// CatalogOf returns the built-in tools that a roster's agents can have, and
// those that it lists. It knows the arguments of the ones that have been reviewed.
func CatalogOf(s *roster.Snapshot) Catalog {
	tools := connectionTools(&s.Roster.Team)
	for connection, reviews := range s.Roster.Reviews {
		for name, review := range reviews {
			tools[connection+input.Separator+name] = Tool{Args: review.Arguments}
		}
	}
	for _, b := range input.Builtins {
		if !b.InPolarion() || s.Roster.Team.Polarion != nil {
			tools[b.Name] = Tool{Args: b.Arguments}
		}
	}
	return tools
}

func connectionTools(team *roster.Team) Catalog {
	tools := Catalog{}
	for _, c := range team.Connections {
		for name := range c.Tools {
			tools[c.ID+input.Separator+name] = Tool{}
		}
	}
	return tools
}

func (c Catalog) names() []string { return slices.Sorted(maps.Keys(c)) }

// args returns the arguments that some tools have between them, if all are known.
func (c Catalog) args(tools []string) (args []string, known bool) {
	for _, name := range tools {
		if c[name].Args == nil {
			return nil, false
		}
		args = append(args, c[name].Args...)
	}
	return args, true
}

// Warn finds rules that name a tool or an argument that does not exist, and site
// rules that judge every kind of input. Neither is an error: a rule may be written
// before its tool is connected, or be meant for everything. With nil, any tool exists.
func Warn(b *policy.Bundle, tools Catalog) []Problem { return programOf(b).warn(tools) }

var (
	toolPath = ast.MustParseRef("input.tool")
	argsPath = ast.MustParseRef("input.args")
	kindPath = ast.MustParseRef("input.kind")
)

func (p *program) warn(tools Catalog) []Problem {
	var problems []Problem
	for rule := range rulesOf(p.Modules) {
		problems = append(problems, p.warnOfKinds(rule)...)
		if tools == nil {
			continue
		}
		problems = append(problems, p.warnOfTools(rule, tools)...)
		if addsFindings(rule) {
			problems = append(problems, p.warnOfArgs(rule, tools)...)
		}
	}
	return tidy(problems)
}

func (p *program) warnOfTools(rule *ast.Rule, tools Catalog) (problems []Problem) {
	names := aliasesOf(rule)
	for _, c := range p.comparisons(rule, names) {
		// input.held.tool names a tool too.
		_, exists := tools[c.text]
		everyTeams := input.BuiltinNamed(c.text).Name != "" && !strings.HasPrefix(rule.Location.File, policy.SiteFolder)
		if !exists && !everyTeams && endsInTool(c.path) {
			problems = append(problems, problemAt(c.at, "there is no tool %q%s", c.text, suggestTool(c.text, tools.names())))
		}
	}
	for _, call := range callsIn(rule) {
		if !invokes(call, ast.StartsWith) || !names.path(call[1]).Equal(toolPath) {
			continue
		}
		prefix, ok := textOf(call[2])
		if ok && !slices.ContainsFunc(tools.names(), func(name string) bool { return strings.HasPrefix(name, prefix) }) {
			problems = append(problems, problemAt(call[2].Location, "no tool's name starts with %q", prefix))
		}
	}
	return problems
}

func endsInTool(path ast.Ref) bool {
	s, _ := schemaAt(path)
	return s != nil && len(path) > 0 && path[len(path)-1].Equal(toolPath[1])
}

// suggestTool knows that a rule may have left out the connection.
func suggestTool(name string, tools []string) string {
	for _, tool := range tools {
		if strings.HasSuffix(tool, input.Separator+name) {
			return suggest(tool, tools)
		}
	}
	return suggest(name, tools)
}

func (p *program) warnOfArgs(rule *ast.Rule, tools Catalog) (problems []Problem) {
	var reads []read
	for _, helper := range p.withHelpers(rule) {
		reads = append(reads, slices.DeleteFunc(readsOf(helper), func(r read) bool { return !r.path.HasPrefix(argsPath) || len(r.path) == len(argsPath) })...)
	}
	if len(reads) == 0 {
		return nil // before going through what may be thousands of tools
	}
	subjects, owner := p.required(rule, toolPath), "no tool has an argument"
	if subjects != nil {
		owner = strings.Join(subjects, " or ") + " has no argument"
	} else if kinds := p.required(rule, kindPath); slices.Equal(kinds, []string{string(input.KindTool)}) {
		subjects = tools.names()
	} else {
		return nil // other kinds have args of their own
	}
	args, known := tools.args(subjects)
	if !known {
		return nil
	}
	for _, r := range reads {
		if name, ok := textOf(r.path[len(argsPath)]); ok && !slices.Contains(args, name) {
			problems = append(problems, problemAt(r.at, "%s %q%s", owner, name, suggest(name, args)))
		}
	}
	return problems
}

// required returns the values, one of which a part of the input must have for
// the rule to fire. It is nil if the rule does not plainly say.
func (p *program) required(rule *ast.Rule, path ast.Ref) (values []string) {
	names := aliasesOf(rule)
	for _, expr := range rule.Body {
		call, ok := expr.Terms.([]*ast.Term)
		if !ok || expr.Negated || !invokes(call, ast.Equal, ast.Equality, ast.Member) {
			continue
		}
		for _, c := range p.comparisons(expr, names) {
			if c.path.Equal(path[1:]) {
				values = append(values, c.text)
			}
		}
	}
	return values
}
