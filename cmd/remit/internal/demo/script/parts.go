package script

import (
	"cmp"
	"slices"
	"strings"

	"remit/runner/scripted"
)

const disclaimer = "I am the demo's scripted model, not an AI. My calls and their results are real."

// Sample is a task for which the script has a part.
type Sample struct {
	Agent string `json:"agent"`
	Title string `json:"title"`
	Shows string `json:"shows"`

	play func(*scene)
}

// Samples are the sample tasks, one for each agent.
var Samples = []Sample{
	{"analyst", "Make PU-10 testable", "questions, held changes, a delegation", makeTestable},
	{"tester", testCaseFor + "PU-14", "work that needs only a review", func(s *scene) { writeTestCase(s, "PU-14") }},
	{"designer", "Illustrate PU-13", "a held image", illustrate},
	{"triager", "List the open issues", "an access question", listIssues},
}

// Opening are the tasks that a new demo starts by itself.
var Opening = []Sample{
	{"analyst", "Set the loudness at night", "a question", setNightLoudness},
	{"tester", "Make PU-7 measurable", "a held change", makeMeasurable},
}

const testCaseFor = "Write a test case for "

// Reply is the [scripted.Script].
func Reply(c scripted.Conversation) scripted.Reply {
	s := newScene(c)
	if task, found := s.take(assignment); found {
		title := firstLine(task.text)
		work(s, title, task.text)
		s.submit(title)
	} else {
		chat(s)
	}
	return *s.reply
}

func work(s *scene, title, task string) {
	parts := slices.Concat(Samples, Opening)
	i := slices.IndexFunc(parts, func(sample Sample) bool { return strings.EqualFold(sample.Title, strings.TrimSuffix(title, ".")) })
	if i >= 0 {
		parts[i].play(s)
	} else if id := find("^"+testCaseFor+itemID, title); id != "" {
		writeTestCase(s, id)
	} else {
		s.note("I have no script for this task, so I have not done it, and changed nothing. For real work, start the demo with --model.")
		s.note("%s", s.lookUp(task))
	}
}

func makeTestable(s *scene) {
	const id = "PU-10"
	_, before := s.read(id)
	answers := s.ask(
		question{"For how long may an alarm be silenced?", []string{"60 seconds", "2 minutes", "5 minutes"}},
		question{"What shall the pump do if a second alarm comes up meanwhile?", []string{"sound it at once", "show it, and stay silent"}})
	if answers == nil {
		return
	}
	s.create(args{
		"type": "requirement", "title": "A second alarm during a pause",
		"description": "If a second alarm comes up while one is silenced, the pump shall " + strings.TrimSuffix(answers[1], ".") + ".",
	}, "refines", id)
	wanted := "The user shall be able to silence an alarm for " + strings.TrimSuffix(answers[0], ".") + ", after which it shall sound again."
	s.write("update_field", "a test needs a figure", args{"id": id, "field": "description", "value": wanted})
	s.write("update_fields", "it can now be tested", args{"id": id, "fields": args{"verificationMethods": []string{"test"}}})
	s.awaitDecisions()
	if _, now := s.read(id); now == before && now != wanted {
		s.note("%s reads as before, so I asked for no test case.", id)
		return
	}
	s.delegate("tester", testCaseFor+id, "The requirement now has a figure to test against.")
}

func setNightLoudness(s *scene) {
	const id = "PU-9"
	s.read(id)
	answers := s.ask(question{
		"PU-9 lets staff turn an alarm down to 45 dB(A). What is the quietest that it may be at night, when fewer are on the ward?",
		[]string{"45 dB(A)", "55 dB(A)", "60 dB(A)"},
	})
	if answers != nil {
		s.create(args{
			"type": "requirement", "title": "Alarm loudness at night",
			"description": "In night mode, a high-priority alarm shall be no quieter than " + strings.TrimSuffix(answers[0], ".") + " at 1 m.",
		}, "refines", id)
	}
}

func makeMeasurable(s *scene) {
	const id = "PU-7"
	s.read(id)
	s.write("update_field", "a test needs a time limit, and a rate at which to measure", args{
		"id": id, "field": "description",
		"value": "Within 10 seconds of an occlusion alarm, the pump shall run backwards until clearing the line would release less than 0.3 mL, measured at 25 mL/h.",
	})
}

func writeTestCase(s *scene, id string) {
	title, description := s.read(id)
	if title == "" {
		s.note("I could not read %s, so I wrote no test case.", id)
		return
	}
	s.create(args{
		"type": "testcase", "title": "Test: " + title, "description": "Checks [[" + id + "]]. The scripted model filled in a template.",
		"steps": []args{
			{"step": "Prepare", "description": "Start an infusion at 25 mL/h.", "expectedResult": "The pump runs."},
			{"step": "Check", "description": "Bring about the case that the requirement describes.", "expectedResult": cmp.Or(description, title)},
		},
	}, "verifies", id)
}

func illustrate(s *scene) {
	drawn := s.call("tracker__render_display", args{"rate": 2.5})
	if image := find(`\b(img-\w+)`, drawn); image != "" {
		s.write("add_image", "it shows the smaller decimal", args{"id": "PU-13", "image": image})
	} else {
		s.note("tracker__render_display: %s", drawn)
	}
}

func listIssues(s *scene) {
	// Only a call has the gateway ask for a scope, so without one it names any repository.
	scope := strings.Split(cmp.Or(find(`(?m)^- tracker: (.*)`, s.instructions), "pump/firmware"), ", ")
	for i := 0; i < len(scope) && s.playing(); {
		issues := s.call("tracker__list_issues", args{"repo": scope[i]})
		if strings.Contains(issues, "scope.locked") {
			if strings.Contains(s.await(answer).text, "stays locked") {
				s.note("I was given no repository, so I listed nothing.")
				return
			}
			continue
		}
		s.note("%s", issues)
		i++
	}
}

// chat looks up each message's words, and proposes the agent's sample task once.
func chat(s *scene) {
	reply := []string{disclaimer}
	agent := find(`^You are ([\w.-]+)`, s.instructions)
	for first := true; ; first = false {
		m, found := s.take(remark, answer)
		if !found {
			break
		}
		reply = []string{disclaimer, s.lookUp(m.text)}
		if i := slices.IndexFunc(Samples, func(sample Sample) bool { return sample.Agent == agent }); first && i >= 0 {
			proposed := s.call("propose_task", args{"title": Samples[i].Title, "description": "A sample task, which shows " + Samples[i].Shows + "."})
			reply = append(reply, "The task that I have a script for is “"+Samples[i].Title+"”. "+proposed)
		}
	}
	s.say(strings.Join(reply, "\n\n"))
}
