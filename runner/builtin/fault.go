package builtin

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/plain"
)

// A fault is an error that the gateway or a provider answered with.
type fault struct {
	status     int // 0 if it came in a stream
	code       string
	message    string
	judged     bool // it is the gateway's decision
	retryAfter time.Duration
}

// readFault reads an error in any provider's form, or the gateway's.
func readFault(body []byte) *fault {
	var e struct {
		Error struct {
			Code    jsontext.Value `json:"code"`
			Type    string         `json:"type"`
			Message string         `json:"message"`
		} `json:"error"`
		Code    jsontext.Value `json:"code"`
		Message string         `json:"message"`
		Detail  string         `json:"detail"`
	}
	_ = json.Unmarshal(bytes.Trim(body, "[] \r\n"), &e, asItCame) // anything else is shown as it is
	message := cmp.Or(e.Error.Message, e.Message, e.Detail, strings.TrimSpace(string(body)))
	return &fault{code: string(e.Error.Code) + string(e.Code) + e.Error.Type, message: plain.Shorten(strings.ToValidUTF8(message, "?"), 2000)}
}

func (f *fault) Error() string {
	if f.status == 0 {
		return f.message
	}
	return fmt.Sprintf("status %d: %s", f.status, f.message)
}

func (f *fault) refused() bool {
	return f.judged && (f.status == http.StatusPaymentRequired || f.status == http.StatusForbidden)
}

func (f *fault) invalid() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// Providers have no common code for this.
var tooLong = regexp.MustCompile(`(?i)(prompt|input) is too long|context[ _](length|window|limit|size)|input token count.*exceeds|maximum prompt length`)

func (f *fault) tooLong() bool {
	return f.status == http.StatusRequestEntityTooLarge || (f.invalid() || f.status == 0) && tooLong.MatchString(f.code+" "+f.message)
}

func (f *fault) passing() bool {
	return f.status >= 500 || f.status == http.StatusTooManyRequests || f.status == http.StatusRequestTimeout || f.status == 0 && !f.tooLong()
}
