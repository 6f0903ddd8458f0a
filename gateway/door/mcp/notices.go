package mcp

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway"
	"remit/gateway/tools"
)

// relayNotices passes a tool's progress and log messages to a client that wants them.
func (d *Door) relayNotices(x *exchange, call *gateway.Call) {
	if !x.stateless {
		x.level, _ = d.logLevels.Peek(x.client())
	}
	if x.progressToken == nil && x.level == "" || !x.acceptsStream() {
		return
	}
	call.Progress, call.LogLevel = x.progressToken != nil, x.level
	call.Notify = func(method string, params []byte) {
		switch {
		case method == "notifications/progress" && call.Progress:
			if params, err := tools.SetMember(params, "progressToken", x.progressToken); err == nil {
				x.notify(method, params)
			}
		case method == "notifications/message" && reaches(params, x.level):
			x.notify(method, params)
		}
	}
}

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

var errLevel = fmt.Errorf("the log level must be one of %s", strings.Join(logLevels, ", "))

// maxLogLevels is how many clients' levels are remembered. The oldest is forgotten.
const maxLogLevels = 10_000

// reaches reports whether a log message is at the wanted level or above.
func reaches(params []byte, wanted string) bool {
	var message struct {
		Level string `json:"level"`
	}
	floor := slices.Index(logLevels, wanted)
	return floor >= 0 && json.Unmarshal(params, &message) == nil && slices.Index(logLevels, message.Level) >= floor
}

func (d *Door) setLevel(x *exchange) *fault {
	if x.level == "" {
		return newFault(http.StatusBadRequest, jsonrpc.CodeInvalidParams, "%v", errLevel)
	}
	d.logLevels.Add(x.client(), x.level)
	x.succeed(x.id, []byte("{}"))
	return nil
}
