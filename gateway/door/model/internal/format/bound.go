package format

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The most tokens that the parts of a request come to, beside one for each byte.
const (
	framingTokens     = 1024 // the provider's own words, as on how to call tools
	builtinToolTokens = 8192 // a tool that the caller runs and the provider describes

	anthropicImageTokens = 5000   // it scales an image down to 4,784
	imageTokens          = 50_000 // OpenAI takes 30,000 patches, at up to 1.62 tokens each; Google's images count for less

	largestWindow = 2 << 20 // of any model, for one whose context is not given
)

// InputTokens returns the most input tokens that the request can be billed
// for. A provider refuses what is longer than its model's context, which may be 0 if unknown.
func (r *Request) InputTokens(context int) int64 {
	window := max(cmp.Or(int64(context), largestWindow), r.leastWindow)
	if r.fillsWindow {
		return window
	}
	return min(r.tokens+framingTokens, window)
}

// textTokens counts a token for each byte, since no token is shorter. A
// tokeniser may first spell a character out, as NFKC does, so that counts too.
func textTokens(body []byte) int64 {
	tokens, buffer := len(body), make([]byte, 0, utf8.UTFMax)
	for i := 0; i < len(body); i++ {
		char := body[i:]
		switch c := body[i]; {
		case c < utf8.RuneSelf && c != '\\':
			continue
		case c == '\\':
			var size int
			char, size = escaped(buffer, char)
			tokens, i = tokens-size+len(char), i+size-1
		case !utf8.RuneStart(c):
			continue
		}
		if p := norm.NFKC.Properties(char); p.Decomposition() != nil {
			tokens += max(0, len(p.Decomposition())-p.Size())
		}
	}
	return int64(tokens)
}

// escaped returns the character that the escape at the start of valid JSON stands for, and the escape's length.
func escaped(buffer, text []byte) (char []byte, size int) {
	if text[1] != 'u' {
		return text[:2], 2 // as it is, which is how a tool's definition reaches the model
	}
	unit := func(digits []byte) rune {
		var pair [2]byte
		_, _ = hex.Decode(pair[:], digits) // the JSON is valid
		return rune(binary.BigEndian.Uint16(pair[:]))
	}
	r := unit(text[2:6])
	if size = 6; utf16.IsSurrogate(r) {
		r, size = utf16.DecodeRune(r, unit(text[8:12])), 12
	}
	return utf8.AppendRune(buffer, r), size
}

// inline counts data that a request carries in base64, by its media type.
func (r *reader) inline(mediaType string, data *node) {
	switch kind, _, _ := strings.Cut(mediaType, "/"); {
	case kind == "text", mediaType == "application/json":
	case kind == "audio", kind == "video": // these have prices of their own
		note(&r.Unbounded, kind+" input")
	case r.among("image/png image/jpeg image/webp image/gif image/heic image/heif", mediaType) && data.is('"'):
		r.tokens += r.imageTokens - textTokens(data.raw)
	default: // a small PDF can have any number of pages
		r.fillsWindow = true
	}
}

// link reads a member that holds either a URL or, as a data URL, the thing itself.
func (r *reader) link(name string, url *node) {
	if !url.is('"') {
		r.text(url)
		return
	}
	head, _, _ := bytes.Cut(url.raw[1:min(len(url.raw), 128)], []byte(","))
	mediaType, isData := strings.CutPrefix(strings.ReplaceAll(string(head), `\/`, "/"), "data:")
	if !isData {
		note(&r.Fetches, name)
		return
	}
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	r.inline(mediaType, url)
}
