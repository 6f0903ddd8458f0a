package scripted_test

import (
	"strings"
	"testing"

	"remit/runner/scripted"
)

const breakpoint = `,"cache_control":{"type":"ephemeral"}`

// billed posts w and returns its input's usage.
func billed(t *testing.T, s *scripted.Server, w wire) scripted.Usage {
	t.Helper()
	if got := w.post(s); got.Code != 200 {
		t.Fatal(got.Body)
	}
	requests := s.Requests()
	usage := requests[len(requests)-1].Usage
	usage.Output = 0
	return usage
}

func TestUsageIsReportedAsEachProviderDoes(t *testing.T) {
	// Of 2,001 tokens in, 2,000 are cached, or 1,920 in steps of 128. Of 10 out, 4 are thoughts.
	want := map[string]map[string]string{
		"anthropic":        {"/input_tokens": "1", "/cache_read_input_tokens": "2000", "/output_tokens": "10"},
		"openai-chat":      {"/prompt_tokens": "2001", "/cached_tokens": "1920", "/completion_tokens": "10", "/reasoning_tokens": "4", "/total_tokens": "2011"},
		"openai-responses": {"/input_tokens": "2001", "/cached_tokens": "1920", "/output_tokens": "10", "/reasoning_tokens": "4", "/total_tokens": "2011"},
		"google":           {"/promptTokenCount": "2001", "/cachedContentTokenCount": "1920", "/candidatesTokenCount": "6", "/thoughtsTokenCount": "4", "/totalTokenCount": "2011"},
	}
	eachWire(t, func(t *testing.T, w wire) {
		if w.format == anthropic.format {
			w = w.asking(longText + `"` + breakpoint + `},{"type":"text","text":"more`)
		} else {
			w = w.asking(longText + "more")
		}
		s := serving(scripted.Reply{Text: "Hello", OutputTokens: 10})
		w.post(s)
		for _, w := range []wire{w, w.streamed()} {
			body := w.post(s).Body.String()
			for place, count := range want[w.format] {
				if got := last(t, body, place); got != count {
					t.Errorf("%s is %s, want %s", place, got, count)
				}
			}
			s := serving(scripted.Reply{Text: "Hello", NoUsage: true})
			if body := w.post(s).Body.String(); strings.Contains(strings.ToLower(body), "token") || s.Total().Output == 0 {
				t.Errorf("with NoUsage, billed %+v for %s", s.Total(), body)
			}
		}
	})
}

func TestAChatStreamHasUsageOnlyIfAsked(t *testing.T) {
	body := chat.asking("Hello").streamed().edited(t, `"include_usage":true`, ``).post(serving(lookup)).Body.String()
	if strings.Contains(body, "usage") || !strings.Contains(body, "[DONE]") {
		t.Errorf("got %s", body)
	}
}

func TestAnthropicCachesOnlyAtBreakpoints(t *testing.T) {
	s := serving(lookup)
	// request has a block of text, then blocks of one token; mark is on the last.
	request := func(text string, blocks int, mark string) wire {
		return anthropic.asking("TEXT").edited(t, `"TEXT"`, `"`+text+`"`+strings.Repeat(`},{"type":"text","text":"more"`, blocks)+mark)
	}
	for _, step := range []struct {
		name string
		wire wire
		want scripted.Usage
	}{
		{"no breakpoint", request(longText, 0, ""), scripted.Usage{Input: 2000}},
		{"a first breakpoint", request(longText, 0, breakpoint), scripted.Usage{CacheWrite: 2000}},
		{"no breakpoint reads nothing", request(longText, 0, ""), scripted.Usage{Input: 2000}},
		{"a moved breakpoint", request(longText, 3, breakpoint), scripted.Usage{CacheRead: 2000, CacheWrite: 3}},
		{"a top-level breakpoint", request(longText, 4, "").edited(t, `100`, `100`+breakpoint), scripted.Usage{CacheRead: 2003, CacheWrite: 1}},
		{"beyond the look back", request(longText, 30, breakpoint), scripted.Usage{CacheWrite: 2030}},
		{"another system prompt", request(longText, 0, breakpoint).edited(t, `100`, `100,"system":"New."`), scripted.Usage{CacheWrite: 2001}},
		{"another model", request(longText, 0, breakpoint).edited(t, `"m"`, `"n"`), scripted.Usage{CacheWrite: 2000}},
		{"too short", request("word", 0, breakpoint), scripted.Usage{Input: 1}},
	} {
		if got := billed(t, s, step.wire); got != step.want {
			t.Errorf("%s: got %+v, want %+v", step.name, got, step.want)
		}
	}
	body := request("hour"+longText, 0, `,"cache_control":{"type":"ephemeral","ttl":"1h"}`).post(s).Body.String()
	if last(t, body, "/ephemeral_1h_input_tokens") != "2001" || last(t, body, "/ephemeral_5m_input_tokens") != "0" {
		t.Errorf("got %s", body)
	}
}

func TestTheOthersCacheAnyLongPrefix(t *testing.T) {
	for _, w := range []wire{chat, responses, google} {
		s := serving(lookup)
		for _, step := range []struct {
			text string
			want scripted.Usage
		}{
			{longText, scripted.Usage{Input: 2000}},
			{longText + "more", scripted.Usage{Input: 81, CacheRead: 1920}},
			{"less" + longText, scripted.Usage{Input: 2001}},
			{longText[:4000], scripted.Usage{Input: 1000}},
		} {
			if got := billed(t, s, w.asking(step.text)); got != step.want {
				t.Errorf("%s: got %+v, want %+v", w.format, got, step.want)
			}
		}
	}
}
