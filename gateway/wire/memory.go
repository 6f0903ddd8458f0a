package wire

import "time"

// Memory is a short rule that agents are given once a person has approved it. Its JSON form is stored.
type Memory struct {
	ID        string    `json:"id"`
	Status    string    `json:"status" enum:"proposed,approved,rejected"`
	Project   string    `json:"project"`
	Agent     string    `json:"agent" doc:"That proposed it."`
	Task      string    `json:"task,omitzero"`
	For       string    `json:"for" enum:"agent,team" doc:"That agent, or every agent in the project."`
	Text      string    `json:"text"`
	Proposed  time.Time `json:"proposed"`
	DecidedBy string    `json:"decided_by,omitzero"`
	Decided   time.Time `json:"decided,omitzero"`
}

// The statuses of a memory, and whom it can be for.
const (
	MemoryProposed = "proposed"
	MemoryApproved = "approved"
	MemoryRejected = "rejected"

	ForAgent = "agent"
	ForTeam  = "team"
)

// MemoryFilter selects memories.
type MemoryFilter struct {
	Status  string `query:"status" enum:"proposed,approved,rejected"`
	Project string `query:"project"`
}

// MemoryEdit changes a memory as it is approved. What is left out stays.
type MemoryEdit struct {
	Text string `json:"text,omitzero"`
	For  string `json:"for,omitzero" enum:"agent,team"`
}
