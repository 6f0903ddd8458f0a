// Package script writes the replies of the demo's scripted model.
//
// It keeps nothing between requests. A part is a plain function that is played
// from its start each time: the steps that the conversation already has return
// what happened then, and the first that it lacks is the reply.
package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/runner/scripted"
)

// A scene is one playing of a part. Once it has a reply, its steps do nothing.
type scene struct {
	instructions string
	results      map[string][]string // by tool; those that no step has taken yet
	messages     []message           // likewise
	reply        *scripted.Reply

	report []string // what has happened, for the summary
	held   []string // the ids of calls that it has yet to hear about
	own    string   // an item that the agent made
}

// A message is one that the gateway told the agent.
type message struct {
	heading, text string
	taught        bool // it is feedback that came with Teach
}

// How the gateway's headings begin.
const (
	assignment = "Your task"
	remark     = "A message"
	answer     = "An answer"
	feedback   = "Your result is sent back"
	teach      = "Teach"
	heldNews   = "Held call "
	subtask    = "Sub-task "
)

var messageForm = regexp.MustCompile(`(?m)^(\S.*, from .*):((?:\n  .*)*)`)

func newScene(c scripted.Conversation) *scene {
	s := &scene{instructions: c.System, results: map[string][]string{}}
	for _, turn := range c.Turns {
		for _, r := range turn.Results {
			s.results[r.Call.Tool] = append(s.results[r.Call.Tool], r.Text)
		}
		if turn.Role != "user" {
			continue
		}
		for _, m := range messageForm.FindAllStringSubmatch(turn.Text, -1) {
			if strings.HasPrefix(m[1], teach) && len(s.messages) > 0 {
				s.messages[len(s.messages)-1].taught = true
			}
			if id := find(`This was your held call (\w+)`, m[2]); id != "" { // a person's edit is a call of its own
				m[1] = heldNews + id
			}
			s.messages = append(s.messages, message{heading: m[1], text: strings.TrimSpace(strings.ReplaceAll(m[2], "\n  ", "\n"))})
		}
	}
	return s
}

func (s *scene) playing() bool { return s.reply == nil }

// say ends the agent's turn.
func (s *scene) say(text string) {
	if s.playing() {
		s.reply = &scripted.Reply{Text: text}
	}
}

// args are a call's arguments.
type args map[string]any

// call returns what a tool answered.
func (s *scene) call(tool string, arguments args) (result string) {
	switch earlier := s.results[tool]; {
	case !s.playing():
	case len(earlier) > 0:
		result, s.results[tool] = earlier[0], earlier[1:]
	default:
		text, _ := json.Marshal(arguments, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // texts and lists always encode
		s.reply = &scripted.Reply{Calls: []scripted.Call{{Tool: tool, Arguments: string(text)}}}
	}
	return result
}

// take returns the next message whose heading begins in one of those ways, if there is one.
func (s *scene) take(headings ...string) (m message, found bool) {
	i := slices.IndexFunc(s.messages, func(m message) bool {
		return slices.ContainsFunc(headings, func(h string) bool { return strings.HasPrefix(m.heading, h) })
	})
	if i < 0 || !s.playing() {
		return m, false
	}
	m = s.messages[i]
	s.messages = slices.Delete(s.messages, i, i+1)
	return m, true
}

// await is take for a message that is sure to come.
func (s *scene) await(headings ...string) message {
	m, found := s.take(headings...)
	if !found {
		s.say("The scripted model waits for news.")
	}
	return m
}

// note adds an entry to the summary's list.
func (s *scene) note(format string, a ...any) {
	s.report = append(s.report, strings.ReplaceAll(fmt.Sprintf(format, a...), "\n", "\n  "))
}

// find returns what a pattern's first group matches, or "".
func find(pattern, text string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
