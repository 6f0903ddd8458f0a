package script

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"remit/gateway/plain"
)

// The steps that parts share. Each reports what the gateway said, since the
// user's own rules may refuse or hold anything.

const itemID = `\b(PU-\d+)\b`

// write makes a call that changes something, and returns its result unless it is held.
func (s *scene) write(tool, reason string, arguments args) string {
	arguments["remit_reason"] = "scripted: " + reason
	result := s.call(tool, arguments)
	if id := find(`^.{0,20}The call is held (?s:.*)with the id "(\w+)"`, result); id != "" {
		s.held = append(s.held, id)
		return ""
	}
	s.note("%s: %s", tool, firstLine(result))
	return result
}

// awaitDecisions waits until every held call is decided.
func (s *scene) awaitDecisions() {
	for _, id := range s.held {
		decision := s.await(heldNews + id).text
		s.note("%s", strings.NewReplacer(" check_held_call has its result.", "", ", so do not repeat it", "").Replace(decision))
	}
	s.held = nil
}

// create makes an item, and links it to another.
func (s *scene) create(item args, role, to string) {
	if id := find(`Created `+itemID, s.write("create_work_item", "it "+role+" "+to, item)); id != "" {
		s.own = id
		s.write("link_work_items", "to trace it", args{"from": id, "role": role, "to": to})
	}
}

// read returns an item's title and description, which are empty if it cannot be read.
func (s *scene) read(id string) (title, description string) {
	text := s.call("read_work_item", args{"ids": []string{id}})
	return find(`(?m)^# \S+ \(.*?\) (.*)`, text), find(`(?m)^description: ?(.*)`, text)
}

type question struct {
	Text    string   `json:"question"`
	Options []string `json:"options"`
}

// ask returns an answer to each question, or nil if it may not ask.
func (s *scene) ask(questions ...question) []string {
	if result := s.call("ask_human", args{"questions": questions}); !strings.Contains(result, "waits for the answers") {
		s.note("ask_human: %s", result)
		return nil
	}
	answers := make([]string, len(questions))
	for s.playing() && slices.Contains(answers, "") {
		text := s.await(answer).text
		for i, q := range questions {
			given := find(`(?s)Question: `+regexp.QuoteMeta(q.Text)+`\nAnswer: \s*(.*?)(?:\n\nQuestion: |\z)`, text)
			if !strings.HasPrefix(text, "Question: ") { // a comment answers them all
				given = text
			}
			answers[i] = cmp.Or(answers[i], plain.Collapse(given))
		}
	}
	return answers
}

// delegate hands a sub-task to a teammate, and sees it through.
func (s *scene) delegate(agent, title, description string) {
	id := find(`Sub-task (\w+) is given`, s.write("delegate", "it is "+agent+"'s trade", args{"agent": agent, "title": title, "description": description}))
	for id != "" && s.playing() {
		switch news := s.await(subtask + id).text; {
		case strings.HasPrefix(news, "I have questions"):
			s.call("answer_teammate", args{"task": id, "ask_person": true})
		case strings.HasPrefix(news, "Here is my result"):
			if made := find(`Created `+itemID, news); made != "" {
				title, _ := s.read(made)
				s.note("%s made %s, %s.", agent, made, title)
			}
			if strings.Contains(s.write("review_subtask", "a script approves any result", args{"task": id, "decision": "approve"}), "is approved") {
				return
			}
		default:
			s.note("%s: %s", id, news)
			return
		}
	}
}

// lookUp lists the items that a text names, or else those whose titles share a word with it.
func (s *scene) lookUp(text string) string {
	const most = 8
	terms := regexp.MustCompile(itemID).FindAllString(text, most)
	query := "id:(" + strings.Join(terms, " ") + ")"
	if len(terms) == 0 {
		if terms = regexp.MustCompile(`[a-z]{5,30}`).FindAllString(strings.ToLower(text), most); len(terms) == 0 {
			return "I found no word in it to search for."
		}
		for i, word := range terms {
			terms[i] = "title:" + strings.TrimSuffix(word, "s") + "*"
		}
		query = "type:(requirement risk testcase issue) AND (" + strings.Join(terms, " OR ") + ")"
	}
	hits := s.call("query_work_items", args{"query": query})
	if strings.HasPrefix(hits, "No hits") {
		return "I searched the project for its words, and found nothing."
	}
	return "I searched the project for its words: " + hits
}

// submit submits the report, and again each time that it is sent back.
func (s *scene) submit(headline string) {
	for s.playing() {
		s.awaitDecisions()
		summary := disclaimer + "\n\n- " + strings.Join(s.report, "\n- ")
		s.call("submit_for_approval", args{"headline": "Scripted: " + plain.Shorten(headline, 100), "summary": plain.Shorten(summary, 6000)})
		s.rework(s.await(feedback, answer))
	}
}

// rework cannot understand feedback, so it puts it where the next person will find it.
func (s *scene) rework(m message) {
	s.note("It was sent back with feedback, which a script can only record: %s", plain.Shorten(m.text, 200))
	if s.own != "" {
		s.write("comment", "to record the feedback", args{"id": s.own, "text": "Feedback, recorded by the scripted model: " + m.text})
	}
	if m.taught {
		s.write("propose_memory", "the feedback is meant as a rule", args{"text": plain.Shorten(m.text, 240)})
	}
}
