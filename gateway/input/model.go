package input

// Spend says how much of an engagement's budget is gone, in millionths of a dollar.
type Spend struct {
	Spent    int64 `json:"spent_micro_usd" doc:"What its model calls have cost."`
	Reserved int64 `json:"reserved_micro_usd" doc:"The most that those in flight can cost."`
}

// Model describes a request to a model, as it would be sent. The prompt is never part of it.
type Model struct {
	Name   string `json:"name" doc:"The provider:model that it asks for."`
	Format string `json:"format" enum:"anthropic,openai-chat,openai-responses,google" doc:"The API that it is for."`
	Stream bool   `json:"stream" doc:"Whether it asks for a stream."`
	Digest string `json:"digest" doc:"The SHA-256 of its body."`
	Size   int    `json:"size" doc:"The length of its body in bytes."`

	Priced       bool  `json:"priced" doc:"Whether the provider's table has the model."`
	InputTokens  int64 `json:"max_input_tokens" doc:"The most input tokens that it can be billed for."`
	OutputTokens int64 `json:"max_output_tokens" doc:"The cap on its output."`
	Cost         int64 `json:"max_cost_micro_usd" doc:"The most that those tokens can cost; 0 if the model has no price."`

	ProviderTools []string `json:"provider_tools" doc:"The tools that the provider would run itself, such as web_search."`
	Fetches       []string `json:"fetches" doc:"The parts that the provider would fetch from a URL or from its own files."`
	Unbounded     []string `json:"unbounded" doc:"What could make it cost more than that, such as previous_response_id or n=2."`
	Unknown       []string `json:"unknown" doc:"The fields, and as type=… the kinds of content, that the gateway does not know."`
	Betas         []string `json:"betas" doc:"The flags in its anthropic-beta header."`
}
