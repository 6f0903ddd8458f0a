package admin

import (
	"remit/gateway/preset"
	"remit/gateway/roster"
)

// withPreset starts the form for a new connection with a choice of presets. It
// is read before the other fields, so whatever is typed in those prevails.
func withPreset(d *desk, c *roster.Connection, groups []group) []group {
	if d.v.PathValue("id") != "" {
		return groups
	}
	f := field{Name: "preset", Label: "Preset", Control: selectControl, Options: []option{{Label: "None"}}, set: func(names []string) error {
		p, err := preset.Named(names[0])
		if err != nil {
			return err
		}
		return p.Fill(c)
	}}
	for _, p := range preset.All {
		f.Options = append(f.Options, option{Value: p.Name, Label: p.Title})
	}
	f = f.hint("Proposes scope templates and terms for that host's own MCP server. You review them with its tools, before any agent gets one.")
	groups[0].Fields = append([]field{f}, groups[0].Fields...)
	return groups
}
