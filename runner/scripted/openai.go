package scripted

import (
	"cmp"
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// openAI is what OpenAI's two formats share.
type openAI struct{}

var openAIName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// openAIFields are the top-level fields of both formats that change nothing here.
const openAIFields = `metadata moderation parallel_tool_calls prompt_cache_key prompt_cache_options prompt_cache_retention
	safety_identifier service_tier temperature tool_choice top_logprobs top_p user `

func (openAI) admit(r *http.Request, key string) *refusal {
	switch got := r.Header.Get("Authorization"); {
	case key == "" || got == "Bearer "+key:
		return nil
	case got == "":
		return refuse(http.StatusUnauthorized, "You didn't provide an API key. Provide it in an Authorization header using Bearer auth.")
	default:
		return refuse(http.StatusUnauthorized, "Incorrect API key provided.").about("", "invalid_api_key")
	}
}

// about adds the parameter at fault and OpenAI's code for the fault.
func (no *refusal) about(param, code string) *refusal {
	no.param, no.code = param, code
	return no
}

func unknownParameter(path string) *refusal {
	return invalid("Unknown parameter: '%s'.", path).about(path, "unknown_parameter")
}

func missingParameter(path string) *refusal {
	return invalid("Missing required parameter: '%s'.", path).about(path, "missing_required_parameter")
}

func invalidValue(path, value string) *refusal {
	return invalid("Invalid value for '%s': '%s'.", path, value).about(path, "invalid_value")
}

func emptyArray(path string) *refusal {
	return invalid("Invalid '%s': empty array. Expected an array with minimum length 1.", path).about(path, "empty_array")
}

// decodeOpenAI reads body into req, which keeps its other fields in extra.
func decodeOpenAI(body []byte, req any, extra *others, known string) *refusal {
	switch wrong := decode(body, req); {
	case wrong == nil:
	case wrong.path == "":
		return invalid("We could not parse the JSON body of your request.")
	case wrong.unknown:
		return unknownParameter(wrong.path)
	default:
		return invalid("Invalid type for '%s'.", wrong.path).about(wrong.path, "invalid_type")
	}
	if name, found := extra.unknown(openAIFields + known); found {
		return unknownParameter(name)
	}
	return nil
}

// capOutput applies the request's cap, if it has one.
func capOutput(param string, limit *int, least int, p *prompt) *refusal {
	if limit == nil {
		return nil
	}
	if *limit < least {
		return invalid("Invalid '%s': integer below minimum value. Expected a value >= %d, but got %d instead.", param, least, *limit).
			about(param, "integer_below_min_value")
	}
	p.MaxOutput, p.capped = *limit, true
	return nil
}

func checkOpenAIName(path, name string) *refusal {
	switch {
	case name == "":
		return missingParameter(path)
	case !openAIName.MatchString(name):
		return invalid("Invalid '%s': string does not match pattern '%s'.", path, openAIName).about(path, "invalid_value")
	}
	return nil
}

func checkCallID(path, id string, longest int) *refusal {
	switch {
	case id == "":
		return missingParameter(path)
	case len(id) > longest:
		return invalid("Invalid '%s': string too long. Expected a string with maximum length %d.", path, longest).
			about(path, "string_above_max_length")
	}
	return nil
}

type openAIFunction struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"`
	Strict      bool           `json:"strict"`
}

func (f *openAIFunction) read(path string, p *prompt) *refusal { return f.readIn(path, "", p) }

func (f *openAIFunction) readIn(path, namespace string, p *prompt) *refusal {
	if no := checkOpenAIName(path+".name", f.Name); no != nil {
		return no
	}
	each := openAILoose
	if f.Strict {
		each = openAIStrict
	}
	if f.Parameters != nil {
		if problem := schemaProblem("parameters", f.Parameters, openAIRoot, each); problem != "" {
			return invalid("Invalid schema for function '%s': %s.", f.Name, problem).about(path+".parameters", "invalid_function_parameters")
		}
	}
	if !p.addTool(qualified(namespace, f.Name), f.Description, f.Parameters) {
		return invalid("Invalid '%s.name': duplicate function name '%s'.", path, f.Name).about(path+".name", "invalid_value")
	}
	return nil
}

func (openAI) tooLong(tokens, window int) *refusal {
	return invalid("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens).
		about("messages", "context_length_exceeded")
}

func (openAI) overloaded() *refusal {
	return refuse(http.StatusServiceUnavailable, "Our servers are currently overloaded. Please try again later.").
		about("", "server_is_overloaded")
}

type openAIError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

func (openAI) errorBody(no *refusal) any {
	kind, code := "invalid_request_error", no.code
	switch {
	case no.status == http.StatusTooManyRequests:
		kind, code = "requests", cmp.Or(code, "rate_limit_exceeded")
	case no.status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return struct {
		Error openAIError `json:"error"`
	}{openAIError{no.message, kind, nullable(no.param), nullable(code)}}
}

type openAIInputDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
}

type openAIOutputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}
