package scripted

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// google is the Gemini API's generateContent.
type google struct{}

var googleName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$`)

type googleRequest struct {
	Contents []googleContent `json:"contents"`
	System   googleContent   `json:"systemInstruction"`
	Tools    []struct {
		Functions []googleFunction `json:"functionDeclarations"`
		rest
	} `json:"tools"`
	Config struct {
		MaxOutput *int `json:"maxOutputTokens"`
		Thinking  struct {
			Include bool   `json:"includeThoughts"`
			Budget  *int   `json:"thinkingBudget"`
			Level   string `json:"thinkingLevel"`
		} `json:"thinkingConfig"`
		rest
	} `json:"generationConfig"`
	rest
}

const (
	googleFields       = `cacheControl cachedContent continuationToken labels model safetySettings serviceTier store toolConfig`
	googleToolFields   = `codeExecution computerUse fileSearch googleMaps googleSearch googleSearchRetrieval mcpServers urlContext`
	googleConfigFields = `audioTranscriptionConfig candidateCount enableEnhancedCivicAnswers frequencyPenalty imageConfig logprobs
		mediaResolution presencePenalty responseJsonSchema responseLogprobs responseMimeType responseModalities responseSchema
		seed speechConfig stopSequences temperature topK topP`
)

type googleFunction struct {
	Name           string         `json:"name"`
	Description    string         `json:"description"`
	Parameters     jsontext.Value `json:"parameters"`
	JSONSchema     jsontext.Value `json:"parametersJsonSchema"`
	Response       ignored        `json:"response"`
	ResponseSchema ignored        `json:"responseJsonSchema"`
	Behavior       ignored        `json:"behavior"`
}

type googleContent struct {
	Role  string       `json:"role"`
	Parts []googlePart `json:"parts,omitzero"`
}

type googlePart struct {
	Text       *string         `json:"text,omitzero"`
	Thought    bool            `json:"thought,omitzero"`
	Call       *googleCall     `json:"functionCall,omitzero"`
	Response   *googleResponse `json:"functionResponse,omitzero"`
	Inline     jsontext.Value  `json:"inlineData,omitzero"`
	File       jsontext.Value  `json:"fileData,omitzero"`
	Signature  string          `json:"thoughtSignature,omitzero"`
	Resolution ignored         `json:"mediaResolution,omitzero"`
}

type googleCall struct {
	ID   string         `json:"id"`
	Name string         `json:"name"`
	Args jsontext.Value `json:"args"`
}

type googleResponse struct {
	ID       string           `json:"id"`
	Name     string           `json:"name"`
	Response others           `json:"response"`
	Parts    []jsontext.Value `json:"parts"`
}

func (google) admit(r *http.Request, key string) *refusal {
	switch got := cmp.Or(r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")); {
	case key == "" || got == key:
		return nil
	case got == "":
		return refuse(http.StatusForbidden, "Method doesn't allow unregistered callers. Please use API Key to call this API.")
	default:
		return invalid("API key not valid. Please pass a valid API key.")
	}
}

func (google) tooLong(tokens, window int) *refusal {
	return invalid("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, window)
}

func (google) read(r *http.Request, body []byte, p *prompt) *refusal {
	name, method, _ := strings.Cut(r.PathValue("call"), ":")
	p.Model, p.settings = name, settings{stream: method == "streamGenerateContent", callPrefix: "call"}
	switch {
	case name == "" || !p.stream && method != "generateContent":
		return refuse(http.StatusNotFound, "models/%s is not found, or is not supported for %q.", name, method)
	case p.stream && r.URL.Query().Get("alt") != "sse":
		return invalid("Streams are served only with alt=sse.")
	}
	var req googleRequest
	// Google takes snake_case too, which this option matches.
	switch wrong := decode(body, &req, json.MatchCaseInsensitiveNames(true)); {
	case wrong == nil:
	case wrong.unknown:
		return unknownName(wrong.path)
	default:
		return invalid("Invalid JSON payload received. Invalid value at '%s'.", wrong.path)
	}
	if no := cmp.Or(req.readConfig(p), req.readTools(p)); no != nil {
		return no
	}
	for _, part := range req.System.Parts {
		if part.Text == nil {
			return invalid("GenerateContentRequest.system_instruction: only text is supported.")
		}
		p.addSystem(*part.Text)
	}
	return cmp.Or(req.readContents(p), req.checkSignatures())
}

func unknownName(path string) *refusal {
	return invalid("Invalid JSON payload received. Unknown name %q: Cannot find field.", path)
}

// checkGoogleNames refuses a member that is not among known, in either spelling.
func checkGoogleNames(extra others, known string) *refusal {
	for name := range extra {
		same := func(word string) bool { return strings.EqualFold(word, strings.ReplaceAll(name, "_", "")) }
		if !slices.ContainsFunc(strings.Fields(known), same) {
			return unknownName(name)
		}
	}
	return nil
}

func (req *googleRequest) readConfig(p *prompt) *refusal {
	limit, thinking := req.Config.MaxOutput, req.Config.Thinking
	switch {
	case limit != nil && *limit <= 0:
		return invalid("GenerateContentRequest.generation_config.max_output_tokens: max_output_tokens must be positive.")
	case thinking.Budget != nil && thinking.Level != "":
		return invalid("You can only set only one of thinking budget and thinking level.")
	case limit != nil:
		p.MaxOutput, p.capped = *limit, true
	}
	p.showThoughts, p.thoughtless = thinking.Include, thinking.Budget != nil && *thinking.Budget == 0
	return cmp.Or(checkGoogleNames(req.Others, googleFields), checkGoogleNames(req.Config.Others, googleConfigFields))
}

func (req *googleRequest) readTools(p *prompt) *refusal {
	for i, tool := range req.Tools {
		if no := checkGoogleNames(tool.Others, googleToolFields); no != nil {
			return no
		}
		for j, f := range tool.Functions {
			if no := f.read(fmt.Sprintf("tools[%d].function_declarations[%d]", i, j), p); no != nil {
				return no
			}
		}
	}
	return nil
}

func (f *googleFunction) read(path string, p *prompt) *refusal {
	var problem string
	switch {
	case !googleName.MatchString(f.Name):
		problem = path + ".name: Invalid function name. Must start with a letter or an underscore, and match " + googleName.String()
	case f.Parameters != nil && f.JSONSchema != nil:
		problem = path + ": parameters and parameters_json_schema are mutually exclusive"
	case f.Parameters != nil:
		problem = schemaProblem(path+".parameters", f.Parameters, googleRoot, googleSubset)
	case f.JSONSchema != nil:
		problem = schemaProblem(path+".parameters_json_schema", f.JSONSchema, googleRoot, knownTypes)
	}
	if problem != "" {
		return invalid("GenerateContentRequest.%s.", problem)
	}
	if !p.addTool(f.Name, f.Description, slices.Concat(f.Parameters, f.JSONSchema)) {
		return invalid("Duplicate function declaration found: %s", f.Name)
	}
	return nil
}

func (req *googleRequest) readContents(p *prompt) *refusal {
	if len(req.Contents) == 0 {
		return invalid("GenerateContentRequest.contents: contents is not specified")
	}
	for i, content := range req.Contents {
		path, role, responses := fmt.Sprintf("GenerateContentRequest.contents[%d]", i), cmp.Or(content.Role, user), content.responses()
		switch {
		case role != user && role != model:
			return invalid("Please use a valid role: user, model.")
		case len(content.Parts) == 0:
			return invalid("%s.parts: contents.parts must not be empty.", path)
		case responses > 0 && (len(p.open) == 0 || role != user):
			return invalid("Please ensure that function response turn comes immediately after a function call turn.")
		case role == user && responses != len(p.open): // a model's turn may span contents, as Google's SDK keeps a stream
			return unequalResponses()
		}
		for j, part := range content.Parts {
			if no := part.read(fmt.Sprintf("%s.parts[%d]", path, j), role, p); no != nil {
				return no
			}
		}
	}
	if len(p.open) > 0 {
		return unequalResponses()
	}
	return nil
}

func unequalResponses() *refusal {
	return invalid("Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.")
}

func (c *googleContent) responses() int {
	n := 0
	for _, part := range c.Parts {
		if part.Response != nil {
			n++
		}
	}
	return n
}

func (part *googlePart) read(path, role string, p *prompt) *refusal {
	switch {
	case part.Call != nil:
		args := cmp.Or(string(part.Call.Args), "{}")
		switch {
		case role != model || len(p.Turns) == 0 || len(p.Turns) == 1 && p.speaker() == model:
			return invalid("Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
		case part.Call.Name == "" || args[0] != '{':
			return invalid("%s.function_call: it needs a name, and an object as args.", path)
		}
		p.addCall(Call{ID: part.Call.ID, Tool: part.Call.Name, Arguments: args})
	case part.Response != nil:
		return part.Response.read(path+".function_response", p)
	case part.Inline != nil || part.File != nil:
		p.addImage(string(part.Inline) + string(part.File))
	case part.Text == nil && part.Signature == "":
		return invalid("%s.data: required oneof field 'data' must have one initialized field", path)
	case part.Text == nil:
	case part.Thought:
		p.count("thought", *part.Text)
	case *part.Text == "" && role == user:
		return invalid("%s: Unable to submit request because it must have a text parameter.", path)
	default:
		p.addText(role, *part.Text)
	}
	return nil
}

func (r *googleResponse) read(path string, p *prompt) *refusal {
	i := slices.IndexFunc(p.open, func(call Call) bool {
		return call.Tool == r.Name && (r.ID == "" || call.ID == "" || call.ID == r.ID)
	})
	switch {
	case r.Name == "":
		return invalid("%s.name: Name cannot be empty.", path)
	case r.Response == nil:
		return invalid("%s.response: required field is not set.", path)
	case i < 0:
		return invalid("%s: no function call in the previous turn has this name and id.", path)
	}
	p.answerCall(i, r.text(), r.Response["error"] != nil)
	for _, image := range r.Parts {
		p.addImage(string(image))
	}
	return nil
}

// text unwraps a lone string, such as {"output": "…"}: the format takes only
// objects, and a script should see what it sees in the others.
func (r *googleResponse) text() string {
	for _, value := range r.Response {
		var text string
		if len(r.Response) == 1 && json.Unmarshal(value, &text) == nil {
			return text
		}
	}
	return string(encode(r.Response))
}

func (req *googleRequest) checkSignatures() *refusal {
	var unsigned *refusal
	first := true // no call has come yet in this step
	for i, content := range req.Contents {
		if content.Role != model && content.responses() == 0 {
			unsigned = nil
		}
		first = first || content.Role != model
		for _, part := range content.Parts {
			tool := ""
			if part.Call != nil {
				tool = part.Call.Name
				if first && part.Signature == "" {
					unsigned = unsignedCall(tool, i)
				}
				first = false
			}
			if no := checkGeminiSignature(part.Signature, tool); no != nil {
				return no
			}
		}
	}
	return unsigned
}
