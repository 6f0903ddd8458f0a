// Package wire has the types of the gateway's API, for the server and its clients.
package wire

// Problem is the body of every error response.
type Problem struct { //nolint:errname // it is a body first, and the OpenAPI document has its name
	Status   int      `json:"status"`
	Detail   string   `json:"detail"`
	Decision string   `json:"decision,omitzero" doc:"For a refusal, its id in the ledger."`
	Rules    []string `json:"rules,omitempty" doc:"For a refusal, the rules behind it."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }
