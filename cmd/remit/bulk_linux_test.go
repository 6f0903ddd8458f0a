package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

// The servers here stand in for MCP servers and a provider. They keep nothing, so that replies can be of any size.

// textLine is 64 bytes of the inside of a JSON string, with an escape as real text has them.
var textLine = strings.Repeat("word ", 12) + `. \n`

var text = sync.OnceValue(func() string { return strings.Repeat(textLine, (maxResult+1<<20)/64) })

func textOf(size int) string { return text()[:size&^63] }

// reply is the argument that gives the form of a result and its size. A resource's URI has the same.
func reply(form string, size int) string { return fmt.Sprintf(`"reply":"%s-%d"`, form, size) }

var bulkRequest = regexp.MustCompile(`"id":("[^"]*"),"method":"([^"]*)"(?:.*"(?:reply":"|bulk://)(\w+)-(\d+)")?`)

const listEntries = 8000

// bulkResult returns the result of a method, or nil if it is not one with a large result.
func bulkResult(method string, size int) []string {
	switch method {
	case "tools/call":
		return []string{`{"content":[{"type":"text","text":"`, textOf(size), `"}]}`}
	case "resources/read":
		return []string{`{"cacheScope":"public","contents":[{"text":"`, textOf(size), `"}]}`}
	case "resources/list":
		parts := []string{`{"resources":[`}
		for n := range listEntries {
			parts = append(parts, fmt.Sprintf(`{"uri":"bulk://%d","description":"`, n), textOf(4<<10), `"},`)
		}
		return append(parts[:len(parts)-1], `"}]}`)
	}
	return nil
}

// bulkEcho declares its arguments, so that the gateway checks them.
var bulkEcho = st.ToolTaking("echo", `"properties":{"repo":{"type":"string"},"text":{"type":"string"}}`)

func startBulkServer(t testing.TB, tools ...string) string {
	up := upstreamtest.New(t, upstreamtest.Options{NoGET: true})
	up.SetTools(append(tools, bulkEcho, st.ToolTaking("write", ""))...)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		head, _ := io.ReadAll(io.LimitReader(r.Body, margin))
		_, _ = io.Copy(io.Discard, r.Body)
		id, method, form, size := readBulkRequest(head)
		w.Header().Set("Content-Type", "application/json")
		switch result := bulkResult(method, size); {
		case r.URL.Path != "/mcp":
			size := map[bool]int{true: maxResult - margin}[bytes.Contains(head, []byte("at length"))]
			_, _ = io.Copy(w, joined(`{"usage":{"input_tokens":1,"output_tokens":1},"content":[{"type":"text","text":"`, textOf(size), `"}]}`))
		case result == nil:
			r.Body = io.NopCloser(bytes.NewReader(head))
			up.ServeHTTP(w, r)
		default:
			parts := slices.Concat([]string{`{"jsonrpc":"2.0","id":` + id + `,"result":`}, result, []string{"}"})
			switch form {
			case "sse":
				w.Header().Set("Content-Type", "text/event-stream")
				parts = slices.Concat([]string{"data: "}, parts, []string{"\n\n"})
			case "slow":
				time.Sleep(3 * time.Second)
			case "json":
				w.Header().Set("Content-Length", fmt.Sprint(lengthOf(parts)))
			}
			_, _ = io.Copy(w, joined(parts...))
		}
	}))
	t.Cleanup(web.Close)
	return web.URL
}

func readBulkRequest(head []byte) (id, method, form string, size int) {
	if parts := bulkRequest.FindStringSubmatch(string(head)); parts != nil {
		id, method, form = parts[1], parts[2], parts[3]
		size, _ = strconv.Atoi(parts[4])
	}
	return id, method, form, size
}

const bulkChild = "REMIT_TEST_BULK_CHILD"

// bulkCommand is how a team file reaches the stdio server.
func bulkCommand(t testing.TB) string {
	return fmt.Sprintf("command: [%q], env: {%s: \"1\"}", st.Must(os.Executable())(t), bulkChild)
}

// With that variable set, the test binary is a stdio server. It shares the gateway's cap, so it holds no result in memory.
func init() {
	if os.Getenv(bulkChild) == "" {
		return
	}
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	for in := bufio.NewScanner(os.Stdin); in.Scan(); _ = out.Flush() {
		id, method, _, size := readBulkRequest(in.Bytes())
		if id == "" {
			continue
		}
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,`, id)
		switch method {
		case "initialize":
			fmt.Fprintln(out, `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}`)
		case "tools/list":
			fmt.Fprintln(out, `"result":{"tools":[`+bulkEcho+`]}}`)
		case "tools/call":
			fmt.Fprint(out, `"result":{"content":[{"type":"text","text":"`)
			for range size / len(textLine) {
				_, _ = out.WriteString(textLine)
			}
			fmt.Fprintln(out, `"}]}}`)
		default:
			fmt.Fprintln(out, `"error":{"code":-32601,"message":"method not found"}}`)
		}
	}
	os.Exit(0)
}

func joined(parts ...string) io.Reader {
	readers := make([]io.Reader, len(parts))
	for i, part := range parts {
		readers[i] = strings.NewReader(part)
	}
	return io.MultiReader(readers...)
}

func lengthOf(parts []string) (n int64) {
	for _, part := range parts {
		n += int64(len(part))
	}
	return n
}
