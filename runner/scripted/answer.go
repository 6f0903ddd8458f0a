package scripted

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"time"
)

// thought is what the model thinks before each reply.
const thought = "Scripted thought"

// An answer is a reply cut to the request's cap and billed. It keeps nothing of
// the prompt, so that a held stream takes little memory.
type answer struct {
	Reply
	settings
	bill
	format, model string
	id            string // the part that the ids of the reply, its items and its calls share
	created       int64
	thoughts      int  // tokens
	cut           bool // stopped by the cap
}

func newAnswer(p *prompt, reply Reply, input bill) *answer {
	a := &answer{
		Reply: reply, settings: p.settings, bill: input, format: p.Format, model: p.Model,
		id: "scripted_" + rand.Text()[:16], created: time.Now().Unix(),
	}
	if !p.thoughtless && (reply.Text != "" || len(reply.Calls) > 0) {
		a.thoughts = a.spend(tokensIn(thought), p)
	}
	a.Text = a.write(reply.Text, p)
	a.Calls = nil
	for i, call := range reply.Calls {
		if a.spend(tokensIn(call.Tool), p); a.cut {
			break
		}
		call.ID = fmt.Sprintf("%s_%s_%d", p.callPrefix, a.id, i)
		call.Arguments = a.write(cmp.Or(call.Arguments, "{}"), p)
		a.Calls = append(a.Calls, call)
	}
	a.spend(max(0, reply.OutputTokens-a.usage.Output), p)
	return a
}

// spend bills as many of n output tokens as the cap leaves, and returns that number.
func (a *answer) spend(n int, p *prompt) int {
	if left := p.MaxOutput - a.usage.Output; p.capped && n > left {
		n, a.cut = left, true
	}
	a.usage.Output += n
	return n
}

func (a *answer) write(text string, p *prompt) string {
	return head(text, a.spend(tokensIn(text), p)*bytesPerToken)
}

// stop picks among a format's words for why the model stopped.
func (a *answer) stop(done, calling, cut string) string {
	switch {
	case a.cut:
		return cut
	case len(a.Calls) > 0:
		return calling
	default:
		return done
	}
}

// promptTokens is the input as OpenAI and Google count it, cached tokens included.
func (a *answer) promptTokens() int { return a.usage.Input + a.usage.CacheRead + a.usage.CacheWrite }
