//go:build !race

package confined_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

// An experience is what an agent was given and what was recorded of it, without what differs from one task to the next.
type experience struct {
	instructions, transcript string
	tools                    []string
}

// incidental matches a call's id, and the lines that Codex puts before each result.
var incidental = regexp.MustCompile(`\w+_scripted_\w+|Wall time: [\d.]+ seconds\nOutput:\n`)

// errand takes an agent through a call, a hold, a turn that earns a reminder, and a submission.
func errand(d *desk) experience {
	d.say(d.call("my-tracker__read", `{"n":1}`), d.call("my-tracker__write", `{"n":2}`), scripted.Reply{Text: "It waits."}, scripted.Reply{Text: "That is all."})
	d.work(wire.TaskWaitingChanges)
	held := d.approve()
	d.await(wire.TaskAwaitingApproval)

	general := strings.NewReplacer(d.gateway.URL, "URL", held, "HELD", d.task, "TASK", d.project, "PROJECT")
	c, _ := d.lastAsked()
	return experience{general.Replace(c.System), general.Replace(incidental.ReplaceAllString(d.transcript(), "")), c.Tools}
}

func TestAProgramHasWhatTheBuiltInHarnessHas(t *testing.T) {
	each(t, func(t *testing.T, d *desk) {
		var want experience
		if !t.Run("builtin", func(t *testing.T) {
			want = errand(newDesk(t, maker{harness: roster.HarnessBuiltin, format: d.format, model: d.model}, nil))
			st.Mentions(t, want.transcript, assignment, "held", "A reminder", "All is tidy.")
			st.Mentions(t, want.instructions, "You are coder", `Be "thorough".`)
		}) {
			return
		}
		got := errand(d)
		st.Same(t, "the transcript", got.transcript, want.transcript)

		// The one sentence that differs says with what an agent can act.
		const means = "You act only through tools. Each call is judged by your organisation's policy and recorded."
		st.Mentions(t, got.instructions, strings.Split(strings.Replace(want.instructions, means, "", 1), "\n")...)

		remits := slices.DeleteFunc(got.tools, func(name string) bool { return !strings.HasPrefix(name, d.named("")) })
		st.Same(t, "the tools", sorted(remits), sorted(strings.Fields(joined(want.tools, d.named))))
	})
}

func sorted(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }
