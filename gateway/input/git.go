package input

// Git describes a fetch or a push.
type Git struct {
	Operation  string `json:"operation" enum:"fetch,push" doc:"Whether the agent reads or writes."`
	Repository string `json:"repository" doc:"Its path on the connection's git host, without .git."`
}

// Targets names what it acts on, for the ledger.
func (g *Git) Targets() []string { return []string{g.Repository} }
