package runner_test

import (
	"slices"
	"strings"
	"testing"

	"remit/gateway/roster"
	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/runner/builtin"
	"remit/runner/scripted"
)

func TestATaskGoesThroughCallsAndAQuestionToASubmission(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		const big = `{"n":9007199254740993}`
		first := call("tracker__write", big, "tracker__write", `{"n":2}`)
		first.Text = "I will write <both> of them, naïvely."
		d := newDesk(t, setup{format: format, script: byTurn(first, call("ask_human", ask.Calls[0].Arguments, "tracker__read", ""))})
		task := d.work(wire.TaskWaitingInput)
		servertest.Same(t, "the requests before the answer", len(d.model.Requests()), 2)
		d.answer(task, "The blue one")
		d.await(task.ID, wire.TaskAwaitingApproval)

		d.wantNoRejection()
		servertest.Same(t, "the events", d.kinds(task.ID), "input model result result model result result input model result")
		servertest.Same(t, "the runs", d.outcomes(task.ID), "ended ended")
		servertest.Mentions(t, d.written(), big+` {"n":2}`)
		c := d.lastAsked()
		servertest.Mentions(t, c.System, "Be thorough.")
		servertest.Mentions(t, c.Turns[0].Text, assignment)
		servertest.Same(t, "the model's words", c.Turns[1].Text, first.Text)
		servertest.Same(t, "its arguments", c.Turns[1].Calls[0].Arguments, big)
		servertest.Same(t, "their result", c.Turns[2].Results[0].Text, big)
		servertest.Mentions(t, c.Turns[4].Text, "The blue one")
	})
}

func TestAMessageThatArrivesMidTurnFollowsItsResults(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		g := newGate()
		d := newDesk(t, setup{format: format, script: g.model(byTurn(call("tracker__read", "", "tracker__read", "")))})
		d.start("one", runner.Options{})
		id := d.assign()
		g.await(t)
		servertest.Must(d.lead.Comment(t.Context(), id, "Mind the labels"))(t)
		g.open()
		d.await(id, wire.TaskAwaitingApproval)
		d.wantNoRejection()
		servertest.Same(t, "the events", d.kinds(id), "input model result result input model result")
		servertest.Mentions(t, last(d.lastAsked().Turns).Text, "Mind the labels")
	})
}

func TestEveryKindOfToolAndResultReachesTheModel(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		odd := `{"name":"odd.name","inputSchema":{"type":"object","anyOf":[{"required":["a"]}],"properties":{"a":{"type":"array"},"$b":{}}}}`
		d := newDesk(t, setup{format: format, tools: []string{odd}, script: func(c scripted.Conversation) scripted.Reply {
			alias := c.Tools[slices.IndexFunc(c.Tools, func(name string) bool { return strings.Contains(name, "odd") })]
			return byTurn(call("tracker__write", "", "no_such_tool", "", "tracker__read", "", alias, `{"a":[]}`))(c)
		}})
		d.tracker.Handle("write", func(r *upstreamtest.Request) string { return r.Fail(-32000, "the disk is full") })
		d.tracker.Handle("read", func(*upstreamtest.Request) string {
			return upstreamtest.Text("start" + strings.Repeat("é", 100_000) + "end")
		})
		d.tracker.Handle("odd.name", func(*upstreamtest.Request) string {
			return `{"content":[{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="}],"structuredContent":{"width":7}}`
		})
		d.work(wire.TaskAwaitingApproval)
		d.wantNoRejection()
		results := last(d.lastAsked().Turns).Results
		servertest.Mentions(t, results[0].Text, "the disk is full")
		servertest.Mentions(t, results[1].Text, "unknown tool")
		servertest.Mentions(t, results[2].Text, "starté", "of 200008 bytes are left out", "éend")
		servertest.Mentions(t, results[3].Text, `{"width":7}`)
		servertest.Same(t, "the images", results[3].Images, 1)
		if !results[0].IsError && !strings.HasPrefix(results[0].Text, "Error: ") {
			t.Error("the error is not marked as one")
		}
	})
}

func TestArgumentsThatAreNotJSONAreNotSent(t *testing.T) {
	for _, format := range []string{roster.FormatAnthropic, roster.FormatOpenAIChat, roster.FormatOpenAIResponses} { // Google has no way to send them
		t.Run(format, func(t *testing.T) {
			d := newDesk(t, setup{format: format, script: byTurn(call("tracker__write", `{"n":`, "tracker__write", `{"n":1,"n":2}`, "tracker__write", `{"n":3}`))})
			d.work(wire.TaskAwaitingApproval)
			d.wantNoRejection()
			servertest.Same(t, "written", d.written(), `{"n":3}`)
			servertest.Mentions(t, last(d.lastAsked().Turns).Results[0].Text, "must be one JSON object")
		})
	}
}

func TestATurnThatIsCutOffMakesNoCall(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		long := call("tracker__write", `{"n":1}`, "tracker__write", `{"text":"`+strings.Repeat("word ", 2000)+`"}`)
		d := newDesk(t, setup{format: format, script: byRequest(long, write(2), long, long, long)})
		task := d.work(wire.TaskWaitingInput)
		servertest.Mentions(t, last(d.conversations()[1].Turns).Text, "was cut off", "None of its tool calls were made")
		servertest.Mentions(t, task.Questions[0].Text, "was cut off")

		d.answer(task, "Write less")
		d.await(task.ID, wire.TaskAwaitingApproval)
		d.wantNoRejection()
		servertest.Same(t, "written", d.written(), `{"n":2}`)
		servertest.Same(t, "the runs", d.outcomes(task.ID), "failed ended")
	})
}

func TestAnEmptyTurnEndsTheRunAndIsNotSentBack(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		d := newDesk(t, setup{format: format, script: byRequest(write(1), scripted.Reply{})})
		task := d.work(wire.TaskAwaitingApproval)
		d.wantNoRejection()
		servertest.Same(t, "the runs", d.outcomes(task.ID), "ended ended")
	})
}

func TestAChatGetsTheModelsLastWords(t *testing.T) {
	d := newDesk(t, setup{script: byTurn(call("tracker__read", ""), scripted.Reply{Text: "There are three."})})
	d.start("one", runner.Options{})
	chat := servertest.Must(d.lead.StartChat(t.Context(), wire.NewChat{Agent: "analyst", Project: d.project, Text: "How many?"}))(t)
	servertest.Same(t, "the reply", last(d.await(chat.ID, wire.TaskWaitingInput).Messages).Text, "There are three.")
}

func TestARunHasALimitOnTurns(t *testing.T) {
	d := newDesk(t, setup{script: func(scripted.Conversation) scripted.Reply { return write(1) }})
	d.start("one", d.builtin(builtin.Options{MaxTurns: 3}).options())
	servertest.Mentions(t, d.await(d.assign(), wire.TaskWaitingInput).Questions[0].Text, "took 3 turns")
	servertest.Same(t, "the calls", len(d.tracker.Calls()), 3)
}

func TestAnotherModelGoesOnWithTheConversation(t *testing.T) {
	d := newDesk(t, setup{script: func(c scripted.Conversation) scripted.Reply {
		return byTurn(write(slices.Index(formats, c.Format)), ask, write(9), ask)(c)
	}})
	task := d.work(wire.TaskWaitingInput)
	for _, d.format = range append(formats[1:], formats[3]) { // the last one twice, to go on from its own turns
		d.apply()
		d.answer(task, "Go on with "+d.format)
		task = d.await(task.ID, wire.TaskWaitingInput)
	}
	d.wantNoRejection()
	servertest.Same(t, "written", d.written(), `{"n":0} {"n":1} {"n":2} {"n":3} {"n":9}`)
	servertest.Mentions(t, d.lastAsked().Turns[0].Text, assignment, `to "tracker__write" with: "{\"n\":0}"`, "Go on with openai-chat")
}
