package input

// Workspace holds the facts of a tool that works on the files of a sandbox.
type Workspace struct {
	Sandboxed bool `json:"sandboxed" doc:"Whether the caller is a run that has a sandbox."`
}
