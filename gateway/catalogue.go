package gateway

import (
	"slices"

	"remit/gateway/roster"
)

// Catalogue returns every tool that could be listed for an agent, whatever the policy says of it.
func (g *Gateway) Catalogue(s *roster.Snapshot, agent string) (tools []Tool) {
	for _, box := range g.toolboxes {
		tools = slices.AppendSeq(tools, box.Tools(s, agent))
	}
	return tools
}
