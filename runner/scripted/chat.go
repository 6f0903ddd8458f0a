package scripted

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// chat is OpenAI's Chat Completions API. For a model named gemini… it adds the
// thought signatures of Google's compatible endpoint.
type chat struct{ openAI }

const maxChatTools = 128

var reasoningModel = regexp.MustCompile(`^(o\d|gpt-[5-9])`)

func isGemini(name string) bool { return strings.HasPrefix(name, "gemini") }

type chatRequest struct {
	Model               string        `json:"model"`
	Messages            []chatMessage `json:"messages"`
	Tools               []chatTool    `json:"tools"`
	MaxTokens           *int          `json:"max_tokens"`
	MaxCompletionTokens *int          `json:"max_completion_tokens"`
	Stream              bool          `json:"stream"`
	StreamOptions       *struct {
		Usage       bool    `json:"include_usage"`
		Obfuscation ignored `json:"include_obfuscation"`
	} `json:"stream_options"`
	rest
}

const chatFields = `audio frequency_penalty function_call functions logit_bias logprobs modalities n prediction
	presence_penalty reasoning_effort response_format seed stop store verbosity web_search_options`

type chatTool struct {
	Type     string          `json:"type"`
	Function *openAIFunction `json:"function"`
	Custom   ignored         `json:"custom"`
}

type chatMessage struct {
	Role       string           `json:"role"`
	Content    textOr[chatPart] `json:"content"`
	ToolCalls  []chatCall       `json:"tool_calls"`
	ToolCallID string           `json:"tool_call_id"`
	rest                        // OpenAI lets a message have any
}

type chatPart struct {
	Type     string         `json:"type"`
	Text     string         `json:"text"`
	ImageURL jsontext.Value `json:"image_url"`
	rest
}

// A chatCall is a call in a request, in a reply, or a piece of one in a stream.
type chatCall struct {
	Index    *int   `json:"index,omitzero"`
	ID       string `json:"id,omitzero"`
	Type     string `json:"type,omitzero"`
	Function struct {
		Name      string  `json:"name,omitzero"`
		Arguments *string `json:"arguments"`
	} `json:"function"`
	Extra struct {
		Google struct {
			Signature string `json:"thought_signature"`
		} `json:"google"`
	} `json:"extra_content,omitzero"`
}

func (chat) read(_ *http.Request, body []byte, p *prompt) *refusal {
	var req chatRequest
	if no := cmp.Or(decodeOpenAI(body, &req, &req.Others, chatFields), req.check()); no != nil {
		return no
	}
	p.Model = req.Model
	p.settings = settings{stream: req.Stream, streamUsage: req.StreamOptions != nil && req.StreamOptions.Usage, callPrefix: "call"}
	if no := cmp.Or(capOutput("max_tokens", req.MaxTokens, 1, p), capOutput("max_completion_tokens", req.MaxCompletionTokens, 1, p)); no != nil {
		return no
	}
	for i, tool := range req.Tools {
		if no := tool.read(fmt.Sprintf("tools[%d]", i), p); no != nil {
			return no
		}
	}
	for i, m := range req.Messages {
		if no := m.read(fmt.Sprintf("messages[%d]", i), p); no != nil {
			return no
		}
	}
	return cmp.Or(unansweredToolCalls(p), req.checkSignatures())
}

func (req *chatRequest) check() *refusal {
	switch {
	case req.Model == "":
		return missingParameter("model")
	case req.Messages == nil:
		return missingParameter("messages")
	case len(req.Messages) == 0:
		return emptyArray("messages")
	case len(req.Tools) > maxChatTools:
		return invalid("Invalid 'tools': array too long. Expected an array with maximum length %d.", maxChatTools).
			about("tools", "array_above_max_length")
	case req.StreamOptions != nil && !req.Stream:
		return invalid("The 'stream_options' parameter is only allowed when 'stream' is enabled.").about("stream_options", "")
	case req.MaxTokens != nil && req.MaxCompletionTokens != nil:
		return invalid("Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported.").
			about("max_tokens", "invalid_parameter_combination")
	case req.MaxTokens != nil && reasoningModel.MatchString(req.Model):
		return invalid("Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.").
			about("max_tokens", "unsupported_parameter")
	}
	return nil
}

func (t *chatTool) read(path string, p *prompt) *refusal {
	switch {
	case t.Type == "custom":
		return nil
	case t.Type != "function":
		return invalidValue(path+".type", t.Type)
	case t.Function == nil:
		return missingParameter(path + ".function")
	}
	return t.Function.read(path+".function", p)
}

func unansweredToolCalls(p *prompt) *refusal {
	if len(p.open) == 0 {
		return nil
	}
	return invalid("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "+
		"The following tool_call_ids did not have response messages: %s", p.openIDs()).about("messages", "")
}

func (m *chatMessage) read(path string, p *prompt) *refusal {
	text, images, no := m.content(path)
	if no != nil {
		return no
	}
	if no := unansweredToolCalls(p); no != nil && m.Role != "tool" {
		return no
	}
	switch m.Role {
	case "system", "developer":
		p.addSystem(text)
	case "user":
		p.addText(user, text)
		for _, image := range images {
			p.addImage(image)
		}
	case "assistant":
		p.addText(model, text)
		return m.readCalls(path+".tool_calls", p)
	case "tool":
		if !p.addResult(m.ToolCallID, text, false) {
			return invalid("Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.").
				about(path+".role", "")
		}
	default:
		return invalidValue(path+".role", m.Role)
	}
	return nil
}

func (m *chatMessage) content(path string) (text string, images []string, no *refusal) {
	path += ".content"
	switch {
	case m.Content.missing() && m.ToolCalls == nil:
		return "", nil, invalid("Invalid value for 'content': expected a string, got null.").about(path, "")
	case m.Content.list != nil && len(m.Content.list) == 0:
		return "", nil, emptyArray(path)
	}
	for i, part := range m.Content.items(func(text string) chatPart { return chatPart{Type: "text", Text: text} }) {
		switch {
		case part.Type == "text", part.Type == "refusal" && m.Role == "assistant":
			text = joinLines(text, part.Text)
		case part.Type != "image_url" && part.Type != "file" && part.Type != "input_audio":
			return "", nil, invalidValue(fmt.Sprintf("%s[%d].type", path, i), part.Type)
		case m.Role != "user":
			return "", nil, invalid("Image URLs are only allowed for messages with role 'user', but this message has role '%s'.", m.Role).
				about(path, "invalid_value")
		case part.Type == "image_url" && part.ImageURL.Kind() != '{':
			return "", nil, missingParameter(fmt.Sprintf("%s[%d].image_url.url", path, i))
		default:
			images = append(images, string(part.ImageURL))
		}
	}
	return text, images, nil
}

func (m *chatMessage) readCalls(path string, p *prompt) *refusal {
	if m.ToolCalls != nil && len(m.ToolCalls) == 0 {
		return emptyArray(path)
	}
	for i, call := range m.ToolCalls {
		path := fmt.Sprintf("%s[%d]", path, i)
		switch {
		case call.Type != "function":
			return invalidValue(path+".type", call.Type)
		case call.Function.Arguments == nil:
			return missingParameter(path + ".function.arguments")
		}
		if no := cmp.Or(checkCallID(path+".id", call.ID, 40), checkOpenAIName(path+".function.name", call.Function.Name)); no != nil {
			return no
		}
		p.addCall(Call{ID: call.ID, Tool: call.Function.Name, Arguments: *call.Function.Arguments})
	}
	return nil
}

func (req *chatRequest) checkSignatures() *refusal {
	if !isGemini(req.Model) {
		return nil
	}
	var unsigned *refusal
	for i, m := range req.Messages {
		if m.Role == "user" {
			unsigned = nil
		}
		for j, call := range m.ToolCalls {
			signature := call.Extra.Google.Signature
			if no := checkGeminiSignature(signature, call.Function.Name); no != nil {
				return no
			}
			if j == 0 && signature == "" {
				unsigned = unsignedCall(call.Function.Name, i)
			}
		}
	}
	return unsigned
}
