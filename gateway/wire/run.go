package wire

import (
	"time"

	"remit/gateway/roster"
)

// Usage is what some model calls came to.
type Usage struct {
	Calls      int64      `json:"calls"`
	Input      int64      `json:"input_tokens" doc:"Those neither read from the cache nor written to it."`
	CacheRead  int64      `json:"cache_read_tokens"`
	CacheWrite int64      `json:"cache_write_tokens"`
	Output     int64      `json:"output_tokens"`
	Cost       roster.USD `json:"cost_usd"`
}

// Run is one turn of an agent's at a task.
type Run struct {
	ID      string    `json:"id"`
	Status  string    `json:"status" enum:"running,ended,refused,failed,interrupted,lost,cancelled"`
	Task    string    `json:"task"`
	Agent   string    `json:"agent"`
	Project string    `json:"project"`
	Runner  string    `json:"runner"`
	Harness string    `json:"harness"`
	Model   string    `json:"model"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Left    string    `json:"left,omitzero" doc:"The status in which it left its task."`
	Note    string    `json:"note,omitzero" doc:"Why it was refused, or failed."`
	Usage   Usage     `json:"usage"`
	Calls   []Entry   `json:"calls,omitempty" doc:"All its calls but those of its model. Lists leave them out."`
}

// Transcript is a task's conversation with its model.
type Transcript struct {
	ID     string     `json:"id" doc:"The task's."`
	Events []RunEvent `json:"events"`
}
