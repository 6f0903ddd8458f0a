package input

// Spend says how much of an engagement's budget is gone, in millionths of a dollar.
type Spend struct {
	Spent    int64 `json:"spent_micro_usd" doc:"What its model calls have cost."`
	Reserved int64 `json:"reserved_micro_usd" doc:"The most that those in flight can cost."`
}

// Model describes a request to a model. The prompt is never part of it.
type Model struct {
	Name string `json:"name" doc:"The provider:model that it asks for."`
}
