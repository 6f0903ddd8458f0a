package input

// The operations on a repository.
const (
	GitFetch = "fetch"
	GitPush  = "push"
)

// Git describes a fetch or a push.
type Git struct {
	Operation  string `json:"operation" enum:"fetch,push" doc:"Whether the agent reads or writes. Listing the refs is a fetch, even before a push."`
	Repository string `json:"repository" doc:"Its path on the connection's git host, without .git, in the agent's letter case."`
	Refs       []Ref  `json:"refs" doc:"The refs that a push changes; empty for a fetch."`
	Recent     int    `json:"recent" doc:"The engagement's git requests in the minute before this one. A clone or a push makes two or three."`
}

// Ref describes what a push does to one ref.
type Ref struct {
	Name     string   `json:"name" doc:"Its full name, such as refs/heads/agent/fix."`
	Change   string   `json:"change" enum:"create,update,delete" doc:"What happens to it."`
	Old      string   `json:"old" doc:"The id that it must have now, or zeros."`
	New      string   `json:"new" doc:"The id that it gets, or zeros."`
	Discards Discards `json:"discards" enum:"nothing,own,others,unknown" doc:"The commits that it would no longer reach: none, only ones that this agent brought to the repository, others too, or not known."`
}

// The changes to a ref.
const (
	RefCreate = "create"
	RefUpdate = "update"
	RefDelete = "delete"
)

// Discards says whose commits a push takes off a ref.
type Discards string

// What a push can discard.
const (
	DiscardsNothing Discards = "nothing"
	DiscardsOwn     Discards = "own"
	DiscardsOthers  Discards = "others"
	DiscardsUnknown Discards = "unknown"
)

// Targets names what it acts on, for the ledger.
func (g *Git) Targets() []string {
	targets := []string{g.Repository}
	for _, ref := range g.Refs {
		targets = append(targets, ref.Name)
	}
	return targets
}
