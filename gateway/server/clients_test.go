package server_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/gateway/door/git/gittest"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

func once(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

func errorOf[T any](_ T, err error) error { return err }

func countOf[T any](all []T, match func(T) bool) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !match(v) }))
}

func markedArgs(mark string, padding int) string {
	return fmt.Sprintf(`{"repo":"acme/app","title":%q,"padding":%q}`, mark, strings.Repeat("x", padding))
}

func arrivals(up *upstreamtest.Server, mark string) func() int {
	return func() int {
		return countOf(up.Calls(), func(r upstreamtest.Request) bool { return strings.Contains(r.Args, mark) })
	}
}

// askModel posts a prompt to the model door as an agent would.
func askModel(t *testing.T, url, token, prompt string) error {
	return postAs(t, url+"/models/v1/messages", token, fmt.Sprintf(`{"model":"small","max_tokens":1000,"messages":[{"role":"user","content":%q}]}`, prompt))
}

func postAs(t *testing.T, url, token, body string) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}

// withGitHost gives the crew's analyst a repository, and returns the analyst's clone of it.
func withGitHost(t *testing.T, c *st.Crew) (*gittest.Server, *gittest.Dir) {
	host := gittest.New(t)
	host.Create("acme/app")
	st.Must(c.Admin.SetSecret(t.Context(), "code", host.Secret))(t)
	c.Apply(fmt.Sprintf(`
connections: [{id: code, git: %q, secret: code}]
agents: [{id: coder, connections: [code]}]
engagements: [{agent: coder, project: PU, supervisor: lead, connections: {code: {scope: [acme/app]}}}]`, host.URL))
	token := c.Token(wire.Holder{Agent: "coder", Project: "PU"})
	return host, gittest.Clone(t, strings.Replace(c.URL, "://", "://agent:"+token+"@", 1)+"/git/code/acme/app.git")
}

func pushTo(clone *gittest.Dir, branch string) error {
	if out, err := clone.Try("push", "origin", "HEAD:refs/heads/agent/"+branch); err != nil {
		return errors.New(out)
	}
	return nil
}
