package format

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	messages  = "/v1/messages"
	chat      = "/v1/chat/completions"
	responses = "/v1/responses"
	generate  = "/v1beta/models/m:generateContent"
)

// read parses a request that has these members, beside its model's name.
func read(path, members string) (*Request, error) {
	if !strings.HasPrefix(path, "/v1beta") {
		members = strings.TrimSuffix(`"model":"m",`+members, ",")
	}
	path, query, _ := strings.Cut(path, "?")
	params, _ := url.ParseQuery(query)
	endpoint, _ := At(path)
	return endpoint.Parse(http.Header{}, params, []byte("{"+members+"}"))
}

func mustRead(t *testing.T, path, members string) *Request {
	t.Helper()
	r, err := read(path, members)
	if err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	return r
}

func content(blocks string) string { return `"messages":[{"role":"user","content":[` + blocks + `]}]` }
func items(items string) string    { return `"input":[` + items + `]` }
func parts(parts string) string    { return `"contents":[{"parts":[` + parts + `]}]` }

func TestWhatARequestReachesFor(t *testing.T) {
	for _, c := range [][3]string{
		// As Claude Code and Codex send them.
		{messages, `"messages":[{"role":"system","content":[{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}],"output_config":{"effort":"medium"}}],
			"system":[{"type":"text","text":"b"}],"tools":[{"name":"Bash","input_schema":{"type":"object"}}],"metadata":{"user_id":"u"},"max_tokens":128000,
			"thinking":{"type":"adaptive"},"context_management":{"edits":[{"type":"clear_thinking_20251015","keep":"all"}]},"output_config":{"effort":"low"},"stream":true`, ""},
		{responses, items(`{"type":"additional_tools","role":"developer","tools":[{"type":"namespace","name":"functions","tools":[{"type":"custom","name":"exec"}]}]},
			{"type":"message","role":"user","content":[{"type":"input_text","text":"a"}]},{"type":"reasoning","encrypted_content":"x"},
			{"type":"custom_tool_call","input":"b"},{"type":"custom_tool_call_output","output":[{"type":"input_text","text":"c"}]}`) +
			`,"tools":[{"type":"tool_search","execution":"client"}],"tool_choice":"auto","reasoning":{"effort":"low","context":"all_turns"},"store":false,
			"include":["reasoning.encrypted_content"],"prompt_cache_key":"k","text":{"verbosity":"low"},"client_metadata":{"turn_id":"t"}`, ""},
		// What a tool is given or answers is only text.
		{messages, content(`{"type":"tool_use","input":{"id":1,"ID":2,"source":{"type":"url"}}}`), ""},
		{generate, parts(`{"functionResponse":{"name":"f","response":{"fileData":1,"Parts":2}}}`), ""},
		{responses, `"previous_response_id":null,"background":false,"service_tier":"flex","input":"a"`, ""},
		{chat, `"n":1,"modalities":["text"],` + content(`{"type":"image_url","image_url":{"url":"data:image\/png;base64,AA"}}`), ""},

		{messages, `"tools":[{"type":"bash_20250124"},{"type":"web_search_20250305"},{"type":"mcp_toolset"}]`, "tools [web_search_20250305 mcp_toolset]"},
		{messages, `"mcp_servers":[],"container":"c"`, "tools [mcp_servers container]"},
		{messages, content(`{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"type":"web_fetch_20250910"}}}`), "tools [web_fetch_20250910]"},
		{messages, content(`{"type":"tool_result","content":[{"type":"image","source":{"type":"url","url":"u"}}]}`), "fetches [image by url]"},
		{messages, content(`{"type":"document","source":{"type":"content","content":[{"type":"image","source":{"type":"file"}}]}}`), "fetches [image by file]"},
		{messages, `"speed":"fast","inference_geo":"us","thread":{},"context_management":{"edits":[{"type":"compact_20260112"}]}`,
			"unbounded [thread speed=fast inference_geo=us context_management=compact_20260112]"},
		{messages, `"new":1,` + content(`{"type":"container_upload"}`), "unknown [new type=container_upload]"},

		{chat, `"web_search_options":{},"tools":[{"type":"function"},{"type":"web_search"}]`, "tools [web_search_options web_search]"},
		{chat, content(`{"type":"text","image_url":"http://a"},{"type":"file","file":{"file_id":"f","file_data":"https://a"}}`), "fetches [image_url file_id file_data]"},
		{chat, `"n":2,"service_tier":"priority","modalities":["text","audio"],"prediction":{}`, "unbounded [prediction service_tier=priority n=2 modalities=audio]"},
		{chat, content(`{"type":"input_audio"}`), "unbounded [audio input]"},
		{chat, `"plugins":[],` + content(`{"type":"video_url"}`), "unknown [plugins type=video_url]"},

		{responses, `"tools":[{"type":"mcp"},{"type":"tool_search"},{"type":"shell","environment":{"type":"container_auto"}}]`, "tools [mcp tool_search shell]"},
		{responses, items(`{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"web_search"}]}]}`), "tools [web_search]"},
		{responses, items(`{"type":"tool_search_output","tools":[{"type":"image_generation"}]}`), "tools [image_generation]"},
		{responses, items(`{"role":"user","content":[{"type":"input_file","file_url":"u"}]},
			{"type":"function_call_output","output":[{"type":"input_image","image_url":"https://a"}]}`), "fetches [file_url image_url]"},
		{responses, `"previous_response_id":"r","conversation":"c","prompt":{},"background":true,"reasoning":{"mode":"pro"},"prompt_cache_options":{"ttl":"12h"}`,
			"unbounded [previous_response_id conversation prompt ttl=12h mode=pro background]"},
		{responses, items(`{"id":"msg_1"}`), "unbounded [item_reference]"},
		{responses, items(`{"type":"mcp_approval_response"}`), "unknown [type=mcp_approval_response]"},

		{generate, `"tools":[{"functionDeclarations":[],"googleSearch":{}},{"function_declarations":[],"url_context":{}}]`, "tools [googleSearch url_context]"},
		{generate, `"tools":{"codeExecution":{}}`, "tools [codeExecution]"},
		{generate, `"system_instruction":{"parts":{"file_data":{}}},` + parts(`{"functionResponse":{"parts":[{"fileData":{}}]}}`), "fetches [file_data fileData]"},
		{generate, `"cached_content":"c","serviceTier":"priority","generation_config":{"candidate_count":3,"responseModalities":["TEXT","IMAGE"]}`,
			"unbounded [cached_content candidateCount=3 responseModalities=IMAGE serviceTier=priority]"},
		{generate, parts(`{"inlineData":{"mimeType":"Video/mp4","data":"AA"}}`), "unbounded [video input]"},
		{generate, `"model":"other","generationConfig":{"routingConfig":{}}`, "unknown [model routingConfig]"},
	} {
		r, got := mustRead(t, c[0], c[1]), ""
		for name, list := range map[string][]string{"tools": r.ProviderTools, "fetches": r.Fetches, "unbounded": r.Unbounded, "unknown": r.Unknown} {
			if list != nil {
				got += fmt.Sprint(name, " ", list)
			}
		}
		if got != c[2] {
			t.Errorf("%s\n got %s\nwant %s", c[1], got, c[2])
		}
	}
}

func TestARequestThatCouldBeReadInTwoWaysIsAnError(t *testing.T) {
	for _, c := range [][3]string{
		{chat, `"model":"other"`, "duplicate"},
		{chat, `"\u006dodel":"other"`, "duplicate"},
		{chat, `"MODEL":"other"`, `there is "MODEL"`},
		{chat, `"Web_Search_Options":{}`, `"web_search_options" must be spelt so`},
		{chat, `"max_toKens":9`, `"max_tokens" must be spelt so`}, // with the Kelvin sign
		{messages, `"tools":[{"name":"a","Type":"web_search_20250305"}]`, `there is "Type"`},
		{messages, content(`{"type":"image","source":{"type":"base64","type":"url"}}`), "duplicate"},
		{generate, `"generationConfig":{"maxOutputTokens":1,"max_output_tokens":9}`, "given once"},
		{generate, `"generationConfig":{"candidateCount":"2"}`, "whole number"},
		{generate, `"generationConfig":{"responseModalities":"IMAGE"}`, "a list"},
		{generate, `"generationConfig":[]`, "an object"},
		{chat, `"max_tokens":-1`, "whole number"},
		{chat, `"max_tokens":0`, "whole number"},
		{chat, `"stream":"true"`, "true or false"},
		{chat, `"messages":7`, "a list"},
		{chat, content(`{"type":"image_url","image_url":["http://a"]}`), "a string"},
		{chat, `"user":"a"}{"n":2`, "more after"},
		{chat, "\"user\":\"\xff\"", "invalid UTF-8"},
		{chat, `"user":[1}`, "invalid character"},
		{chat, `"user":` + strings.Repeat("[", 200), "128 deep"},
		{chat, `"user":[` + strings.Repeat("0,", MaxValues) + "0]", "250000 values"},
	} {
		if _, err := read(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.100s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestARewriteLeavesEveryOtherByte(t *testing.T) {
	for _, c := range [][3]string{
		{messages, ` "max_tokens" : 1e5 , "top_p":0.10`, `{"model":"m", "max_tokens" : 2000 , "top_p":0.10}`},
		{messages, `"thinking":{"budget_tokens":31999},"max_tokens":32000`, `{"model":"m","thinking":{"budget_tokens":1999},"max_tokens":2000}`},
		{messages, `"thinking":{"budget_tokens":1024}`, `{"max_tokens":2000,"model":"m","thinking":{"budget_tokens":1024}}`},
		{chat, `"user":"100%s"`, `{"max_completion_tokens":2000,"model":"m","user":"100%s"}`},
		{chat, `"max_tokens":9000,"store":true`, `{"model":"m","max_tokens":2000,"store":false}`},
		{chat, `"max_tokens":9,"max_completion_tokens":9000`, `{"model":"m","max_tokens":2000,"max_completion_tokens":2000}`},
		{chat, `"max_tokens":9000,"stream":true`, `{"stream_options":{"include_usage":true},"model":"m","max_tokens":2000,"stream":true}`},
		{chat, `"max_tokens":9000,"stream":true,"stream_options":{ }`, `{"model":"m","max_tokens":2000,"stream":true,"stream_options":{"include_usage":true }}`},
		{responses, `"max_output_tokens":null`, `{"store":false,"model":"m","max_output_tokens":2000}`},
		{generate, ``, `{"generationConfig":{"maxOutputTokens":2000}}`},
		{generate, `"generationConfig":null`, `{"generationConfig":{"maxOutputTokens":2000}}`},
		{generate, `"generation_config":{"max_output_tokens":9000}`, `{"generation_config":{"max_output_tokens":2000}}`},
	} {
		if got := string(mustRead(t, c[0], c[1]).Body(2000)); got != c[2] {
			t.Errorf("got  %s\nwant %s", got, c[2])
		}
	}
}

func TestTheInputBound(t *testing.T) {
	const context = 200_000
	text, data := strings.Repeat("a", 10_000), strings.Repeat("A", 300_000)
	for name, c := range map[string]struct {
		path, members string
		least         int64 // that a provider could bill
	}{
		"a token for each byte":   {chat, `"user":"` + text + `"`, 10_000},
		"text that is spelt out":  {chat, `"user":"` + strings.Repeat(`ﷺ\ufdfa`, 100) + `"`, 200 * 33},
		"escaped text":            {chat, `"user":"` + strings.Repeat(`\ud83d\ude00\\u`, 1000) + `"`, 6000},
		"longer than the context": {chat, `"user":"` + data + `"`, context},
		"Anthropic's image":       {messages, content(`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + data + `"}}`), 4784},
		"a small image":           {chat, content(`{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}`), 48_600},
		"Anthropic's PDF":         {messages, content(`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"AA"}}`), context},
		"OpenAI's PDF":            {responses, items(`{"role":"user","content":[{"type":"input_file","file_data":"AA"}]}`), context},
		"a PDF as an image":       {chat, content(`{"type":"image_url","image_url":{"url":"data:application/pdf;base64,AA"}}`), context},
		"Google's PDF":            {generate, parts(`{"inline_data":{"mime_type":"application/pdf","data":"AA"}}`), context},
		"a tool, named twice": {messages, `"tools":[{"description":"` + text + `"}],` +
			content(`{"type":"tool_result","content":[{"type":"tool_reference"},{"type":"tool_reference"}]}`), 30_000},
	} {
		if got := mustRead(t, c.path, c.members).InputTokens(context); got < c.least || got > min(c.least+3000, context) {
			t.Errorf("%s: the bound is %d, want a little over %d", name, got, c.least)
		}
	}
}

func TestAWindowThatIsUnknownOrWidenedIsNotTakenForSmall(t *testing.T) {
	body := []byte(`{"model":"m",` + content(`{"type":"document","source":{"type":"base64"}}`) + "}")
	r, err := Endpoint{Format: anthropic}.Parse(http.Header{"Anthropic-Beta": {"a, context-1m-2025-08-07"}}, nil, body)
	if err != nil || r.InputTokens(200_000) != 1_000_000 || r.InputTokens(0) != largestWindow {
		t.Errorf("got %d and %d, %v", r.InputTokens(200_000), r.InputTokens(0), err)
	}
}

func TestAProvidersURLIsTakenAsPeopleWriteIt(t *testing.T) {
	for _, c := range [][3]string{
		{messages + "?beta=true&key=x", "", "https://api.anthropic.com/v1/messages?beta=true"},
		{messages, "https://gw/anthropic/", "https://gw/anthropic/v1/messages"},
		{messages, "https://gw/v1", "https://gw/v1/messages"},
		{messages, "https://gw/v1/messages", "https://gw/v1/messages"},
		{chat, "", "https://api.openai.com/v1/chat/completions"},
		{chat, "http://gw:9100", "http://gw:9100/v1/chat/completions"},
		{chat, "http://gw:9100/v1/", "http://gw:9100/v1/chat/completions"},
		{chat, "https://gw/chat/completions", "https://gw/chat/completions"},
		{chat, "https://gw/openai/deployments/d?api-version=1", "https://gw/openai/deployments/d/chat/completions?api-version=1"},
		{responses, "https://gw/openai/v1/responses", "https://gw/openai/v1/responses"},
		{generate + "?key=x", "", "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent"},
		{generate, "https://gw/v1alpha/models/", "https://gw/v1alpha/models/m:generateContent"},
		{generate, "https://gw/v1/publishers/google", "https://gw/v1/publishers/google/models/m:generateContent"},
		{"/v1beta/models/m-2.5:streamGenerateContent?alt=sse", "https://gw/gemini", "https://gw/gemini/v1beta/models/m-2.5:streamGenerateContent?alt=sse"},
	} {
		if got, err := mustRead(t, c[0], "").URL(c[1]); err != nil || got.String() != c[2] {
			t.Errorf("%s at %q: got %s, %v; want %s", c[0], c[1], got, err, c[2])
		}
	}
	for _, path := range []string{"/v1/messages/batches", "/v1/files", "/v1beta/models/m:predict", "/v1beta/models/../files/f:generateContent"} {
		if _, found := At(path); found {
			t.Errorf("%s is served", path)
		}
	}
}

func FuzzARewrittenRequestHasItsCap(f *testing.F) {
	f.Add(`"max_tokens":9000,"stream":true,"stream_options":null,` + content(`{"type":"text","text":"\ud83d\ude00"}`))
	f.Add(`"generation_config":{},"store":true,` + parts(`{"inlineData":{"mimeType":"image/png","data":"AA"}}`))
	f.Fuzz(func(t *testing.T, members string) {
		for _, path := range []string{messages, chat, responses, generate} {
			r, err := read(path, members)
			if err != nil {
				continue
			}
			body := r.Body(2000)
			again, err := r.Parse(nil, nil, body)
			if err != nil || !jsontext.Value(body).IsValid() || again.Output != 2000 || r.InputTokens(0) < framingTokens {
				t.Errorf("%s became %s: %v", members, body, err)
			}
		}
	})
}
