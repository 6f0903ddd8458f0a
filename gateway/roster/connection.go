package roster

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// Connection is an MCP server, reached at URL or started with Command, or a git host, or both.
type Connection struct {
	ID      string            `json:"id"`
	URL     string            `json:"url,omitempty"`
	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`

	// Secret names the credential. It is sent as a bearer token, or as the
	// whole value of SecretHeader. A command finds it in SecretEnv.
	Secret       string `json:"secret,omitempty"`
	SecretHeader string `json:"secret_header,omitempty"`
	SecretEnv    string `json:"secret_env,omitempty"`

	OAuth         *OAuth            `json:"oauth,omitzero"`           // with it, Secret is not the bearer token
	Headers       map[string]string `json:"headers,omitempty"`        // sent to URL
	HeaderSecrets map[string]string `json:"header_secrets,omitempty"` // likewise, each with the name of the secret that is its value
	CA            string            `json:"ca,omitempty"`             // PEM certificates to trust beside the system's, at all its addresses

	TimeoutSeconds int           `json:"timeout_seconds,omitzero"` // 0 means the gateway's default
	Scope          []Template    `json:"scope,omitempty" file:"noblank"`
	Branches       []string      `json:"branches,omitzero" file:"noblank"` // nil means the bundle's default; empty means none
	Git            string        `json:"git,omitempty"`
	GitUser        string        `json:"git_user,omitempty"`   // the user whose password Secret is at Git
	GitHubAPI      string        `json:"github_api,omitempty"` // from where checkout_repository downloads
	ScopeOptions   *ScopeOptions `json:"scope_options,omitzero"`
	Forbid         []Forbidden   `json:"forbid,omitempty" file:"noblank"`

	Tools map[string]Tool `json:"tools,omitempty"` // by the server's own name for the tool
}

// HasServer reports whether the connection has an MCP server, and not only a git host.
func (c *Connection) HasServer() bool { return c.URL != "" || len(c.Command) > 0 }

// Secrets returns the names of the secrets that the connection uses, sorted, each once.
func (c *Connection) Secrets() []string {
	names := slices.AppendSeq([]string{c.Secret}, maps.Values(c.HeaderSecrets))
	if c.OAuth != nil {
		names = append(names, c.OAuth.ClientSecret)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (c Connection) check(at place) {
	at.in("id").must(c.ID, validConnectionID)
	c.checkTransport(at)
	at.in("secret").ifSet(c.Secret, validID)
	if c.URL == "" && !at.in("url").unreadable() && (c.OAuth != nil || len(c.Headers)+len(c.HeaderSecrets) > 0) {
		at.errorf("oauth, headers and header_secrets are for an MCP server with a url")
	}
	at.in("ca").ifSet(c.CA, validCertificates)
	notNegative(at.in("timeout_seconds"), c.TimeoutSeconds)
	each(at.in("scope"), c.Scope, validTemplate)
	each(at.in("branches"), c.Branches, notEmpty)
	at.in("git").ifSet(c.Git, validURL)
	c.checkGitUser(at)
	at.in("github_api").ifSet(c.GitHubAPI, validURL)
	if o := c.ScopeOptions; o != nil && c.Tools[o.Tool].Policy != PolicyRead {
		at.in("scope_options").in("tool").must(o.Tool, func(string) error {
			return errors.New("it must be one of the connection's tools, with the policy read")
		})
	}
	c.checkTerms(at, c.Forbid)
	for _, name := range sortedKeys(c.Tools) {
		at := at.in("tools").in(name)
		at.must(name, validName)
		c.Tools[name].check(at)
	}
}

func (c Connection) checkTransport(at place) {
	switch {
	case c.URL != "" && len(c.Command) > 0:
		at.errorf("give a url or a command, not both")
	case c.URL != "":
		c.checkHTTP(at)
	case len(c.Command) > 0:
		c.checkCommand(at)
	case at.in("url").unreadable() || at.in("command").unreadable() || at.in("git").unreadable():
	case c.Git == "":
		at.errorf("give a url or a command, or git alone")
	case len(c.Tools) > 0 || len(c.Env) > 0 || c.SecretHeader != "" || c.SecretEnv != "":
		at.errorf("tools, env, secret_header and secret_env are for an MCP server; give its url or command")
	}
}

func (c Connection) checkGitUser(at place) {
	switch at := at.in("git_user"); {
	case c.GitUser == "":
	case c.Git == "" || c.Secret == "":
		at.errorf("only with git and a secret")
	case strings.Contains(c.GitUser, ":"):
		at.errorf("give the user alone, without a colon; the secret is the password")
	}
}

func (c Connection) checkHTTP(at place) {
	at.in("url").must(c.URL, validURL)
	c.checkOAuth(at)
	c.checkHeaders(at)
	at.in("secret_header").ifSet(c.SecretHeader, validCustomHeader)
	if c.SecretHeader != "" && c.Secret == "" {
		at.in("secret_header").errorf("there is no secret to send; add secret")
	}
	if c.SecretEnv != "" {
		at.in("secret_env").errorf("only for a command; with a url, use secret_header")
	}
	if len(c.Env) > 0 {
		at.in("env").errorf("only for a command")
	}
}

func (c Connection) checkCommand(at place) {
	at.in("command").item(0).must(c.Command[0], notEmpty)
	for _, name := range sortedKeys(c.Env) {
		at.in("env").in(name).must(name, validVariable)
	}
	if c.SecretHeader != "" {
		at.in("secret_header").errorf("only for a url; with a command, use secret_env")
	}
	at.in("secret_env").ifSet(c.SecretEnv, validVariable)
	switch _, inEnv := c.Env[c.SecretEnv]; {
	case c.Secret != "" && c.SecretEnv == "":
		at.in("secret").errorf("add secret_env, the variable in which the command finds the secret")
	case c.Secret == "" && c.SecretEnv != "":
		at.in("secret_env").errorf("there is no secret to pass; add secret")
	case c.Secret != "" && inEnv:
		at.in("secret_env").errorf("%s is also set in env", quote(c.SecretEnv))
	}
}
