package upstream_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"remit/gateway/upstream"
	"remit/gateway/upstream/upstreamtest"
)

// benchmark makes calls from 32 goroutines, with arguments of each size.
func benchmark(b *testing.B, config func(b *testing.B, result string) upstream.Config) {
	for _, size := range []int{200, 100_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			text := strings.Repeat("the pump shall stop within two seconds ", size/39+1)[:size]
			call := upstream.Call{Tool: "echo", Args: []byte(`{"text":"` + text + `"}`)}
			c := open(b, config(b, upstreamtest.Text(text)))
			mustCall(b, c, "echo", `{}`)
			b.SetParallelism(max(1, 32/runtime.GOMAXPROCS(0)))
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					result, err := c.Call(b.Context(), call)
					if err != nil {
						b.Error(err)
					}
					result.Release()
				}
			})
		})
	}
}

// canned answers calls without parsing them, so that its own cost, which is
// measured along with the client's, stays small.
func canned(contentType, before, after string, secrets ...string) func(*testing.B, string) upstream.Config {
	return func(b *testing.B, result string) upstream.Config {
		server := upstreamtest.New(b, upstreamtest.Options{})
		rest := []byte(`,"result":` + result + `}` + after)
		return upstream.Config{Secrets: secrets, URL: serve(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			head := make([]byte, 64)
			n, _ := io.ReadFull(r.Body, head)
			start, _, isCall := bytes.Cut(head[:n], []byte(`,"method":"tools/call"`))
			if !isCall {
				r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(head[:n]), r.Body))
				server.ServeHTTP(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", contentType)
			if before == "" {
				w.Header().Set("Content-Length", strconv.Itoa(len(start)+len(rest)))
			}
			fmt.Fprint(w, before, string(start))
			_, _ = w.Write(rest)
		})).URL}
	}
}

func BenchmarkJSON(b *testing.B) { benchmark(b, canned("application/json", "", "")) }

func BenchmarkJSONMasked(b *testing.B) {
	benchmark(b, canned("application/json", "", "", "tok_4f9Zq81LmXv02Rd7"))
}

func BenchmarkSSE(b *testing.B) { benchmark(b, canned("text/event-stream", "data: ", "\n\n")) }

// BenchmarkStdio includes the child's work, and its echo is twice the size.
func BenchmarkStdio(b *testing.B) {
	benchmark(b, func(b *testing.B, _ string) upstream.Config {
		cfg, _ := childConfig(b, upstreamtest.Options{})
		return cfg
	})
}
