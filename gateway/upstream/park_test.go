//go:build !race

package upstream_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"remit/gateway/inflight"
	"remit/gateway/upstream"
	"remit/gateway/upstream/upstreamtest"
)

// It is not parallel, since it fills a share of the process's room for replies.
func TestAnAgentThatLeavesLargeResultsUnreadStallsNobodyElse(t *testing.T) {
	const calls, fit = 4, 2 // an echo is twice its arguments, and weighs twice that
	cfg, log := childConfig(t, upstreamtest.Options{})
	c := open(t, cfg)
	echo := func(agent string, size int) upstream.Result {
		args := fmt.Appendf(nil, `{"text":"%s"}`, strings.Repeat("x", size))
		result, err := c.Call(t.Context(), upstream.Call{Tool: "echo", Agent: agent, Args: args})
		if err != nil || !bytes.HasSuffix(result.JSON, append(args, '}')) {
			t.Errorf("%s got %d bytes, and %v", agent, len(result.JSON), err)
		}
		return result
	}
	unread := make(chan upstream.Result, calls)
	for range calls {
		go func() { unread <- echo("deaf", 12<<20) }()
	}
	eventually(t, "the agent has its share, and the rest is on disk", func() bool {
		return len(unread) == fit && count(log(), "tools/call") == calls && inflight.Taken()["on_disk"] >= (calls-fit)*24<<20
	})
	echo("other", 1).Release()
	echo("other", inflight.SmallReply).Release()
	if len(unread) != fit {
		t.Errorf("it has %d results in memory", len(unread))
	}
	for range calls {
		(<-unread).Release()
	}
	if left := inflight.Taken()["on_disk"]; left != 0 {
		t.Errorf("%d bytes are left on disk", left)
	}
}
