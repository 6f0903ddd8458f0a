// Package codex is the harness that runs OpenAI's Codex.
package codex

import (
	"fmt"
	"strings"

	"remit/gateway/roster"
	"remit/runner/confined"
	"remit/sandbox"
)

// New returns the harness.
func New(opts confined.Options) *confined.Harness {
	return confined.New(confined.Program{
		Name: "codex", Format: roster.FormatOpenAIResponses, Path: "/models/v1/responses", Settings: ".codex", Sessions: "sessions",
		SessionHeader: "Thread-Id", CallKey: "callId",
		Command: command, Read: read, ToolName: func(name string) string { return strings.ReplaceAll(name, "-", "_") },
	}, opts)
}

// config is the system's, which the agent cannot write. With the user's ignored,
// no project is trusted, so a repository's is not read either.
const config = `model = %[1]s
model_context_window = %[2]d
developer_instructions = %[3]s
model_provider = "remit"
web_search = "disabled"
check_for_update_on_startup = false
project_doc_max_bytes = 0

[model_providers.remit]
name = "Remit"
base_url = "` + confined.ModelsURL + `/v1"
wire_api = "responses"
stream_idle_timeout_ms = %[4]d000
# The runner tries again.
stream_max_retries = 0
request_max_retries = 0

[mcp_servers.` + confined.Server + `]
url = "` + confined.MCPURL + `"
required = true
tool_timeout_sec = %[4]d
# Each call is then one of the model's, and not a line of a script.
omit_tools_from = ["code_mode", "deferred"]

[analytics]
enabled = false
[feedback]
enabled = false
[agents]
enabled = false
[tools.experimental_request_user_input]
enabled = false
[skills]
include_instructions = false
bundled.enabled = false

[features]
apps = false
fast_mode = false # a tier that the price table does not cover
goals = false
hooks = false
image_generation = false
plugins = false
shell_snapshot = false
unbounded_connection_retries = false
`

func command(s confined.Start) sandbox.Command {
	args := []string{
		"codex", "exec", "--skip-git-repo-check", "--strict-config", "--ignore-user-config", "--ignore-rules",
		"--dangerously-bypass-approvals-and-sandbox", // its own; ours and the gateway are what limit it
	}
	if s.Session != "" {
		args = append(args, "resume", s.Session)
	}
	return sandbox.Command{Args: append(args, "-"), Files: map[string][]byte{
		"/etc/codex/config.toml": fmt.Appendf(nil, config, quote(s.Model.Name), s.Model.Context, quote(s.Instructions), int(confined.Patience.Seconds())),
	}}
}

// quote returns a text as a TOML string.
func quote(text string) string {
	var b strings.Builder
	for _, c := range text {
		if c < ' ' || c == 0x7f || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\u%04x`, c)
		} else {
			b.WriteRune(c)
		}
	}
	return `"` + b.String() + `"`
}

// A request is one to the Responses API.
type request struct {
	Stream bool `json:"stream"`
	Input  []struct {
		Type   string        `json:"type"`
		Call   string        `json:"call_id"`
		Output confined.Text `json:"output"`
	} `json:"input"`
}

func read(body []byte) (confined.Request, error) {
	from, err := confined.Decode[request](body)
	r := confined.Request{Stream: from.Stream}
	for _, item := range from.Input {
		if item.Type == "function_call_output" || item.Type == "custom_tool_call_output" {
			r.Results = append(r.Results, confined.Result{Call: item.Call, Text: item.Output})
		}
	}
	return r, err
}
