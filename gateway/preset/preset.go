// Package preset proposes the terms for the MCP servers of well-known code hosts.
//
// A preset is a piece of a team file. It is copied into a connection, where a
// person reviews and changes it, and nothing refers back to it afterwards: a
// new release of Remit never changes what an agent may do.
package preset

import (
	"bytes"
	"embed"
	"fmt"
	"strings"

	"remit/gateway/roster"
)

//go:embed *.yaml
var files embed.FS

// Preset is the proposal for one server.
type Preset struct{ Name, Title string }

// All lists the presets.
var All = []Preset{{"github", "GitHub"}, {"gitlab", "GitLab"}, {"gitea", "Gitea"}}

// Named returns the preset of that name, in any letter case.
func Named(name string) (Preset, error) {
	var names []string
	for _, p := range All {
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Preset{}, fmt.Errorf("there is no preset %q; there are %s", name, strings.Join(names, ", "))
}

// TeamFile returns a team file, with the preset's comments, for a connection that so far has only its address.
func (p Preset) TeamFile(c roster.Connection) ([]byte, error) {
	source, err := files.ReadFile(p.Name + ".yaml")
	if err != nil {
		return nil, err
	}
	team := &roster.Team{Connections: []roster.Connection{c}}
	if err := team.Check(); err != nil {
		return nil, err
	}
	address, err := team.YAML()
	introduction, terms, _ := bytes.Cut(source, []byte("\n\n"))
	file := fmt.Appendf(nil, "%s\n%s", introduction, address)
	for line := range bytes.Lines(terms) {
		if len(line) > len("\n") {
			file = append(file, "    "...)
		}
		file = append(file, line...)
	}
	return file, err
}

// Fill gives a connection the preset's terms, in place of its own.
func (p Preset) Fill(c *roster.Connection) error {
	text, err := p.TeamFile(roster.Connection{ID: p.Name, Command: []string{p.Name}})
	if err != nil {
		return err
	}
	file, err := roster.Parse(p.Name, text)
	if err != nil {
		return err
	}
	terms := file.Team.Connections[0]
	c.Scope, c.ScopeOptions, c.Forbid, c.Tools = terms.Scope, terms.ScopeOptions, terms.Forbid, terms.Tools
	return nil
}
