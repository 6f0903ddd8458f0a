package confined

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Request is what the record needs of a program's request to its model.
type Request struct {
	Stream  bool
	Results []Result // all in its conversation, oldest first
}

// A Result is what a model is told of one call.
type Result struct {
	Call    string
	Text    Text
	IsError bool
}

// Decode reads a request. What commands print need not be UTF-8.
func Decode[T any](body []byte) (request T, err error) {
	err = json.Unmarshal(body, &request, jsontext.AllowInvalidUTF8(true))
	return request, err
}

// Text is content as both makers' APIs have it, a string or a list of parts, in words.
type Text string

// UnmarshalJSONFrom names the parts that are not text.
func (t *Text) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '[' {
		return json.UnmarshalDecode(d, (*string)(t))
	}
	var parts []struct {
		Type string  `json:"type"`
		Text *string `json:"text"`
	}
	err := json.UnmarshalDecode(d, &parts)
	lines := make([]string, len(parts))
	for i, part := range parts {
		if lines[i] = "[" + part.Type + ", left out]"; part.Text != nil {
			lines[i] = *part.Text
		}
	}
	*t = Text(strings.Join(lines, "\n"))
	return err
}
