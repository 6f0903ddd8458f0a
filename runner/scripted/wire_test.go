package scripted_test

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"remit/runner/scripted"
)

// A wire is a valid request in one format: the second turn of a tool loop.
// Words in capitals stand for what the first reply gave.
type wire struct {
	format, path string
	header       map[string]string
	first        string // the first turn, with the text PROMPT
	body         string
	callID       string // patterns that find these in the first reply
	signature    string
}

const lookupSchema = `{"type":"object","properties":{"id":{"type":"string"}}}`

var (
	anthropic = wire{
		format: "anthropic", path: "/v1/messages",
		header: map[string]string{"X-Api-Key": "key", "Anthropic-Version": "2023-06-01"},
		first:  `{"model":"m","max_tokens":100,"messages":[{"role":"user","content":[{"type":"text","text":"PROMPT"}]}]}`,
		body: `{"model":"m","max_tokens":100,"system":"Be brief.","tools":[{"name":"lookup","input_schema":` + lookupSchema + `}],"messages":[
			{"role":"user","content":"Find it."},
			{"role":"assistant","content":[` + anthropicThinking + `{"type":"text","text":"Looking."},` + anthropicCall + `]},
			{"role":"user","content":[` + anthropicResult + `{"type":"text","text":"Go on."}]}]}`,
		callID: `"(toolu_\w+)"`, signature: `"signature":"([^"]+)"`,
	}
	chat = wire{
		format: "openai-chat", path: "/v1/chat/completions", header: map[string]string{"Authorization": "Bearer key"},
		first: `{"model":"gemini-3","max_completion_tokens":100,"messages":[{"role":"user","content":"PROMPT"}]}`,
		body: `{"model":"gemini-3","max_completion_tokens":100,"tools":[{"type":"function","function":{"name":"lookup","parameters":` + lookupSchema + `}}],"messages":[
			{"role":"system","content":"Be brief."},{"role":"user","content":"Find it."},
			{"role":"assistant","content":"Looking.","tool_calls":[` + chatCall + `]}` + chatResult + chatLast + `]}`,
		callID: `"(call_s\w+)"`, signature: `"thought_signature":"([^"]+)"`,
	}
	responses = wire{
		format: "openai-responses", path: "/v1/responses", header: chat.header,
		first: `{"model":"m","max_output_tokens":100,"input":"PROMPT"}`,
		body: `{"model":"m","max_output_tokens":100,"store":false,"instructions":"Be brief.","tools":[{"type":"function","name":"lookup","parameters":` + lookupSchema + `}],"input":[
			{"role":"user","content":"Find it."},` + responsesReasoning + `
			{"role":"assistant","content":[{"type":"output_text","text":"Looking."}]},` + responsesCall + responsesResult + `{"role":"user","content":"Go on."}]}`,
		callID: `"(call_s\w+)"`, signature: `"encrypted_content":"([^"]+)"`,
	}
	google = wire{
		format: "google", path: "/v1beta/models/m:generateContent", header: map[string]string{"X-Goog-Api-Key": "key"},
		first: `{"generationConfig":{"maxOutputTokens":100},"contents":[{"parts":[{"text":"PROMPT"}]}]}`,
		body: `{"generationConfig":{"maxOutputTokens":100},"systemInstruction":{"parts":[{"text":"Be brief."}]},"tools":[{"functionDeclarations":[{"name":"lookup","parameters":` + lookupSchema + `}]}],"contents":[
			{"role":"user","parts":[{"text":"Find it."}]},
			{"role":"model","parts":[{"text":"Look"},{"text":"ing."},` + googleCall + `]},
			{"role":"user","parts":[` + googleResult + `{"text":"Go on."}]}]}`,
		callID: `"(call_s\w+)"`, signature: `"thoughtSignature":"([^"]+)"`,
	}
	wires = []wire{anthropic, chat, responses, google}
)

const (
	anthropicThinking  = `{"type":"thinking","thinking":"Scripted thought","signature":"SIGNATURE"},`
	anthropicCall      = `{"type":"tool_use","id":"CALL","name":"lookup","input":{"id":"A"}}`
	anthropicResult    = `{"type":"tool_result","tool_use_id":"CALL","content":"Found."},`
	chatSignature      = `,"extra_content":{"google":{"thought_signature":"SIGNATURE"}}`
	chatCall           = `{"id":"CALL","type":"function","function":{"name":"lookup","arguments":"{\"id\":\"A\"}"}` + chatSignature + `}`
	chatResult         = `,{"role":"tool","tool_call_id":"CALL","content":"Found."}`
	chatLast           = `,{"role":"user","content":"Go on."}`
	responsesReasoning = `{"type":"reasoning","id":"rs_ANSWER","summary":[],"encrypted_content":"SIGNATURE"},`
	responsesCall      = `{"type":"function_call","id":"fc_ANSWER_0","call_id":"CALL","name":"lookup","arguments":"{\"id\":\"A\"}"},`
	responsesResult    = `{"type":"function_call_output","call_id":"CALL","output":"Found."},`
	googleSignature    = `,"thoughtSignature":"SIGNATURE"`
	googleCall         = `{"functionCall":{"id":"CALL","name":"lookup","args":{"id":"A"}}` + googleSignature + `}`
	googleResult       = `{"functionResponse":{"name":"lookup","response":{"output":"Found."}}},`
)

var lookup = scripted.Reply{Text: "Looking.", Calls: []scripted.Call{{Tool: "lookup", Arguments: `{"id":"A"}`}}}

func always(reply scripted.Reply) scripted.Script {
	return func(scripted.Conversation) scripted.Reply { return reply }
}

func eachWire(t *testing.T, test func(*testing.T, wire)) {
	for _, w := range wires {
		t.Run(w.format, func(t *testing.T) { test(t, w) })
	}
}

// asking returns w with a first turn as its body.
func (w wire) asking(text string) wire {
	w.body = strings.Replace(w.first, "PROMPT", text, 1)
	return w
}

func (w wire) streamed() wire {
	switch w.format {
	case "google":
		w.path = "/v1beta/models/m:streamGenerateContent?alt=sse"
	case "openai-chat":
		w.body = `{"stream":true,"stream_options":{"include_usage":true},` + w.body[1:]
	default:
		w.body = `{"stream":true,` + w.body[1:]
	}
	return w
}

// edited replaces the first of each old text with the new one after it.
func (w wire) edited(t *testing.T, oldNew ...string) wire {
	t.Helper()
	for ; len(oldNew) > 0; oldNew = oldNew[2:] {
		if !strings.Contains(w.body, oldNew[0]) {
			t.Fatalf("the request has no %s", oldNew[0])
		}
		w.body = strings.Replace(w.body, oldNew[0], oldNew[1], 1)
	}
	return w
}

func (w wire) withHeader(name, value string) wire {
	w.header = maps.Clone(w.header)
	w.header[name] = value
	return w
}

// filled puts in what a first reply gives. That comes from another server,
// since signatures must hold without state.
func (w wire) filled(t *testing.T) wire {
	t.Helper()
	reply := w.asking("Find it.").post(scripted.New(scripted.Options{Script: always(lookup)})).Body.String()
	find := func(pattern string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(reply)
		if match == nil {
			t.Fatalf("no %s in %s", pattern, reply)
		}
		return match[1]
	}
	w.body = strings.NewReplacer("CALL", find(w.callID), "SIGNATURE", find(w.signature), "ANSWER", find(`(scripted_[A-Z2-7]+)`)).Replace(w.body)
	return w
}

func (w wire) request(base string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, base+w.path, strings.NewReader(w.body))
	r.RequestURI = ""
	for name, value := range w.header {
		r.Header.Set(name, value)
	}
	return r
}

func (w wire) post(s *scripted.Server) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, w.request(""))
	return recorder
}

// open posts over a real connection.
func (w wire) open(t *testing.T, s *scripted.Server) io.ReadCloser {
	t.Helper()
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	resp, err := server.Client().Do(w.request(server.URL))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { resp.Body.Close() })
	return resp.Body
}

// values returns, from a reply or from each event of a stream, the values whose
// JSON pointers end in suffix.
func values(t *testing.T, body, suffix string) []string {
	t.Helper()
	var found []string
	for line := range strings.Lines(body) {
		line = strings.TrimPrefix(line, "data: ")
		if line[0] != '{' {
			continue
		}
		dec := jsontext.NewDecoder(strings.NewReader(line))
		for token, err := dec.ReadToken(); !errors.Is(err, io.EOF); token, err = dec.ReadToken() {
			if err != nil {
				t.Fatalf("%v in %s", err, line)
			}
			kind, length := dec.StackIndex(dec.StackDepth())
			isName := kind == '{' && length%2 == 1
			if !isName && strings.ContainsRune(`"0`, rune(token.Kind())) && strings.HasSuffix(string(dec.StackPointer()), suffix) {
				found = append(found, token.String())
			}
		}
	}
	return found
}

func last(t *testing.T, body, suffix string) string {
	t.Helper()
	found := values(t, body, suffix)
	if len(found) == 0 {
		t.Fatalf("no %s in %s", suffix, body)
	}
	return found[len(found)-1]
}
