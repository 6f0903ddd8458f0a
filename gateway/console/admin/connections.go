package admin

import (
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

var connections = noun[roster.Connection]{
	kind{"/admin/connections", "Connections", "connection"}, func(c *roster.Connection) *string { return &c.ID }, connectionForm,
}

var connectionRoutes = append(slices.Concat(connections.routes(), oauthRoutes),
	frame.Page(connections.Path, "connections", listConnections),
	frame.Page(connections.Path+"/{id}", "connection", showConnection),
	button(connections.Path+"/{id}/disable", "Disabled. No agent can use it.", func(v *frame.Visit, id string) error { return errOf(v.Disable(v.Context(), id)) }),
	button(connections.Path+"/{id}/enable", "Enabled.", func(v *frame.Visit, id string) error { return errOf(v.Enable(v.Context(), id)) }),
)

func connectionForm(d *desk, c *roster.Connection) []group {
	return withPreset(d, c, []group{
		{Title: "MCP server", Fields: []field{
			text("url", "Address", &c.URL).literal().hint("Such as https://tracker.example.com/mcp. Leave it blank for a program, or for git alone."),
			secretName("secret", &c.Secret),
			text("secret_header", "Header for the secret", &c.SecretHeader).literal().hint("If it is not to be sent as a bearer token."),
			number("timeout_seconds", "Timeout in seconds", &c.TimeoutSeconds).blank("The gateway's default"),
		}},
		oauthForm(c),
		headersForm(c),
		{Title: "What calls may name", Fields: []field{
			list("scope", "Scope templates", &c.Scope).literal().blank("None").
				hint("Such as {owner}/{repo}. A call's arguments fill them in, and the result must be in the agent's scope. Separate several with commas."),
			listOrNone("branches", "Branches", &c.Branches).literal().blank("The policy's default").
				hint("The patterns of the branches that agents may write to, such as agent/*, or the word none."),
		}},
		{Title: "A program in place of an address", Hint: "It runs on the gateway's host, if the gateway was started to allow that.", Rare: true, Fields: []field{
			lines("command", "Command", &c.Command).hint("The program, and then one argument on each line."),
			pairs("env", "Environment", &c.Env).hint("NAME=value on each line. Whoever reads the roster sees these, so put no credential here."),
			text("secret_env", "Variable for the secret", &c.SecretEnv).literal(),
		}},
		{Title: "Git", Hint: "Agents clone and push through the gateway.", Rare: true, Fields: []field{
			text("git", "Git host", &c.Git).literal(),
			text("git_user", "Git user", &c.GitUser).hint("The user whose password the secret is."),
			text("github_api", "GitHub API", &c.GitHubAPI).literal().hint("From where a repository is downloaded if there is no git host."),
		}},
		scopeOptions(c),
	})
}

func scopeOptions(c *roster.Connection) group {
	o := orZero(c.ScopeOptions)
	keep := func() {
		if c.ScopeOptions = &o; o.Tool == "" && o.Path == "" && len(o.Arguments) == 0 {
			c.ScopeOptions = nil
		}
	}
	return group{Title: "Options for access questions", Hint: "How to ask the server what an agent could be granted there.", Rare: true, Fields: []field{
		text("scope_options.tool", "Listing tool", &o.Tool).literal().then(keep).hint("One of the tools that run without asking."),
		pairs("scope_options.arguments", "Its arguments", &o.Arguments).then(keep).hint("name=value on each line."),
		text("scope_options.path", "Path in its result", &o.Path).literal().then(keep).hint("Such as repos.name."),
	}}
}

// Connected returns the agents that have a connection.
func (d *desk) Connected(connection string) []string {
	return d.agentsWith(func(a roster.Agent) bool { return slices.Contains(a.Connections, connection) })
}

// A connectionRow is a connection as it is declared, and as the gateway finds it.
type connectionRow struct {
	wire.Connection
	Declared *roster.Connection
}

// NeedsSignIn reports whether nothing works until a person authorises it.
func (r connectionRow) NeedsSignIn() bool {
	return r.OAuth != nil && r.OAuth.Grant == roster.GrantAuthorizationCode && r.OAuth.State != wire.Authorised
}

func (d *desk) connectionRows() (rows []connectionRow, _ error) {
	found, err := d.v.Connections(d.v.Context())
	for _, c := range found {
		if declared, _ := d.Connection(c.ID); declared != nil {
			rows = append(rows, connectionRow{c, declared})
		}
	}
	return rows, err
}

type connectionsPage struct {
	*desk
	Rows []connectionRow
}

func listConnections(v *frame.Visit) (p connectionsPage, err error) {
	if p.desk, err = watchRoster(v); err == nil {
		p.Rows, err = p.connectionRows()
	}
	return p, err
}

type connectionPage struct {
	toolsPage
	Row         connectionRow
	Credentials []*credential
}

func showConnection(v *frame.Visit) (p connectionPage, err error) {
	if p.toolsPage, err = showTools(v); err != nil {
		return p, err
	}
	rows, err := p.connectionRows()
	if err != nil {
		return p, err
	} else if i := slices.IndexFunc(rows, func(row connectionRow) bool { return row.ID == p.ID }); i >= 0 {
		p.Row = rows[i]
	}
	for _, name := range p.Entry.Secrets() {
		c, err := p.credential(name)
		if err != nil {
			return p, err
		}
		p.Credentials = append(p.Credentials, c)
	}
	return p, nil
}
