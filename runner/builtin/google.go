package builtin

import (
	"cmp"
	"context"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/wire"
)

// askGoogle speaks the Gemini API. A turn is its list of parts, each as it was streamed.
func askGoogle(ctx context.Context, l link, r request) (turn, error) {
	path := "/models/v1beta/models/" + url.PathEscape(r.model) + ":streamGenerateContent?alt=sse"
	stream, err := l.post(ctx, path, googleRequest(r), "X-Goog-Api-Key", l.token)
	if err != nil {
		return turn{}, err
	}
	var reply googleReply
	if err := readStream(stream, reply.add); err != nil {
		return turn{}, err
	}
	if reply.finish == "" {
		return turn{}, errBroken
	}
	t := googleTurn(reply.parts)
	t.tokens, t.flaw = reply.tokens, googleFlaw(reply.finish)
	return t, nil
}

func googleRequest(r request) object {
	var contents, functions []object
	for _, e := range r.exchanges {
		if e.turn != nil {
			contents = append(contents, object{"role": "model", "parts": e.turn})
		}
		// Results must be alone in their content, one for each call.
		results, rest := googleParts(e)
		for _, parts := range [][]object{results, rest} {
			if parts != nil {
				contents = append(contents, object{"role": "user", "parts": parts})
			}
		}
	}
	body := object{"contents": contents, "generationConfig": object{"maxOutputTokens": r.maxOutput}}
	if r.instructions != "" {
		body["systemInstruction"] = object{"parts": []object{{"text": r.instructions}}}
	}
	for _, t := range r.tools {
		functions = append(functions, object{"name": t.alias, "description": t.Description, "parametersJsonSchema": t.Schema})
		body["tools"] = []object{{"functionDeclarations": functions}}
	}
	return body
}

func googleParts(e exchange) (results, rest []object) {
	calls := googleTurn(elements(e.turn)).calls // with the model's own names, and ids only if it gave them
	for i, r := range e.results {
		key := "output"
		if r.isError {
			key = "error"
		}
		response := object{"name": calls[i].Tool, "response": object{key: r.text}}
		if calls[i].ID != "" {
			response["id"] = calls[i].ID
		}
		results = append(results, object{"functionResponse": response})
		for _, i := range r.images {
			rest = append(rest, object{"inlineData": object{"mimeType": i.Type, "data": i.Data}})
		}
	}
	for _, text := range e.texts {
		rest = append(rest, object{"text": text})
	}
	return results, rest
}

type googleChunk struct {
	Candidates []struct {
		Content struct {
			Parts []jsontext.Value `json:"parts"`
		} `json:"content"`
		Finish string `json:"finishReason"`
	} `json:"candidates"`
	Feedback struct {
		Blocked string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Total int `json:"totalTokenCount"`
	} `json:"usageMetadata"`
}

type googleReply struct {
	parts  []jsontext.Value
	finish string
	tokens int
}

func (g *googleReply) add(chunk googleChunk) {
	g.tokens, g.finish = max(g.tokens, chunk.Usage.Total), cmp.Or(chunk.Feedback.Blocked, g.finish)
	for _, candidate := range chunk.Candidates {
		g.finish = cmp.Or(candidate.Finish, g.finish)
		for _, raw := range candidate.Content.Parts {
			// A stream may end with an empty text, which is not taken back unless it has a signature.
			if part := membersOf(raw); len(part) > 1 || len(part) == 1 && string(part.get("text")) != `""` {
				g.parts = append(g.parts, raw)
			}
		}
	}
}

func googleTurn(parts []jsontext.Value) turn {
	t := turn{raw: array(parts)}
	for _, raw := range parts {
		part := membersOf(raw)
		if call := membersOf(part.get("functionCall")); call != nil {
			t.calls = append(t.calls, wire.ToolCall{ID: call.text("id"), Tool: call.text("name"), Arguments: string(call.get("args"))})
		} else if string(part.get("thought")) != "true" {
			t.text += part.text("text")
		}
	}
	return t
}

func googleFlaw(finish string) flaw {
	switch finish {
	case "STOP":
		return ""
	case "MAX_TOKENS", "CONTINUATION":
		return cutOff
	case "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS":
		return malformed
	}
	return declined // there are a dozen names for it
}
