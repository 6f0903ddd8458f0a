package scripted_test

import (
	"net/http"
	"strings"
	"testing"

	"remit/runner/scripted"
)

// refused checks that w gets the status and a labelled error that mentions
// want, and that the script is neither asked nor paid.
func refused(t *testing.T, w wire, status int, want string) {
	t.Helper()
	s := scripted.New(scripted.Options{Key: "key", Context: 2000, Script: func(scripted.Conversation) scripted.Reply {
		t.Error("the script was asked")
		return scripted.Reply{}
	}})
	got := w.post(s)
	message := last(t, got.Body.String(), "/error/message")
	if got.Code != status || !strings.Contains(message, want) || !strings.Contains(message, "scripted") {
		t.Errorf("got %d %s, want %d %s", got.Code, message, status, want)
	}
	if r := s.Requests()[0]; r.Status != status || r.Rejection != message || s.Total() != (scripted.Usage{}) {
		t.Errorf("recorded %+v", r)
	}
}

// refuses takes rows of what the error must say, followed by edits of w.
func refuses(t *testing.T, w wire, rows [][]string) {
	for _, row := range rows {
		t.Run(row[0], func(t *testing.T) { refused(t, w.edited(t, row[1:]...).filled(t), http.StatusBadRequest, row[0]) })
	}
}

// adding returns a row that adds a member to the request.
func adding(want, member string) []string { return []string{want, `{`, `{` + member + `,`} }

// emptied returns a row that leaves the list in member empty.
func emptied(want string, w wire, member string) []string {
	_, list, _ := strings.Cut(w.body, `"`+member+`":`)
	return []string{want, list, `[]}`}
}

var longText = strings.Repeat("word", 2000)

func TestHeadersAndPathsAreChecked(t *testing.T) {
	keyless := anthropic.withHeader("X-Api-Key", "")
	refused(t, keyless, 401, "x-api-key header is required")
	refused(t, keyless.withHeader("Authorization", "Bearer other"), 401, "invalid x-api-key")
	refused(t, anthropic.withHeader("X-Api-Key", "other"), 401, "invalid x-api-key")
	refused(t, anthropic.withHeader("Anthropic-Version", ""), 400, "anthropic-version: header is required")
	refused(t, anthropic.withHeader("Anthropic-Version", "1"), 400, "not a valid version")
	for _, w := range []wire{chat, responses} {
		refused(t, w.withHeader("Authorization", ""), 401, "didn't provide an API key")
		refused(t, w.withHeader("Authorization", "key"), 401, "Incorrect API key")
	}
	refused(t, google.withHeader("X-Goog-Api-Key", ""), 403, "unregistered callers")
	refused(t, google.withHeader("X-Goog-Api-Key", "other"), 400, "API key not valid")

	w := google
	w.path = "/v1beta/models/m:predict"
	refused(t, w, 404, "not supported")
	w.path = "/v1beta/models/m:streamGenerateContent"
	refused(t, w, 400, "alt=sse")
	w.path = "/v1/v1/messages"
	refused(t, w, 404, "Invalid URL")
	refused(t, anthropic.asking(strings.Repeat("x", 32<<20)), 413, "maximum allowed number of bytes")
}

func TestAnthropicRefuses(t *testing.T) {
	const (
		text   = `{"type":"text","text":"Go on."}`
		marked = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}},`
	)
	refuses(t, anthropic, [][]string{
		{"not valid JSON", `{`, `{{`},
		{"max_tokens: Input has the wrong type", `100`, `"100"`},
		{"model: Field required", `"model":"m",`, ``},
		{"max_tokens: Field required", `"max_tokens":100,`, ``},
		{"greater than or equal to 0", `100`, `-1`},
		adding("n: Extra inputs", `"n":1`),
		adding("mcp_servers: Extra inputs", `"mcp_servers":[]`),
		adding("greater than or equal to 1024", `"thinking":{"type":"enabled","budget_tokens":10}`),
		adding("greater than `thinking.budget_tokens`", `"thinking":{"type":"enabled","budget_tokens":1024}`),
		emptied("at least one message", anthropic, "messages"),
		{"prompt is too long", `Find it.`, longText},

		{"name: String should match", `lookup`, `look.up`},
		{"Tool names must be unique", `"tools":[`, `"tools":[{"name":"lookup","input_schema":{"type":"object"}},`},
		{"custom.parameters: Extra inputs", `input_schema`, `parameters`},
		{"input_schema: Field required", `,"input_schema":` + lookupSchema, ``},
		{"at the top level", `"type":"object"`, `"type":"object","anyOf":[{}]`},
		{"type should be 'object'", `"type":"object",`, ``},
		{"'text' is not a type", `"string"`, `"text"`},
		{"required: JSON schema is invalid", `"type":"object"`, `"type":"object","required":true`},

		{`Unexpected role "system"`, `"user"`, `"system"`},
		{"messages.0.name: Extra inputs", `"user"`, `"user","name":"x"`},
		{"messages.0.output_config: Extra inputs", `"user"`, `"user","output_config":{}`},
		{"non-empty content", `Find it.`, ``},
		{"text content blocks must be non-empty", `Looking.`, ``},
		{"non-whitespace", `"Found."`, `[{"type":"text","text":" "}]`},
		{"Input tag 'input_text'", text, `{"type":"input_text"}`},
		{"text.index: Extra inputs", text, `{"type":"text","text":"x","index":0}`},
		{"source: Field required", text, `{"type":"image"}`},
		{"prefill", text + `]}`, text + `]},{"role":"assistant","content":"So"}`},

		{"tool_use.id: String should match", `CALL`, `a:b`},
		{"tool_use.name: Field required", `"name":"lookup","input"`, `"input"`},
		{"valid dictionary", `{"id":"A"}`, `"{}"`},
		{"ids must be unique", anthropicCall, anthropicCall + "," + anthropicCall},
		{"without `tool_result` blocks", anthropicResult, ``},
		{"without `tool_result` blocks", anthropicResult, text + "," + anthropicResult},
		{"without `tool_result` blocks", anthropicCall, anthropicCall + `,{"type":"tool_use","id":"b","name":"n","input":{}}`, "," + text, ``},
		{"unexpected `tool_use_id`", "," + anthropicCall, ``},
		{"unexpected `tool_use_id`", anthropicResult, anthropicResult + anthropicResult},
		{"cannot be empty if `is_error`", `"content":"Found."`, `"is_error":true`},

		{"Expected `thinking`", anthropicThinking, ``},
		{"thinking.thinking: Field required", `"thinking":"Scripted thought",`, ``},
		{"Invalid `signature`", `SIGNATURE`, ``},
		{"Invalid `signature`", `Scripted thought`, `Another thought`},
		{"thinking.cache_control: Extra inputs", `"SIGNATURE"`, `"SIGNATURE","cache_control":{"type":"ephemeral"}`},

		{"Found 5", text, strings.Repeat(marked, 5) + text},
		{"Found 5", text, strings.Repeat(marked, 4) + text, `{`, `{"cache_control":{"type":"ephemeral"},`},
		adding("should be 'ephemeral'", `"cache_control":{}`),
		adding("should be '5m' or '1h'", `"cache_control":{"type":"ephemeral","ttl":"2h"}`),
		{"must not come after", text, marked + text, `{`, `{"cache_control":{"type":"ephemeral","ttl":"1h"},`},
	})
}

func TestBothOpenAIFormatsRefuse(t *testing.T) {
	for _, w := range []wire{chat, responses} {
		refuses(t, w, [][]string{
			{"could not parse", `{`, `{{`},
			{"Invalid type", `100`, `"100"`},
			{"below minimum", `100`, `0`},
			adding("Unknown parameter: 'system'", `"system":"x"`),
			adding("Unknown parameter: 'stream_options.x'", `"stream_options":{"x":true}`),
			{"context", `Find it.`, longText},
			{"does not match pattern", `lookup`, `look.up`},
			{"does not match pattern", `lookup`, strings.Repeat("x", 65)},
			{"at the top level", `"type":"object"`, `"type":"object","oneOf":[{}]`},
			{"array schema missing items", `"string"`, `"array"`},
			{"'additionalProperties' is required", `"parameters"`, `"strict":true,"parameters"`},
			{"Missing 'id'", `"parameters":{`, `"strict":true,"parameters":{"additionalProperties":false,`},
			{"role': 'human'", `"user"`, `"human"`},
			{"type': 'image'", `"Find it."`, `[{"type":"image"}]`},
			{"arguments'", `,"arguments":"{\"id\":\"A\"}"`, ``},
			{"string too long", `CALL`, strings.Repeat("x", 65)},
			{"Missing required parameter", `CALL`, ``},
		})
	}
}

func TestChatRefuses(t *testing.T) {
	const tool = `{"type":"function","function":{"name":"lookup"}},`
	refuses(t, chat, [][]string{
		{"parameter: 'model'", `gemini-3`, ``},
		emptied("'messages': empty array", chat, "messages"),
		{"parameter: 'messages'", chat.body, `{"model":"m"}`},
		adding("only allowed when 'stream'", `"stream_options":{"include_usage":true}`),
		adding("at the same time", `"max_tokens":5`),
		{"Use 'max_completion_tokens'", `gemini-3`, `gpt-5`, `max_completion_tokens`, `max_tokens`},
		{"array too long", `"tools":[`, `"tools":[` + strings.Repeat(tool, 128)},
		{"duplicate function name", `"tools":[`, `"tools":[` + tool},
		{"'tools[0].function'", `"tools":[`, `"tools":[{"type":"function"},`},
		{"'tools[0].type'", `"tools":[`, `"tools":[{"type":"web_search"},`},
		{"got null", `"Find it."`, `null`},
		{"content': empty array", `"Find it."`, `[]`},
		{"image_url.url", `"Find it."`, `[{"type":"image_url","image_url":"data:"}]`},
		{"only allowed for messages with role 'user'", `"Found."`, `[{"type":"image_url","image_url":{"url":"data:"}}]`},
		{"tool_calls': empty array", chatCall, ``},
		{"tool_calls[0].type", `"CALL","type":"function"`, `"CALL"`},
		{"did not have response messages", chatResult + chatLast, ``},
		{"did not have response messages", chatResult + chatLast, chatLast + chatResult},
		{"must be a response to a preceding message", chatLast, chatResult},
		{"missing a thought_signature", chatSignature, ``, chatLast, ``},
		{"Corrupted thought signature", `SIGNATURE`, `AAAASIGNATURE`},
	})
}

func TestResponsesRefuses(t *testing.T) {
	const interruption = `{"role":"user","content":"Wait."},`
	refuses(t, responses, [][]string{
		{"parameter: 'model'", `"m"`, `""`},
		emptied("parameter: 'input'", responses, "input"),
		{">= 16", `100`, `15`},
		adding("Previous response", `"previous_response_id":"resp_1"`),
		adding("stream_options.include_usage", `"stream_options":{"include_usage":true}`),
		{"duplicate function name", `"tools":[`, `"tools":[{"type":"function","name":"lookup"},`},
		{"'tools[0].name'", `"tools":[`, `"tools":[{"type":"function","function":{"name":"n"}},`},
		{"'tools[0].type'", `"type":"function",`, ``},
		{"'tools[0].tools': empty array", `"tools":[`, `"tools":[{"type":"namespace","name":"n","tools":[]},`},
		{"'tools[0].tools[0].type'", `"tools":[`, `"tools":[{"type":"namespace","name":"n","tools":[{"type":"web_search"}]},`},
		{"'input[0].tools[0].name'", `"input":[`, `"input":[{"type":"additional_tools","role":"developer","tools":[{"type":"custom","name":"a b"}]},`},
		{"'input[0].role'", `"input":[`, `"input":[{"type":"additional_tools","role":"user","tools":[]},`},
		{".input'", `"type":"function_call",`, `"type":"custom_tool_call",`},
		{"'tools[0].input_schema'", `"parameters"`, `"input_schema"`},
		{"'input[0].tool_calls'", `"user"`, `"user","tool_calls":[]`},
		{"content[0].cache_control'", `"output_text"`, `"output_text","cache_control":{}`},
		{"type': 'input_text'", `output_text`, `input_text`},
		{"type': 'tool_result'", `function_call_output`, `tool_result`},
		{"output'", `,"output":"Found."`, ``},
		{"begins with 'fc'", `fc_ANSWER_0`, `call_1`},
		{"No tool output found", responsesResult, ``},
		{"No tool output found", responsesResult, interruption + responsesResult},
		{"No tool call found", responsesCall, ``},
		{"summary'", `"summary":[],`, ``},
		{"without its required 'reasoning' item", responsesReasoning, ``},
		{"without its required following item", responsesReasoning, responsesReasoning + interruption},
		{"could not be verified", `SIGNATURE`, `AAAASIGNATURE`},
		{"could not be verified", `rs_ANSWER`, `rs_other`},
	})
	refused(t, responses.edited(t, `SIGNATURE`, ``).filled(t), 404, "not persisted when `store` is set to false")
	refused(t, responses.edited(t, responsesReasoning, `{"type":"item_reference","id":"rs_1"},`).filled(t), 404, "'rs_1' not found")
}

func TestGoogleRefuses(t *testing.T) {
	const text = `{"text":"Find it."}`
	refuses(t, google, [][]string{
		{"Invalid JSON payload", `{`, `{{`},
		adding(`Unknown name "stream"`, `"stream":true`),
		{`Unknown name "maxTokens"`, `maxOutputTokens`, `maxTokens`},
		{"must be positive", `100`, `0`},
		{"only one of thinking budget", `100`, `100,"thinkingConfig":{"thinkingBudget":1,"thinkingLevel":"low"}`},
		{"input token count", `Find it.`, longText},
		{"only text", `{"text":"Be brief."}`, `{}`},

		{`Unknown name "functions"`, `functionDeclarations`, `functions`},
		{"Invalid function name", `lookup`, `1up`},
		{"Duplicate function declaration", `"functionDeclarations":[`, `"functionDeclarations":[{"name":"lookup"},`},
		{"mutually exclusive", `"parameters"`, `"parametersJsonSchema":{},"parameters"`},
		{"type OBJECT", `"parameters":{"type":"object"`, `"parametersJsonSchema":{"type":"string"`},
		{`Unknown name "additionalProperties"`, `"object"`, `"object","additionalProperties":false`},
		{`Unknown name "$defs"`, `"object"`, `"object","$defs":{}`},
		{`properties.id: Unknown name "const"`, `"string"`, `"string","const":"A"`},
		{"cannot start list", `"string"`, `["string","null"]`},
		{"Invalid value at 'type'", `"string"`, `"text"`},
		{"items: missing field", `"string"`, `"array"`},
		{"Invalid value at 'enum'", `"string"`, `"integer","enum":[1]`},
		{"property is not defined", `"object"`, `"object","required":["other"]`},

		emptied("contents is not specified", google, "contents"),
		{"valid role", `"model"`, `"assistant"`},
		{"parts must not be empty", text, ``},
		{"one initialized field", text, `{}`},
		{"must have a text parameter", `Find it.`, ``},
		{`parts.0.type"`, text, `{"type":"text","text":"x"}`},

		{"function call turn comes immediately after", `{"role":"user","parts":[` + text + `]},`, ``},
		{"an object as args", `{"id":"A"}`, `"{}"`},
		{"number of function response parts", googleResult, ``},
		{"number of function response parts", googleResult, googleResult + googleResult},
		{"number of function response parts", googleCall, googleCall + "," + googleCall},
		{"function response turn comes immediately after", "," + googleCall, ``},
		{"Name cannot be empty", `"name":"lookup","response"`, `"response"`},
		{"response: required field", `,"response":{"output":"Found."}`, ``},
		{"Invalid value at", `{"output":"Found."}`, `"Found."`},
		{"has this name and id", `"name":"lookup","response"`, `"id":"other","name":"lookup","response"`},
		{"missing a thought_signature", googleSignature, ``},
		{"Corrupted thought signature", `SIGNATURE`, `AAAASIGNATURE`},
	})
}

func TestWhatTheProvidersTakeIsTaken(t *testing.T) {
	stable := google
	stable.path = "/v1/models/m:generateContent"
	for name, w := range map[string]wire{
		"Google's v1":                   stable,
		"Anthropic's key as a bearer":   anthropic.withHeader("X-Api-Key", "").withHeader("Authorization", "Bearer key"),
		"no thinking when it is off":    anthropic.edited(t, anthropicThinking, ``, `{`, `{"thinking":{"type":"disabled"},`),
		"calls that had no thinking":    anthropic.edited(t, anthropicThinking, ``, "CALL", "a", "CALL", "a"),
		"beta fields with the header":   anthropic.withHeader("Anthropic-Beta", "x").edited(t, `{`, `{"context_management":{},`),
		"a system message's effort":     anthropic.withHeader("Anthropic-Beta", "x").edited(t, `{"role":"assistant"`, `{"role":"system","content":[],"output_config":{"effort":"low"}},{"role":"assistant"`),
		"a name in two namespaces":      responses.edited(t, `"tools":[`, `"client_metadata":{},"tools":[{"type":"namespace","name":"n","tools":[{"type":"custom","name":"lookup"}]},`),
		"anyOf below the top":           anthropic.edited(t, `{"type":"string"}`, `{"anyOf":[{"type":["string","null"]},true]}`),
		"OpenAI's own models unsigned":  chat.edited(t, chatSignature, ``, chatLast, ``, "gemini-3", "gpt-5"),
		"an earlier turn unsigned":      chat.edited(t, chatSignature, ``),
		"stored reasoning by its id":    responses.edited(t, `"store":false,`, ``, `SIGNATURE`, ``),
		"no reasoning and no ids":       responses.edited(t, responsesReasoning, ``, `"id":"fc_ANSWER_0",`, ``),
		"JSON Schema where it belongs":  google.edited(t, `"parameters":{`, `"parametersJsonSchema":{"additionalProperties":false,`),
		"a content for each chunk":      google.edited(t, googleCall, googleCall+`]},{"role":"model","parts":[{"functionCall":{"name":"lookup"}}`, googleResult, googleResult+googleResult),
		"Anthropic's later version":     anthropic.withHeader("Anthropic-Version", "2026-10-21"),
		"snake case":                    google.edited(t, `systemInstruction`, `system_instruction`, `100`, `100,"top_k":1`),
		"the placeholder signature":     google.edited(t, `SIGNATURE`, `skip_thought_signature_validator`),
		"a stream's empty closing part": google.edited(t, googleCall, googleCall+`,{"text":""}`),
	} {
		if got := w.filled(t).post(scripted.New(scripted.Options{Key: "key"})); got.Code != http.StatusOK {
			t.Errorf("%s: %s", name, got.Body)
		}
	}
}
