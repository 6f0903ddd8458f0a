package main

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"remit/gateway/plain"
)

func callCommand() *cobra.Command {
	var id string
	cmd := local("call [TOOL] [JSON]", "Call a tool as the agent of REMIT_AGENT_TOKEN, or list the agent's tools", func(in invocation) error {
		if in.args[0] == "" {
			return listTools(in)
		}
		return callTool(in, in.args[0], jsontext.Value(cmp.Or(in.args[1], "{}")), id)
	})
	cmd.Long = cmd.Short + ".\n\nThe call is a real one. The exit status is 1 if it is held or refused, or if the tool reports an error."
	cmd.Example = `  remit call tracker__get_issue '{"repo": "acme/app"}'`
	cmd.Flags().StringVar(&id, "id", "", "within a task, a call that repeats this `ID` does not run again")
	return cmd
}

type offeredTool struct {
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"inputSchema,omitzero"`
}

func listTools(in invocation) error {
	var list struct {
		Tools []offeredTool `json:"tools"`
	}
	_, err := askAsAgent(in, "tools/list", nil, &list)
	for i, tool := range list.Tools {
		list.Tools[i].ID = tool.Name
	}
	return table(in.printer, list.Tools, err, "TOOL DESCRIPTION", func(t offeredTool) []string {
		return []string{t.Name, brief(plain.Collapse(t.Description))}
	})
}

func callTool(in invocation, name string, args jsontext.Value, id string) error {
	if !args.IsValid() || args.Kind() != '{' {
		return errors.New(`the arguments must be one JSON object, in quotes for the shell: '{"name": "value"}'`)
	}
	params := map[string]any{"name": name, "arguments": args}
	if id != "" {
		params["_meta"] = map[string]string{"remit/call": id}
	}
	var result struct {
		Content    []resultBlock  `json:"content"`
		Structured jsontext.Value `json:"structuredContent"`
		IsError    bool           `json:"isError"`
	}
	whole, err := askAsAgent(in, "tools/call", params, &result)
	if err != nil {
		return err
	}
	err = in.show(map[string]any{"id": name, "result": whole}, func() {
		for _, block := range result.Content {
			in.write(strings.TrimSuffix(plain.Text(block.String()), "\n") + "\n")
		}
		if len(result.Content) == 0 && result.Structured != nil {
			in.document("Result", result.Structured)
		}
	})
	return cmp.Or(err, passes(!result.IsError))
}

// A resultBlock is one part of a tool's result.
type resultBlock struct {
	Type     string       `json:"type"`
	Text     string       `json:"text"`
	URI      string       `json:"uri"`
	MimeType string       `json:"mimeType"`
	Data     string       `json:"data"`
	Resource *resultBlock `json:"resource"`
}

// String returns the block's text, or names what a terminal cannot show.
func (b resultBlock) String() string {
	switch {
	case b.Resource != nil:
		return b.Resource.String()
	case b.Type == "text", b.Text != "":
		return b.Text
	case b.Data != "":
		return fmt.Sprintf("[%s, %d bytes]", b.MimeType, base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(b.Data, "="))))
	}
	return "[" + cmp.Or(b.URI, b.Type) + "]"
}

// askAsAgent makes one MCP request, and returns its result both as it came and in result.
func askAsAgent(in invocation, method string, params map[string]any, result any) (jsontext.Value, error) {
	request, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	if err != nil {
		return nil, err
	}
	var replies bytes.Buffer
	if err := bridgeAsAgent(in, bytes.NewReader(request), &replies); err != nil {
		return nil, err
	}
	var answer struct {
		Result jsontext.Value `json:"result"`
		Error  *struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	lines := bytes.TrimSpace(replies.Bytes())
	last := lines[bytes.LastIndexByte(lines, '\n')+1:] // a server's log messages come first
	switch err := json.Unmarshal(last, &answer, readableJSON); {
	case err != nil:
		return nil, fmt.Errorf("reading the gateway's answer: %w", err)
	case answer.Error != nil:
		return nil, errors.New(answer.Error.Message)
	}
	if err := json.Unmarshal(answer.Result, result, readableJSON); err != nil {
		return nil, fmt.Errorf("the request was answered, but with a result that cannot be read: %w", err)
	}
	return answer.Result, nil
}
