package format

import "remit/gateway/roster"

var openAIResponses = &Format{
	Name: roster.FormatOpenAIResponses, origin: openAIOrigin, version: "/v1", resource: "/responses", imageTokens: imageTokens,
	read: (*reader).responses, event: (*Meter).responsesEvent, whole: (*Meter).openAIWhole, problem: openAIProblem,
}

var responsesFields = fields{
	plain:     "input instructions max_output_tokens max_tool_calls reasoning text include truncation background client_metadata" + openAIFields,
	unbounded: "previous_response_id conversation prompt context_management",
}

// plainItems are the kinds of input item that hold nothing but text.
const plainItems = `function_call custom_tool_call reasoning compaction configuration_update tool_search_call
	local_shell_call local_shell_call_output shell_call shell_call_output apply_patch_call apply_patch_call_output`

func (r *reader) responses() {
	r.openAI(responsesFields)
	r.capAt("max_output_tokens")
	r.set(fixed("false"), "store") // it is on unless turned off
	r.usual(r.get(r.root, "reasoning"), "mode", "standard")
	if r.flag(r.root, "background") {
		note(&r.Unbounded, "background")
	}
	for _, name := range []string{"instructions", "input"} {
		for item := range r.list(r.root, name) {
			r.item(item)
		}
	}
}

func (r *reader) item(item *node) {
	switch kind := r.text(item, "type"); {
	case kind == "message", kind == "" && r.get(item, "role") != nil:
		r.parts(item, "content")
	case kind == "function_call_output", kind == "custom_tool_call_output":
		r.parts(item, "output")
	case kind == "additional_tools", kind == "tool_search_output":
		r.openAITools(item)
	case kind == "item_reference", kind == "":
		note(&r.Unbounded, "item_reference")
	case !r.among(plainItems, kind):
		note(&r.Unknown, "type="+kind)
	}
}

func (m *Meter) responsesEvent(data []byte) Step {
	var event struct {
		Type     string `json:"type"`
		Response struct {
			Usage *openAIUsage `json:"usage"`
		} `json:"response"`
	}
	if !decode(data, &event) {
		return Pass
	}
	switch event.Type {
	case "response.completed", "response.incomplete", "response.failed", "error":
		m.final = m.openAICount(event.Response.Usage)
		return Last
	}
	return Pass
}
