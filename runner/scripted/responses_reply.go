package scripted

import (
	"fmt"
	"slices"
	"strings"
)

type responsesReply struct {
	ID         string            `json:"id"`
	Object     string            `json:"object"`
	Created    int64             `json:"created_at"`
	Model      string            `json:"model"`
	Status     string            `json:"status"`
	Error      *responsesError   `json:"error"`
	Incomplete *responsesReason  `json:"incomplete_details"`
	Output     []responsesOutput `json:"output"`
	Usage      *responsesUsage   `json:"usage"`
}

type responsesError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type responsesReason struct {
	Reason string `json:"reason"`
}

type responsesOutput struct {
	ID        string          `json:"id"`
	Type      string          `json:"type"`
	Status    string          `json:"status,omitzero"`
	Role      string          `json:"role,omitzero"`
	Content   []responsesText `json:"content,omitzero"`
	Summary   []responsesText `json:"summary,omitzero"`
	Encrypted string          `json:"encrypted_content,omitzero"`
	CallID    string          `json:"call_id,omitzero"`
	Name      string          `json:"name,omitzero"`
	Namespace string          `json:"namespace,omitzero"`
	Arguments *string         `json:"arguments,omitzero"`
	Input     *string         `json:"input,omitzero"`
}

type responsesText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations"`
}

type responsesUsage struct {
	Input         int                 `json:"input_tokens"`
	InputDetails  openAIInputDetails  `json:"input_tokens_details"`
	Output        int                 `json:"output_tokens"`
	OutputDetails openAIOutputDetails `json:"output_tokens_details"`
	Total         int                 `json:"total_tokens"`
}

type responsesEvent struct {
	Type         string           `json:"type"`
	Sequence     int              `json:"sequence_number"`
	Response     *responsesReply  `json:"response,omitzero"`
	OutputIndex  *int             `json:"output_index,omitzero"`
	Item         *responsesOutput `json:"item,omitzero"`
	ItemID       string           `json:"item_id,omitzero"`
	ContentIndex *int             `json:"content_index,omitzero"`
	Part         *responsesText   `json:"part,omitzero"`
	Delta        string           `json:"delta,omitzero"`
	Text         *string          `json:"text,omitzero"`
	Arguments    *string          `json:"arguments,omitzero"`
	Input        *string          `json:"input,omitzero"`
	Code         string           `json:"code,omitzero"`
	Message      string           `json:"message,omitzero"`
}

func (f responses) whole(a *answer) any { return f.reply(a) }

// begun returns the response before it has any output.
func (responses) begun(a *answer) *responsesReply {
	return &responsesReply{ID: "resp_" + a.id, Object: "response", Created: a.created, Model: a.model, Status: "in_progress"}
}

func (f responses) reply(a *answer) *responsesReply {
	reply := f.begun(a)
	reply.Status = a.stop("completed", "completed", "incomplete")
	messageID := "msg_" + a.id
	if a.thoughts > 0 {
		reply.Output = []responsesOutput{{ID: "rs_" + a.id, Type: "reasoning", Summary: []responsesText{}, Encrypted: sign(a.id)}}
		messageID += "_0" // see answerOf
	}
	if a.Text != "" || len(a.Calls) == 0 && !a.cut {
		reply.Output = append(reply.Output, responsesOutput{
			ID: messageID, Type: "message", Status: "completed", Role: "assistant",
			Content: []responsesText{{Type: "output_text", Text: a.Text}},
		})
	}
	for i, call := range a.Calls {
		reply.Output = append(reply.Output, callItem(a, i, call))
	}
	if a.cut {
		reply.Incomplete = &responsesReason{"max_output_tokens"}
		if last := len(reply.Output) - 1; last > 0 {
			reply.Output[last].Status = "incomplete"
		}
	}
	if !a.NoUsage {
		reply.Usage = &responsesUsage{
			Input: a.promptTokens(), Output: a.usage.Output, Total: a.promptTokens() + a.usage.Output,
			InputDetails: openAIInputDetails{Cached: a.usage.CacheRead}, OutputDetails: openAIOutputDetails{a.thoughts},
		}
	}
	return reply
}

func callItem(a *answer, i int, call Call) responsesOutput {
	item := responsesOutput{Status: "completed", CallID: call.ID, Name: call.Tool}
	if namespace, name, found := strings.Cut(call.Tool, "."); found {
		item.Namespace, item.Name = namespace, name
	}
	if slices.Contains(a.custom, call.Tool) {
		item.ID, item.Type, item.Input = fmt.Sprintf("ctc_%s_%d", a.id, i), "custom_tool_call", &call.Arguments
	} else {
		item.ID, item.Type, item.Arguments = fmt.Sprintf("fc_%s_%d", a.id, i), "function_call", &call.Arguments
	}
	return item
}

func (f responses) events(a *answer) []event {
	reply := f.reply(a)
	list := []responsesEvent{{Type: "response.created", Response: f.begun(a)}, {Type: "response.in_progress", Response: f.begun(a)}}
	for i, item := range reply.Output {
		for _, e := range item.events() {
			e.OutputIndex = &i
			list = append(list, e)
		}
	}
	return numbered(0, append(list, responsesEvent{Type: "response." + reply.Status, Response: reply}))
}

func (item responsesOutput) events() []responsesEvent {
	begun := item
	list := []responsesEvent{{Type: "response.output_item.added", Item: &begun}}
	add := func(name string, e responsesEvent) {
		e.Type, e.ItemID = "response."+name, item.ID
		list = append(list, e)
	}
	switch item.Type {
	case "reasoning":
		begun.Encrypted = "" // only the finished item's may be sent back
	case "message":
		begun.Status, begun.Content = "in_progress", []responsesText{}
		part, first := item.Content[0], new(0)
		add("content_part.added", responsesEvent{ContentIndex: first, Part: &responsesText{Type: part.Type}})
		for _, piece := range deltas(part.Text) {
			add("output_text.delta", responsesEvent{ContentIndex: first, Delta: piece})
		}
		add("output_text.done", responsesEvent{ContentIndex: first, Text: &part.Text})
		add("content_part.done", responsesEvent{ContentIndex: first, Part: &part})
	case "custom_tool_call":
		begun.Status, begun.Input = "in_progress", new("")
		for _, piece := range deltas(*item.Input) {
			add("custom_tool_call_input.delta", responsesEvent{Delta: piece})
		}
		add("custom_tool_call_input.done", responsesEvent{Input: item.Input})
	default:
		begun.Status, begun.Arguments = "in_progress", new("")
		for _, piece := range deltas(*item.Arguments) {
			add("function_call_arguments.delta", responsesEvent{Delta: piece})
		}
		add("function_call_arguments.done", responsesEvent{Arguments: item.Arguments})
	}
	return append(list, responsesEvent{Type: "response.output_item.done", Item: &item})
}

func numbered(first int, list []responsesEvent) []event {
	events := make([]event, len(list))
	for i, e := range list {
		e.Sequence = first + i
		events[i] = event{name: e.Type, data: encode(e), token: e.Delta != ""}
	}
	return events
}

func (f responses) errorEvents(a *answer, sent int) []event {
	no, failed := f.overloaded(), f.begun(a)
	failed.Status, failed.Error = "failed", &responsesError{no.code, no.message}
	return numbered(sent, []responsesEvent{{Type: "error", Code: no.code, Message: no.message}, {Type: "response.failed", Response: failed}})
}
