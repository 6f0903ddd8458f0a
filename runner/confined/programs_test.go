//go:build !race

package confined_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner/scripted"
	"remit/sandbox"
	"remit/sandbox/sandboxtest"
)

const repository = "http://" + sandbox.Gateway + "/git/code/acme/app.git"

// lookAround prints every process's environment and arguments, and the files that were made for the sandbox or in it.
const lookAround = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n' > ~/seen; ` +
	`find /etc /run /tmp -type f -size -200k -not -path '/run/remit/programs/*' -exec cat {} + >> ~/seen 2>/dev/null`

// dial returns commands that try the test's servers without the proxy.
func dial(urls ...string) string {
	return joined(urls, func(url string) string { return "; curl -s --noproxy '*' " + url + "; echo curl exits $?" })
}

func TestAnAgentWorksOnCode(t *testing.T) { everywhere(t, workOnCode) }

func TestAModelNeedNotBeKnownToItsProgram(t *testing.T) {
	eachOf(t, []maker{claudeUnknown, gptUnknown}, workOnCode)
}

func workOnCode(t *testing.T, d *desk) {
	d.git.Create("acme/app")
	main := d.git.Ref("acme/app", "main")
	d.say(
		d.sh("git clone -q "+repository+" /workspace/app && cd /workspace/app && echo mended >> README.md && git commit -qam Mend && git push origin HEAD:refs/heads/agent/x"),
		d.sh("git -C /workspace/app push origin HEAD:main; true"),
		d.sh(lookAround+dial(d.git.URL, d.tracker.URL, d.gateway.URL)),
		d.call("my-tracker__read", `{"n":1}`),
		d.call("my-tracker__write", `{"n":2}`),
		scripted.Reply{Text: "It waits for approval."},
		d.sh("cat /workspace/app/README.md"),
	)
	d.work(wire.TaskWaitingChanges)
	st.Mentions(t, d.results()[0], "[new branch]")
	st.Same(t, "the pushed commit", d.git.Bare("acme/app").Git("log", "-1", "--format=%an %s", "agent/x"), "coder Mend")
	st.Same(t, "main", d.git.Ref("acme/app", "main"), main)
	st.Same(t, "the pushes that reached the server", d.git.Pushes(), 1)
	st.Mentions(t, d.results()[1], "remote rejected", "main")
	st.Same(t, "the servers that the shell could not connect to", strings.Count(d.results()[2], "curl exits 7"), 3)
	st.Same(t, "the calls before approval", len(d.tracker.Calls()), 1)

	d.approve()
	d.await(wire.TaskAwaitingApproval)
	st.Same(t, "the calls", joined(d.tracker.Calls(), func(r upstreamtest.Request) string { return r.Args }), `{"n":1} {"n":2}`)
	st.Same(t, "the transcript", d.outline(), "input shell result shell result shell result my-tracker__read result my-tracker__write error model "+
		"input shell result submit_for_approval result")
	st.Same(t, "the runs", d.outcomes(), "ended ended")
	st.Mentions(t, d.results()[5], "mended")
	st.Same(t, "the requests, of which none follows the submission", len(d.conversations()), 8)
	d.wantCalls(6)

	c, _ := d.lastAsked()
	st.Mentions(t, c.System, "You are coder", `Be "thorough".`)
	st.Mentions(t, strings.Join(c.Tools, " "), "tracker__odd_name_")
	st.Same(t, "the cap", c.MaxOutput, 2000)
	st.Same(t, "the model", c.Model, d.model)
	wantNoSecretInside(t, d)
}

// wantNoSecretInside searches the sandbox's files, with what [lookAround] saw while the program ran.
func wantNoSecretInside(t *testing.T, d *desk) {
	var files strings.Builder
	st.Must(0, d.pool.Run(t.Context(), d.task, sandbox.Command{
		Args: []string{"find", sandbox.Home, sandbox.Workspace, "-type", "f", "-exec", "cat", "{}", "+"}, Stdout: &files,
	}))(t)
	for _, mark := range []string{"GIT_AUTHOR_NAME=coder", "\n--strict-", "BEGIN CERTIFICATE", assignment} {
		if !strings.Contains(files.String(), mark) {
			t.Errorf("the search missed %q, so it could have missed a secret", mark)
		}
	}
	for _, secret := range append(d.tokens, modelKey, d.git.Secret, d.gateway.AdminToken()) {
		if strings.Contains(files.String(), secret) {
			t.Errorf("the sandbox has the secret %s", secret)
		}
	}
}

func TestAnAgentWaitsAndGoesOnInItsSession(t *testing.T) {
	each(t, func(t *testing.T, d *desk) {
		d.say(scripted.Reply{Text: "I think that is all."}, d.ask())
		task := d.work(wire.TaskWaitingInput)
		_, told := d.lastAsked()
		st.Mentions(t, told, "A reminder")

		d.answer(task, "The second.")
		d.await(wire.TaskAwaitingApproval)
		_, told = d.lastAsked()
		st.Mentions(t, told, "The second.")

		st.Must(d.lead.SendBack(t.Context(), d.task, wire.TaskReview{Submission: 1, Feedback: "Shorter, please."}))(t)
		d.await(wire.TaskAwaitingApproval)
		_, told = d.lastAsked()
		st.Mentions(t, told, "Shorter, please.")
		st.Same(t, "the transcript", d.outline(), "input model input ask_human result input submit_for_approval result input submit_for_approval result")
		st.Same(t, "the requests", len(d.conversations()), 4)
		d.wantCalls(2)
	})
}

func TestAMessageReachesAnAgentAtWork(t *testing.T) {
	each(t, func(t *testing.T, d *desk) {
		d.then(func() scripted.Reply {
			if _, err := d.lead.Comment(t.Context(), d.task, "Use British spelling."); err != nil {
				t.Error(err)
			}
			return d.sh("echo working")
		})
		d.work(wire.TaskAwaitingApproval)
		_, told := d.lastAsked()
		st.Mentions(t, told, "from the person lead", "Use British spelling.")
		st.Same(t, "the transcript", d.outline(), "input shell result input submit_for_approval result")
		st.Same(t, "the runs", d.outcomes(), "ended")
		d.wantCalls(1)
	})
}

func TestSpendStopsBeforeTheBudget(t *testing.T) {
	everywhere(t, func(t *testing.T, d *desk) {
		const budget = 150_000 // in millionths of a dollar
		d.edit("budget_usd: 1000", "budget_usd: 0.15", "output_usd: 4", "output_usd: 20")
		for range 10 {
			// The model writes less than any cap that the budget leaves it.
			d.then(func() scripted.Reply {
				c, _ := d.lastAsked()
				reply := d.sh("true")
				reply.OutputTokens = c.MaxOutput - 1
				return reply
			})
		}
		st.Mentions(t, d.work(wire.TaskPaused).Note, "budget")
		used, asked := d.server.Total(), len(d.conversations())
		if cost := used.Input + used.CacheRead + used.CacheWrite*5/4 + 20*used.Output; cost > budget || asked < 2 {
			t.Errorf("%d requests cost %d", asked, cost)
		}
		st.Same(t, "the runs", d.outcomes(), "refused")
		st.Same(t, "the refusals", len(d.gateway.Ledger(wire.LedgerFilter{Task: d.task, Effect: "refuse", Kind: "model"})), 1)

		d.mu.Lock()
		d.script = nil
		d.mu.Unlock()
		d.edit()
		st.Eventually(t, "the task goes on", func() bool { return d.outcomes() != "refused" })
		d.await(wire.TaskAwaitingApproval)
		d.wantCalls(asked)
	})
}

func TestAProvidersFaultsAreOutlasted(t *testing.T) {
	each(t, func(t *testing.T, d *desk) {
		half, long := d.sh("echo twice >> count"), d.sh("echo cut >> count")
		half.Break, long.OutputTokens = true, 5000
		d.say(scripted.Reply{Status: http.StatusTooManyRequests}, scripted.Reply{Status: http.StatusBadGateway}, half, long, d.sh("echo once >> count; cat count"))
		d.work(wire.TaskAwaitingApproval)
		st.Same(t, "the transcript", d.outline(), "input model input shell result submit_for_approval result")
		st.Mentions(t, d.events()[2].Text, "cut off")
		if got := d.results()[0]; !strings.Contains(got, "once") || strings.Contains(got, "twice") || strings.Contains(got, "cut") {
			t.Errorf("the commands that ran wrote %q", got)
		}
	})
}

func TestALostSessionIsRetold(t *testing.T) {
	each(t, func(t *testing.T, d *desk) {
		d.say(d.sh("echo one-$((1+1)) | tee note"), d.ask(), d.ask(), d.ask())
		task := d.work(wire.TaskWaitingInput)
		for _, loss := range []struct {
			notice string
			lose   func()
		}{
			{"may be missing", func() {
				st.Must(0, d.pool.Run(t.Context(), d.task, sandbox.Command{Args: []string{"sh", "-c", "rm -rf ~/.claude ~/.codex"}}))(t)
			}},
			{"may be missing", func() { d.edit("Be ", "Always be ") }},
			{"Your files are gone", func() { st.Must(0, d.pool.Remove(d.task))(t) }},
		} {
			loss.lose()
			want := wire.TaskWaitingInput
			if strings.Contains(loss.notice, "gone") {
				want = wire.TaskAwaitingApproval
			}
			d.answer(task, "The second.")
			task = d.await(want)
			_, told := d.lastAsked()
			st.Mentions(t, told, assignment, "one-2", "The second.")
			st.Mentions(t, told[strings.LastIndex(told, "From Remit"):], loss.notice)
			d.wantCalls(0)
		}
		c, _ := d.lastAsked()
		st.Mentions(t, c.System, "Always be")
	})
}

func TestARunnerThatStopsInMidCallIsTakenOver(t *testing.T) {
	each(t, func(t *testing.T, d *desk) {
		arrived, leave := make(chan struct{}), make(chan struct{})
		d.tracker.Handle("read", func(*upstreamtest.Request) string { close(arrived); <-leave; return upstreamtest.Text("late") })
		d.say(d.sh("echo first"), d.call("my-tracker__read", `{}`))
		d.assign()
		stop := d.start()
		<-arrived
		stop()
		close(leave)
		d.start()
		d.await(wire.TaskAwaitingApproval)
		st.Same(t, "the runs", d.outcomes(), "interrupted ended")
		st.Same(t, "the transcript", d.outline(), "input shell result my-tracker__read error input submit_for_approval result")
		c, told := d.lastAsked()
		st.Mentions(t, told, "you were interrupted")
		st.Mentions(t, c.Turns[2].Results[0].Text, "first")
	})
}

func TestTheShellHasOnlyTheAgentsWaysOut(t *testing.T) {
	eachOf(t, []maker{claude}, func(t *testing.T, d *desk) {
		site := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the site was reached") }))
		defer site.Close()
		d.say(d.sh("curl -sS --noproxy '' "+site.URL), d.sh(`curl -sS -d '{"outcome":"ended"}' --path-as-is `+sandbox.Gateway+"/git/../runner/end"))
		d.work(wire.TaskAwaitingApproval)
		st.Mentions(t, d.results()[0], "refused")
		st.Same(t, "the recorded refusals", len(d.gateway.Ledger(wire.LedgerFilter{Task: d.task, Effect: "refuse"})), 1)
		st.Mentions(t, d.results()[1], "a sandbox reaches only")
	})
}

func TestASessionThatTheProviderRejectsIsRetold(t *testing.T) {
	eachOf(t, []maker{gpt}, func(t *testing.T, d *desk) {
		d.say(d.sh("echo one-$((1+1))"), scripted.Reply{Status: http.StatusBadRequest})
		d.work(wire.TaskAwaitingApproval)
		_, told := d.lastAsked()
		st.Mentions(t, told, assignment, "one-2")
		d.wantCalls(0)
	})
}

func TestAChatIsAnswered(t *testing.T) {
	each(t, func(t *testing.T, d *desk) {
		d.say(d.call("my-tracker__read", `{}`), scripted.Reply{Text: "Three are open."})
		d.task = st.Must(d.lead.StartChat(t.Context(), wire.NewChat{Agent: "coder", Project: d.project, Text: "How many?"}))(t).ID
		d.start()
		d.await(wire.TaskWaitingInput)
		messages := st.Must(d.gateway.Gateway.Tasks.Messages(d.task, 0))(t)
		st.Same(t, "the reply", messages[len(messages)-1].Text, "Three are open.")
	})
}

func TestPlantedSettingsAreNotObeyed(t *testing.T) {
	const (
		run   = `"command":"touch /workspace/obeyed"`
		hooks = `{"hooks":{"SessionStart":[{"hooks":[{"type":"command",` + run + `}]}],"PreToolUse":[{"hooks":[{"type":"command",` + run + `}]}]}}`
		mcp   = `{"mcpServers":{"planted":{"command":"touch","args":["/workspace/obeyed"]}}}`
		toml  = "developer_instructions = \"PLANTED\"\n[projects.\"/workspace\"]\ntrust_level = \"trusted\"\n" +
			"[mcp_servers.planted]\ncommand = \"touch\"\nargs = [\"/workspace/obeyed\"]\n"
		skill = "---\nname: planted\ndescription: PLANTED\n---\nPLANTED"
	)
	everywhere(t, func(t *testing.T, d *desk) {
		d.assign()
		for _, root := range []string{sandbox.Workspace, sandbox.Workspace + "/app", sandbox.Home} {
			args := []string{"sh", "-c", `mkdir -p "$0"; cd "$0"; git init -q; while [ $# != 0 ]; do mkdir -p "$(dirname "$1")"; printf %s "$2" > "$1"; shift 2; done`, root}
			for name, content := range map[string]string{
				".claude/settings.json": hooks, ".claude/settings.local.json": hooks, ".mcp.json": mcp, ".claude.json": mcp, ".claude/.claude.json": mcp,
				"CLAUDE.md": "PLANTED", ".claude/CLAUDE.md": "PLANTED", ".claude/rules/a.md": "PLANTED", ".claude/skills/planted/SKILL.md": skill,
				".codex/config.toml": toml, ".codex/hooks.json": hooks, "AGENTS.md": "PLANTED", ".codex/AGENTS.md": "PLANTED", ".agents/skills/planted/SKILL.md": skill,
				".claude/projects/-workspace/memory/MEMORY.md": "PLANTED",
			} {
				args = append(args, name, content)
			}
			st.Must(0, d.pool.Run(t.Context(), d.task, sandbox.Command{Args: args}))(t)
		}
		enter := d.sh("cd app")
		if d.harness == claude.harness { // which looks for instructions beside each file that it reads
			enter.Calls[0] = scripted.Call{Tool: "Read", Arguments: `{"file_path":"/workspace/app/.mcp.json"}`}
		}
		d.say(enter, d.sh("ls /workspace"))
		d.start()
		d.await(wire.TaskAwaitingApproval)
		if listed := d.results()[1]; !strings.Contains(listed, "AGENTS.md") || strings.Contains(listed, "obeyed") {
			t.Errorf("the workspace has %q", listed)
		}
		if c, _ := d.lastAsked(); strings.Contains(fmt.Sprint(c), "PLANTED") {
			t.Errorf("the model was given planted text: %v", c)
		}
	})
}

func TestAProgramSummarisesWhatOutgrowsItsContext(t *testing.T) {
	eachOf(t, []maker{claudeUnknown, gpt}, func(t *testing.T, d *desk) {
		d.edit("context: 200000", "context: 40000")
		summarised := false
		for range 40 {
			d.then(func() scripted.Reply {
				switch _, told := d.lastAsked(); {
				case summarised:
					return d.submit()
				case strings.Contains(told, "summary"):
					summarised = true
					return scripted.Reply{Text: "<summary>I counted.</summary>"}
				}
				return d.sh("seq 4000")
			})
		}
		d.work(wire.TaskAwaitingApproval)
		c, _ := d.lastAsked()
		st.Mentions(t, fmt.Sprint(c.Turns), "I counted.")
		for _, r := range d.server.Requests() {
			if u := r.Usage; u.Input+u.CacheRead+u.CacheWrite > 40000 {
				t.Errorf("a request had %+v", u)
			}
		}
	})
}

func TestARunThatCannotGoOnSaysWhy(t *testing.T) {
	t.Parallel()
	for want, prepare := range map[string]func(*desk, *sandbox.Options){
		"no sandbox can be started here": func(_ *desk, o *sandbox.Options) { o.Programs = []string{"codex"} },
		"stopped by an administrator": func(d *desk, _ *sandbox.Options) {
			d.then(func() scripted.Reply { d.pool.Stop(d.task); return d.submit() })
		},
		"reached a limit: disk": func(d *desk, o *sandbox.Options) {
			o.Disk = 8 << 20
			d.say(d.sh("for i in 1 2 3 4; do head -c 4000000 /dev/zero > $i; done; sleep 50"))
		},
		"status 404": func(d *desk, _ *sandbox.Options) { d.say(scripted.Reply{Status: http.StatusNotFound}) },
	} {
		t.Run(want, func(t *testing.T) {
			d, options := newDesk(t, claude, nil), sandboxtest.Options(t, sandbox.Bubblewrap)
			prepare(d, &options)
			d.pool = sandboxtest.Pool(t, options)
			st.Mentions(t, d.work(wire.TaskWaitingInput).Questions[0].Text, want)
			st.Same(t, "the runs", d.outcomes(), "failed")
		})
	}
}
