package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/bridge"
)

// A setup tells one kind of MCP client how to reach the gateway.
type setup struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

func setups(a address) []setup {
	endpoint := a.url + "/mcp"
	all := []setup{
		{"claude-code", "Claude Code: run this; it reads the variable at each start", fmt.Sprintf(
			`claude mcp add --transport http remit '%s' --header 'Authorization: Bearer ${REMIT_AGENT_TOKEN}'`,
			strings.ReplaceAll(endpoint, "'", "%27"))},
		{"codex", "Codex: add this to ~/.codex/config.toml", fmt.Sprintf(
			"[mcp_servers.remit]\nurl = %q\nbearer_token_env_var = \"REMIT_AGENT_TOKEN\"", endpoint)},
		{"http", "Another client, over Streamable HTTP: put the token in place of TOKEN", fmt.Sprintf(
			`{"mcpServers": {"remit": {"type": "http", "url": %q, "headers": {"Authorization": "Bearer TOKEN"}}}}`, endpoint)},
		{"stdio", "A client that can only start programs: put the token in place of TOKEN", fmt.Sprintf(
			`{"mcpServers": {"remit": {"command": "remit", "args": ["mcp"], "env": {%s, "REMIT_AGENT_TOKEN": "TOKEN"}}}}`, a.variables())},
	}
	if a.caFile != "" {
		file := shellWord(a.caFile)
		all[0].Text += "\nexport NODE_EXTRA_CA_CERTS=" + file
		all[1].Text += "\n# Start it with CODEX_CA_CERTIFICATE=" + file
		all = append(all, setup{"git", "Git: run this, and give the token as the password",
			fmt.Sprintf("git config --global %s %s", shellWord("http."+a.url+"/.sslCAInfo"), file)})
	}
	return all
}

// variables returns, as members of a JSON object, those with which remit mcp finds the gateway.
func (a address) variables() string {
	members := fmt.Sprintf(`"REMIT_URL": %q`, a.url)
	if a.caFile != "" {
		members += fmt.Sprintf(`, "REMIT_CA_FILE": %q`, a.caFile)
	}
	if a.allowPlain {
		members += `, "REMIT_ALLOW_PLAIN_HTTP": "true"`
	}
	return members
}

func connectCommand() *cobra.Command {
	return local("connect [CLIENT]", "Print the set-up for claude-code, codex, or another client over http or stdio", func(in invocation) (err error) {
		a := addressFromEnv()
		if a.url, err = a.use(); err == nil && a.caFile != "" {
			a.caFile, err = filepath.Abs(a.caFile) // the client starts in another folder
		}
		if err != nil {
			return err
		}
		wanted := slices.DeleteFunc(setups(a), func(s setup) bool { return !strings.HasPrefix(s.ID, strings.ToLower(in.args[0])) })
		if len(wanted) == 0 {
			return fmt.Errorf("there is no set-up for %q; choose claude-code, codex, http or stdio", in.args[0])
		}
		return in.show(wanted, func() {
			in.write("# Make the agent's token, and start the client where REMIT_TOKEN is not set: with that, it could approve its own calls.\n" +
				"# So could a client that can run commands as you while you are signed in, so run remit logout first.\n" +
				"#   export REMIT_AGENT_TOKEN=$(remit token create --agent AGENT --project PROJECT)\n")
			for _, s := range wanted {
				in.write("\n# " + s.Title + "\n" + s.Text + "\n")
			}
		})
	})
}

func mcpCommand() *cobra.Command {
	return local("mcp", "Bridge an MCP client on standard input and output to the gateway", func(in invocation) error {
		return bridgeAsAgent(in, in.cmd.InOrStdin(), in.out)
	})
}

// bridgeAsAgent carries MCP messages to the gateway and back, never with a person's rights.
func bridgeAsAgent(ctx context.Context, requests io.Reader, replies io.Writer) error {
	url, err := gatewayURL()
	if err != nil {
		return err
	}
	token := strings.TrimSpace(os.Getenv("REMIT_AGENT_TOKEN"))
	if token == "" {
		return errors.New("set REMIT_AGENT_TOKEN to the agent's token; REMIT_TOKEN is a person's, and is never used here, nor is a login")
	}
	return bridge.Run(ctx, url+"/mcp", token, requests, replies)
}
