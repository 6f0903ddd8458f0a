// Package mcpwire holds the parts of MCP's wire format that both sides of the
// gateway handle themselves: header names and values, the headers that mirror
// a tool's arguments, and server-sent events.
package mcpwire

import (
	"bytes"
	"encoding/base64"
	"strings"
)

// Stateless is the revision of MCP that replaced sessions with metadata on
// every request. Revisions are dates, so they compare as strings.
const Stateless = "2026-07-28"

// Names of HTTP headers, in the form that [net/http.Header] uses for its keys.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderSession = "Mcp-Session-Id"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
)

// Keys of the _meta object, from revision [Stateless] on.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
)

const base64Prefix, base64Suffix = "=?base64?", "?="

// EncodeHeader returns text as the value of an Mcp-Name or Mcp-Param header,
// wrapped in base64 if it would not otherwise arrive unchanged.
func EncodeHeader(text string) string {
	_, ambiguous := unwrap(text)
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if ambiguous || unprintable || strings.TrimSpace(text) != text {
		return base64Prefix + base64.StdEncoding.EncodeToString([]byte(text)) + base64Suffix
	}
	return text
}

// DecodeHeader undoes [EncodeHeader]. It reports false if the value is wrapped
// but does not hold base64.
func DecodeHeader(value string) (string, bool) {
	encoded, wrapped := unwrap(value)
	if !wrapped {
		return value, true
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", false
	}
	return string(text), true
}

func unwrap(value string) (encoded string, wrapped bool) {
	rest, ok := strings.CutPrefix(value, base64Prefix)
	return strings.TrimSuffix(rest, base64Suffix), ok && strings.HasSuffix(value, base64Suffix)
}

// OneLine puts a JSON message on one line, in place. In JSON a line break is
// only ever white space, but it would end an event's data or a message on a pipe.
func OneLine(message []byte) []byte {
	for _, lineBreak := range []byte("\n\r") {
		for rest := message; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	return message
}
