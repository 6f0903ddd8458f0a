package scripted

type chatReply struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int64        `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitzero"`
}

type chatChoice struct {
	Index        int         `json:"index"`
	Message      *chatOutput `json:"message,omitzero"`
	Delta        *chatDelta  `json:"delta,omitzero"`
	FinishReason *string     `json:"finish_reason"`
}

type chatOutput struct {
	Role      string     `json:"role"`
	Content   *string    `json:"content"`
	Refusal   *string    `json:"refusal"`
	ToolCalls []chatCall `json:"tool_calls,omitzero"`
}

type chatDelta struct {
	Role      string     `json:"role,omitzero"`
	Content   *string    `json:"content,omitzero"`
	ToolCalls []chatCall `json:"tool_calls,omitzero"`
}

type chatUsage struct {
	Prompt            int                 `json:"prompt_tokens"`
	Completion        int                 `json:"completion_tokens"`
	Total             int                 `json:"total_tokens"`
	PromptDetails     openAIInputDetails  `json:"prompt_tokens_details"`
	CompletionDetails openAIOutputDetails `json:"completion_tokens_details"`
}

func (f chat) whole(a *answer) any { return f.reply(a) }

func (chat) reply(a *answer) chatReply {
	message := &chatOutput{Role: "assistant"}
	if a.Text != "" || len(a.Calls) == 0 {
		message.Content = &a.Text
	}
	for i, call := range a.Calls {
		out := chatCall{ID: call.ID, Type: "function"}
		out.Function.Name, out.Function.Arguments = call.Tool, &call.Arguments
		if i == 0 && isGemini(a.model) {
			out.Extra.Google.Signature = sign(call.Tool)
		}
		message.ToolCalls = append(message.ToolCalls, out)
	}
	reply := chatReply{
		ID: "chatcmpl-" + a.id, Object: "chat.completion", Created: a.created, Model: a.model,
		Choices: []chatChoice{{Message: message, FinishReason: new(a.stop("stop", "tool_calls", "length"))}},
	}
	if !a.NoUsage {
		reply.Usage = &chatUsage{
			Prompt: a.promptTokens(), Completion: a.usage.Output, Total: a.promptTokens() + a.usage.Output,
			PromptDetails: openAIInputDetails{Cached: a.usage.CacheRead}, CompletionDetails: openAIOutputDetails{a.thoughts},
		}
	}
	return reply
}

func (f chat) events(a *answer) []event {
	chunk := f.reply(a)
	whole, usage := chunk.Choices[0], chunk.Usage
	chunk.Object, chunk.Usage = "chat.completion.chunk", nil
	var events []event
	add := func(delta chatDelta, finish *string) {
		chunk.Choices = []chatChoice{{Delta: &delta, FinishReason: finish}}
		events = append(events, event{data: encode(chunk), token: delta.Role == "" && finish == nil})
	}
	add(chatDelta{Role: "assistant", Content: new("")}, nil)
	for _, piece := range deltas(a.Text) {
		add(chatDelta{Content: &piece}, nil)
	}
	for i, call := range whole.Message.ToolCalls {
		call.Index, call.Function.Arguments = &i, new("")
		add(chatDelta{ToolCalls: []chatCall{call}}, nil)
		for _, piece := range deltas(a.Calls[i].Arguments) {
			more := chatCall{Index: &i}
			more.Function.Arguments = &piece
			add(chatDelta{ToolCalls: []chatCall{more}}, nil)
		}
	}
	add(chatDelta{}, whole.FinishReason)
	if a.streamUsage && usage != nil {
		chunk.Choices, chunk.Usage = nil, usage
		events = append(events, event{data: encode(chunk)})
	}
	return append(events, event{data: []byte("[DONE]")})
}

func (f chat) errorEvents(*answer, int) []event {
	return []event{{data: encode(f.errorBody(f.overloaded()))}}
}
