package server

import (
	"strings"

	"remit/gateway/input"
	"remit/gateway/policy/check"
)

// catalog lists the tools that exist, with the arguments of those that have been reviewed.
func (s *Server) catalog() check.Catalog {
	snapshot := s.Gateway.Roster()
	catalog := check.CatalogOf(snapshot)
	for connection, reviews := range snapshot.Roster.Reviews {
		for name, review := range reviews {
			var tool check.Tool
			if arguments, err := s.remote.Arguments(review); err == nil {
				tool.Args = []string{}
				for _, argument := range arguments {
					if !strings.Contains(string(argument), ".") {
						tool.Args = append(tool.Args, string(argument))
					}
				}
			}
			catalog[connection+input.Separator+name] = tool
		}
	}
	return catalog
}
