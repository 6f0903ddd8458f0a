package main

import (
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/cmd/remit/internal/demo"
	"remit/cmd/remit/internal/demo/script"
	"remit/gateway/console/signin"
	"remit/gateway/roster"
)

func demoCommand() *cobra.Command {
	var h host
	var flags modelFlags
	cmd := local("demo", "Run the gateway with a stand-in for Polarion, a sample MCP server, a sample team and a scripted model", func(in invocation) error {
		model, err := flags.chosen(in)
		if err != nil {
			return err
		}
		return h.run(in, func(ctx context.Context, listener net.Listener) error {
			d, err := demo.Open(ctx, h.Options, demo.Choices{Model: model, Tasks: true})
			if err != nil {
				return err
			}
			if err = h.greet(in, d); err == nil {
				err = h.serve(ctx, listener, d.Server)
			}
			return errors.Join(err, d.Close())
		})
	})
	h.addFlags(cmd.Flags(), "demo-data")
	flags.add(cmd.Flags())
	return configurable(cmd)
}

func (h *host) greet(in invocation, d *demo.Demo) error {
	person := demo.Lead
	if d.Server.Gateway.Roster().Person(person) == nil { // the team is the user's to change
		person = roster.Admin
	}
	link, err := signin.NewLink(d.Server.Gateway, person, 24*time.Hour)
	if err != nil {
		return err
	}
	w := welcome{h.PublicURL, person, h.PublicURL + link, d.PolarionURL, d.PolicyDir, d.AdminToken, d.Models, script.Samples}
	return in.show(w, func() { w.print(in.printer) })
}

// A welcome says where a demo's parts are.
type welcome struct {
	URL        string `json:"id"`
	Person     string `json:"person"`
	SignIn     string `json:"sign_in"`
	Polarion   string `json:"standin"`
	Policy     string `json:"policy"`
	AdminToken string `json:"admin_token_file"`

	Models  map[string]string `json:"models"` // by agent
	Samples []script.Sample   `json:"sample_tasks"`
}

func (w welcome) print(p *printer) {
	p.write("\nThe Remit demo is ready. Its project PU, its team and its tracker are samples.\n\n")
	p.fields("  Gateway", w.URL+"/mcp", "  Polarion stand-in", w.Polarion+" (not Polarion; its pages are read-only)",
		"  Policy folder", w.Policy+" (your rules go in site/, and take effect when saved)", "  Model", w.describeModels())

	p.write("\nIn another terminal, make tokens for the agent analyst (or tester, designer or triager) and its supervisor lead:\n\n")
	if dir := notOnPath(); dir != "" {
		p.line("  export PATH=%s:$PATH", shellWord(dir))
	}
	p.line("  export REMIT_URL=%s", shellWord(w.URL))
	p.line("  export REMIT_TOKEN=$(cat %s)", shellWord(w.AdminToken))
	p.write(`  export REMIT_AGENT_TOKEN=$(remit token create --agent analyst --project PU)
  LEAD=$(remit token create --person lead)

Connect an MCP client as the agent. Start it without REMIT_TOKEN, which is the admin's:

`)
	p.line("  %s", setups(address{url: w.URL})[0].Text)
	p.write(`  env -u REMIT_TOKEN claude    # for other clients: remit connect

Ask it to improve PU-1, or make its call yourself. A person wrote that item, so the change waits for lead:

  remit call update_field '{"id": "PU-1", "field": "title", "value": "Downstream occlusion alarm"}'
  REMIT_TOKEN=$LEAD remit held list
  REMIT_TOKEN=$LEAD remit held approve ID

Or become lead, with export REMIT_TOKEN=$LEAD, and start a sample task. Each command names the next:

`)
	for _, s := range w.Samples {
		p.line("  remit task create --project PU --agent %s --title %s --wait    # %s", s.Agent, shellWord(s.Title), s.Shows)
	}
	p.write("  remit chat start --project PU --agent analyst 'What do we have on alarms?'\n\n")

	p.line("To do all of this in the console, open this link. It signs you in as %s, once:", w.Person)
	p.write("\n  " + w.SignIn + "\n\n")
}

func (w welcome) describeModels() string {
	models := slices.DeleteFunc(slices.Compact(slices.Sorted(maps.Values(w.Models))), demo.IsScripted)
	if len(models) > 0 {
		return join(models) + " (real, and paid for: see remit engagement list; --model scripted goes back)"
	}
	return "scripted (not an AI, and its cost is made up; --model takes a real one)"
}

// notOnPath returns this program's folder, unless "remit" already means this program.
func notOnPath() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	found, _ := exec.LookPath("remit")
	theirs, _ := os.Stat(found)
	if ours, _ := os.Stat(self); os.SameFile(ours, theirs) {
		return ""
	}
	return filepath.Dir(self)
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
