package scripted

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API. It stores no response, so a request has
// to bring the whole conversation.
type responses struct{ openAI }

type responsesRequest struct {
	Model        string                `json:"model"`
	Instructions string                `json:"instructions"`
	Input        textOr[responsesItem] `json:"input"`
	Tools        []responsesTool       `json:"tools"`
	MaxOutput    *int                  `json:"max_output_tokens"`
	Stream       bool                  `json:"stream"`
	Store        *bool                 `json:"store"`
	Previous     string                `json:"previous_response_id"`
	Options      struct {
		Obfuscation ignored `json:"include_obfuscation"`
	} `json:"stream_options"`
	rest
}

const responsesFields = `access_programs background background_options client_metadata context_management conversation image include
	max_tool_calls prompt reasoning text truncation`

type responsesTool struct {
	Type  string          `json:"type"`
	Tools []responsesTool `json:"tools"` // of a namespace
	openAIFunction
	rest
}

type responsesItem struct {
	Type      string                `json:"type"`
	ID        string                `json:"id"`
	Role      string                `json:"role"`
	Content   textOr[responsesPart] `json:"content"`
	CallID    string                `json:"call_id"`
	Name      string                `json:"name"`
	Namespace string                `json:"namespace"`
	Arguments *string               `json:"arguments"`
	Input     *string               `json:"input"` // of a custom tool's call
	Tools     []responsesTool       `json:"tools"`
	Output    textOr[responsesPart] `json:"output"`
	Summary   []ignored             `json:"summary"`
	Encrypted string                `json:"encrypted_content"`
	rest
}

type responsesPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL string `json:"image_url"`
	rest
}

func (responses) tooLong(int, int) *refusal {
	return invalid("Your input exceeds the context window of this model. Please adjust your input and try again.").
		about("input", "context_length_exceeded")
}

func (responses) read(_ *http.Request, body []byte, p *prompt) *refusal {
	var req responsesRequest
	if no := decodeOpenAI(body, &req, &req.Others, responsesFields); no != nil {
		return no
	}
	items := req.Input.items(func(text string) responsesItem {
		return responsesItem{Role: "user", Content: textOr[responsesPart]{text: &text}}
	})
	switch {
	case req.Model == "":
		return missingParameter("model")
	case req.Previous != "":
		return invalid("Previous response with id '%s' not found.", req.Previous).about("previous_response_id", "previous_response_not_found")
	case len(items) == 0:
		return missingParameter("input")
	}
	p.Model, p.settings = req.Model, settings{stream: req.Stream, callPrefix: "call"}
	if no := capOutput("max_output_tokens", req.MaxOutput, 16, p); no != nil {
		return no
	}
	if no := readResponsesTools("tools", "", req.Tools, p); no != nil {
		return no
	}
	p.addSystem(req.Instructions)
	for i, item := range items {
		if no := item.read(fmt.Sprintf("input[%d]", i), p); no != nil {
			return no
		}
	}
	return cmp.Or(missingOutput(p), checkReasoning(items, req.Store == nil || *req.Store))
}

func readResponsesTools(path, namespace string, tools []responsesTool, p *prompt) *refusal {
	for i, tool := range tools {
		if no := tool.read(fmt.Sprintf("%s[%d]", path, i), namespace, p); no != nil {
			return no
		}
	}
	return nil
}

func (t *responsesTool) read(path, namespace string, p *prompt) *refusal {
	var known string
	switch {
	case t.Type == "":
		return missingParameter(path + ".type")
	case t.Type == "function":
		known = "allowed_callers async defer_loading output_schema"
	case t.Type == "custom":
		known = "allowed_callers async defer_loading format"
		p.custom = append(p.custom, qualified(namespace, t.Name))
	case namespace != "":
		return invalidValue(path+".type", t.Type)
	case t.Type == "namespace" && len(t.Tools) == 0:
		return emptyArray(path + ".tools")
	case t.Type == "namespace":
		return cmp.Or(checkOpenAIName(path+".name", t.Name), readResponsesTools(path+".tools", t.Name, t.Tools, p))
	default:
		return nil // the provider's own tools are taken as they come
	}
	if no := t.readIn(path, namespace, p); no != nil {
		return no
	}
	if name, found := t.Others.unknown(known); found {
		return unknownParameter(path + "." + name)
	}
	return nil
}

// qualified returns the name by which a script knows a tool.
func qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "." + name
}

func missingOutput(p *prompt) *refusal {
	if len(p.open) == 0 {
		return nil
	}
	return invalid("No tool output found for function call %s.", p.open[0].ID).about("input", "")
}

func (item *responsesItem) read(path string, p *prompt) *refusal {
	if name, found := item.Others.unknown("async caller phase status"); found {
		return unknownParameter(path + "." + name)
	}
	switch item.Type {
	case "", "message":
		return item.readMessage(path, p)
	case "additional_tools":
		if item.Role != "developer" {
			return invalidValue(path+".role", item.Role)
		}
		return readResponsesTools(path+".tools", "", item.Tools, p)
	case "function_call":
		return item.readCall(path, "fc", "arguments", item.Arguments, p)
	case "custom_tool_call":
		return item.readCall(path, "ctc", "input", item.Input, p)
	case "function_call_output", "custom_tool_call_output":
		return readResponsesParts(path+".output", "input_text", item.Output, p, func(text string) *refusal {
			if !p.addResult(item.CallID, text, false) {
				return invalid("No tool call found for function call output with call_id %s.", item.CallID).about("input", "")
			}
			return nil
		})
	case "reasoning":
		if item.Summary == nil {
			return missingParameter(path + ".summary")
		}
		p.count("reasoning"+item.Encrypted, thought)
	case "item_reference":
		return refuse(http.StatusNotFound, "Item with id '%s' not found.", item.ID).about("input", "")
	default:
		return invalidValue(path+".type", item.Type)
	}
	return nil
}

func (item *responsesItem) readCall(path, idPrefix, member string, arguments *string, p *prompt) *refusal {
	switch no := cmp.Or(checkCallID(path+".call_id", item.CallID, 64), checkOpenAIName(path+".name", item.Name)); {
	case no != nil:
		return no
	case arguments == nil:
		return missingParameter(path + "." + member)
	case item.ID != "" && !strings.HasPrefix(item.ID, idPrefix):
		return invalid("Invalid '%s.id': '%s'. Expected an ID that begins with '%s'.", path, item.ID, idPrefix).about(path+".id", "invalid_value")
	case p.speaker() == user && len(p.open) > 0:
		return missingOutput(p)
	}
	p.addCall(Call{ID: item.CallID, Tool: qualified(item.Namespace, item.Name), Arguments: *arguments})
	return nil
}

func (item *responsesItem) readMessage(path string, p *prompt) *refusal {
	textType := "input_text"
	if item.Role == "assistant" {
		textType = "output_text"
	}
	if no := missingOutput(p); no != nil && (item.Role != "assistant" || p.speaker() == user) {
		return no
	}
	return readResponsesParts(path+".content", textType, item.Content, p, func(text string) *refusal {
		switch item.Role {
		case "system", "developer":
			p.addSystem(text)
		case "user":
			p.addText(user, text)
		case "assistant":
			p.addText(model, text)
		default:
			return invalidValue(path+".role", item.Role)
		}
		return nil
	})
}

// readResponsesParts hands the parts' text to add, and then adds their images.
func readResponsesParts(path, textType string, content textOr[responsesPart], p *prompt, add func(string) *refusal) *refusal {
	if content.missing() {
		return missingParameter(path)
	}
	var text string
	var images []string
	for i, part := range content.items(func(text string) responsesPart { return responsesPart{Type: textType, Text: text} }) {
		path := fmt.Sprintf("%s[%d]", path, i)
		if name, found := part.Others.unknown("annotations detail file_data file_id file_url filename logprobs prompt_cache_breakpoint"); found {
			return unknownParameter(path + "." + name)
		}
		switch {
		case part.Type == textType:
			text = joinLines(text, part.Text)
		case textType == "input_text" && (part.Type == "input_image" || part.Type == "input_file"):
			images = append(images, part.ImageURL)
		default:
			return invalidValue(path+".type", part.Type)
		}
	}
	if no := add(text); no != nil {
		return no
	}
	for _, image := range images {
		p.addImage(image)
	}
	return nil
}

// checkReasoning holds reasoning items and the items that came with them
// together. Their ids share a part, which is also what the encrypted content signs.
func checkReasoning(items []responsesItem, stored bool) *refusal {
	var seen []string
	for i, item := range items {
		if item.Type != "reasoning" {
			if of, ours := answerOf(item.ID); ours && !slices.Contains(seen, of) {
				return invalid("Item '%s' of type '%s' was provided without its required 'reasoning' item: 'rs_%s'.",
					item.ID, cmp.Or(item.Type, "message"), of).about("input", "")
			}
			continue
		}
		id, no := item.reasoningID(stored)
		if no != nil {
			return no
		}
		if i+1 == len(items) || !strings.HasSuffix(items[i+1].Type, "_call") && items[i+1].Role != "assistant" {
			return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", item.ID).about("input", "")
		}
		seen = append(seen, id)
	}
	return nil
}

// answerOf returns the id of the answer with reasoning that an item came in.
func answerOf(itemID string) (id string, ok bool) {
	words := strings.Split(itemID, "_")
	if len(words) != 4 || words[1] != "scripted" {
		return "", false
	}
	return words[1] + "_" + words[2], true
}

func (item *responsesItem) reasoningID(stored bool) (string, *refusal) {
	id := strings.TrimPrefix(item.ID, "rs_")
	switch subject, ok := signed(item.Encrypted); {
	case ok && (id == "" || id == subject):
		return subject, nil
	case item.Encrypted != "":
		return "", invalid("The encrypted content for item %s could not be verified.", item.ID).about("", "invalid_encrypted_content")
	case !stored:
		return "", refuse(http.StatusNotFound, "Item with id '%s' not found. Items are not persisted when `store` is set to false. "+
			"Try again with `store` set to true, or remove this item from your input.", item.ID).about("input", "")
	}
	return id, nil
}
