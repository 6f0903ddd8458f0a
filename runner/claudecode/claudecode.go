// Package claudecode is the harness that runs Anthropic's Claude Code.
package claudecode

import (
	"fmt"
	"path"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/roster"
	"remit/runner/confined"
	"remit/sandbox"
)

const (
	settings     = ".claude"
	instructions = "/etc/remit/instructions"
)

// New returns the harness.
func New(opts confined.Options) *confined.Harness {
	return confined.New(confined.Program{
		Name: "claude", Format: roster.FormatAnthropic, Path: "/models/v1/messages", Settings: settings, Sessions: "projects",
		SessionHeader: "X-Claude-Code-Session-Id", CallKey: "claudecode/toolUseId",
		Command: command, Read: read, ToolName: func(name string) string { return "mcp__" + confined.Server + "__" + name },
	}, opts)
}

func command(s confined.Start) sandbox.Command {
	args := []string{
		"claude", "--print", "--model=" + s.Model.Name, "--append-system-prompt-file", instructions,
		"--permission-mode", "bypassPermissions", // the sandbox and the gateway are what limit it
		"--tools", "Bash,Read,Edit,Write,Glob,Grep", // none that the provider runs, or that starts another agent
		"--setting-sources=", "--disable-slash-commands", "--strict-mcp-config", // nothing from a repository or the home
		fmt.Sprintf(`--mcp-config={"mcpServers":{%q:{"type":"http","url":%q,"timeout":%d}}}`, confined.Server, confined.MCPURL, confined.Patience.Milliseconds()),
	}
	if s.Session != "" {
		args = append(args, "--resume", s.Session)
	}
	return sandbox.Command{Args: args, Env: environment(s), Files: map[string][]byte{instructions: []byte(s.Instructions)}}
}

func environment(s confined.Start) []string {
	env := []string{
		"ANTHROPIC_BASE_URL=" + confined.ModelsURL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CONFIG_DIR=" + path.Join(sandbox.Home, settings),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "ENABLE_TOOL_SEARCH=false",
		"CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP=1", "CLAUDE_CODE_NO_MODEL_FALLBACK=1",
		"CLAUDE_CODE_MAX_RETRIES=0", "API_FORCE_IDLE_TIMEOUT=0", "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT=0", // the runner tries again
		"MAX_MCP_OUTPUT_TOKENS=200000", // and has cut a result already
		fmt.Sprint("CLAUDE_CODE_MAX_OUTPUT_TOKENS=", s.Model.MaxOutput),
		fmt.Sprint("CLAUDE_CODE_MAX_CONTEXT_TOKENS=", s.Model.Context),  // for a model that it does not know
		fmt.Sprint("CLAUDE_CODE_AUTO_COMPACT_WINDOW=", s.Model.Context), // and for one that it does
	}
	for _, name := range []string{"API_TIMEOUT_MS", "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS", "MCP_TOOL_TIMEOUT"} {
		env = append(env, fmt.Sprint(name, "=", confined.Patience.Milliseconds()))
	}
	for _, family := range []string{"HAIKU", "SONNET", "OPUS", "FABLE"} { // an agent has one model
		env = append(env, "ANTHROPIC_DEFAULT_"+family+"_MODEL="+s.Model.Name)
	}
	return env
}

// A request is one to the Messages API.
type request struct {
	Stream   bool `json:"stream"`
	Messages []struct {
		Content blocks `json:"content"`
	} `json:"messages"`
}

type blocks []block

type block struct {
	Type    string        `json:"type"`
	Call    string        `json:"tool_use_id"`
	Content confined.Text `json:"content"`
	IsError bool          `json:"is_error"`
}

func (b *blocks) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '[' {
		return d.SkipValue() // text alone
	}
	return json.UnmarshalDecode(d, (*[]block)(b))
}

func read(body []byte) (confined.Request, error) {
	from, err := confined.Decode[request](body)
	r := confined.Request{Stream: from.Stream}
	for _, message := range from.Messages {
		for _, b := range message.Content {
			if b.Type == "tool_result" {
				r.Results = append(r.Results, confined.Result{Call: b.Call, Text: b.Content, IsError: b.IsError})
			}
		}
	}
	return r, err
}
