package scripted

import (
	"hash/maphash"
	"slices"
	"strings"
)

const (
	bytesPerToken  = 4
	tokensPerImage = 1000
)

func tokensIn(text string) int { return (len(text) + bytesPerToken - 1) / bytesPerToken }

// settings are what a request says about the form of its reply.
type settings struct {
	stream       bool
	streamUsage  bool // OpenAI chat's include_usage
	showThoughts bool // Google's includeThoughts
	thoughtless  bool
	capped       bool // MaxOutput applies, even if it is 0
	callPrefix   string
	custom       []string // OpenAI's tools that take any text
}

// A prompt gathers a request in the order in which the model would read it.
type prompt struct {
	Conversation
	settings
	open   []Call // calls that have no result yet
	tokens int

	explicitCache bool // only breakpoints are cached
	prefixes      []prefix
	breakpoints   []breakpoint
}

// A prefix is the prompt up to a place at which it can be cached.
type prefix struct {
	hash   uint64
	tokens int
}

type breakpoint struct {
	prefix int // an index in prefixes
	hour   bool
}

var hashSeed = maphash.MakeSeed()

// extend adds text, worth so many tokens, as one more prefix.
func (p *prompt) extend(kind, text string, tokens int) {
	var h maphash.Hash
	h.SetSeed(hashSeed)
	if len(p.prefixes) == 0 {
		h.WriteString(p.Format + " " + p.Model)
	} else {
		maphash.WriteComparable(&h, p.prefixes[len(p.prefixes)-1].hash)
	}
	h.WriteString(kind)
	h.WriteString(text)
	p.tokens += tokens
	p.prefixes = append(p.prefixes, prefix{h.Sum64(), p.tokens})
}

// count adds a block. An automatic cache can also match the start of one.
func (p *prompt) count(kind, text string) {
	const step = cacheStep * bytesPerToken
	for ; !p.explicitCache && len(text) > step; text = text[step:] {
		p.extend(kind, text[:step], cacheStep)
	}
	p.extend(kind, text, tokensIn(text))
}

func (p *prompt) turn(role string) *Turn {
	if p.speaker() != role {
		p.Turns = append(p.Turns, Turn{Role: role})
	}
	return &p.Turns[len(p.Turns)-1]
}

// speaker returns the role of the latest turn, if there is one.
func (p *prompt) speaker() string {
	if len(p.Turns) == 0 {
		return ""
	}
	return p.Turns[len(p.Turns)-1].Role
}

// addTool reports whether the name is new.
func (p *prompt) addTool(name, description string, schema []byte) bool {
	if slices.Contains(p.Tools, name) {
		return false
	}
	p.Tools = append(p.Tools, name)
	p.count("tool", name+description+string(schema))
	return true
}

func (p *prompt) addSystem(text string) {
	p.System = joinLines(p.System, text)
	p.count("system", text)
}

func (p *prompt) addText(role, text string) {
	if turn := p.turn(role); role == model {
		turn.Text += text // a client may keep a stream's pieces as they came
	} else {
		turn.Text = joinLines(turn.Text, text)
	}
	p.count(role, text)
}

// addImage adds an image or a file of the user's.
func (p *prompt) addImage(source string) {
	if results := p.turn(user).Results; len(results) > 0 {
		results[len(results)-1].Images++
	}
	p.extend("image", source, tokensPerImage)
}

func (p *prompt) addCall(call Call) {
	turn := p.turn(model)
	turn.Calls = append(turn.Calls, call)
	p.open = append(p.open, call)
	p.count("call"+call.ID, call.Tool+call.Arguments)
}

// addResult reports whether a call with that id was open.
func (p *prompt) addResult(id, text string, isError bool) bool {
	i := slices.IndexFunc(p.open, func(call Call) bool { return call.ID == id })
	if i >= 0 {
		p.answerCall(i, text, isError)
	}
	return i >= 0
}

func (p *prompt) answerCall(i int, text string, isError bool) {
	turn := p.turn(user)
	turn.Results = append(turn.Results, Result{Call: p.open[i], Text: text, IsError: isError})
	p.open = slices.Delete(p.open, i, i+1)
	p.count("result", text)
}

func (p *prompt) openIDs() string {
	var ids []string
	for _, call := range p.open {
		ids = append(ids, call.ID)
	}
	return strings.Join(ids, ", ")
}

func joinLines(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
}
