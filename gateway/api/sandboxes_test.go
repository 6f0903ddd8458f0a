package api_test

import (
	"sync"
	"testing"

	"remit/gateway/client"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// addSandbox returns a task with a live run, on a stand-in for a runner that says yes to every errand.
func addSandbox(t *testing.T, o *st.Office) (task string) {
	o.Apply(`
providers: [{id: anthropic, format: anthropic, models: {small: {input_usd: 1, output_usd: 1}}}]
agents: [{id: coder, model: "anthropic:small", harness: claude_code}]
engagements: [{agent: coder, project: PU, supervisor: lead, budget_usd: 1}]`)
	task = o.Assign("coder", "Work")
	ctx, runner := t.Context(), client.New(o.URL, o.RunnerToken())
	report := wire.SandboxReport{Process: "one", Serial: 1, Machine: "key", Harnesses: map[string]wire.Fitness{roster.HarnessClaudeCode: wire.Fit}}
	var polling sync.WaitGroup
	t.Cleanup(polling.Wait)
	first := report
	polling.Go(func() { _, _ = runner.Errands(ctx, first) })
	lease := st.Must(runner.Lease(ctx, wire.LeaseRequest{Harnesses: []string{roster.HarnessClaudeCode}, Process: "one", Seconds: 50}))(t)
	report.Sandboxes = []wire.KeptSandbox{{Task: task, Gateway: lease.Gateway}}
	polling.Go(func() {
		for ctx.Err() == nil {
			report.Serial++
			errands, _ := runner.Errands(ctx, report)
			for _, e := range errands.New {
				_ = runner.EndErrand(ctx, e.ID, wire.ErrandEnd{})
			}
		}
	})
	return task
}
