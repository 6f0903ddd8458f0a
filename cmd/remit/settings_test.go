package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	st "remit/gateway/server/servertest"
)

// configured returns a host as a file and flags leave it, without starting it.
func configured(t *testing.T, file string, flags ...string) (*host, error) {
	path, h := filepath.Join(t.TempDir(), "remit.yaml"), new(host)
	writeFile(t, path, file)
	cmd := local("serve", "", func(in invocation) (err error) {
		h.SignIn.OIDC.Secret, err = h.oidcSecret.read(in)
		return err
	})
	h.addFlags(cmd.Flags(), "")
	_ = cmd.MarkFlagRequired("data")
	top := &cobra.Command{Use: "remit"}
	top.AddCommand(configurable(cmd))
	top.SetArgs(append([]string{"serve", "--config", path}, flags...))
	top.SetOut(io.Discard)
	top.SetErr(io.Discard)
	return h, top.Execute()
}

func TestAFlagWinsOverAVariableAndThatOverTheFile(t *testing.T) {
	t.Setenv("REMIT_LISTEN", "variable:1")
	t.Setenv("REMIT_GRACE", "2s")
	t.Setenv("REMIT_TRUSTED_PROXY", "10.0.0.1, 10.1.0.0/16")
	t.Setenv("REMIT_DATA", "")
	h := st.Must(configured(t, "data: file\nlisten: file:1\ngrace: 1s\ntrusted-proxy: [10.9.9.9]\n", "--listen", "flag:1"))(t)
	st.Same(t, "the settings", fmt.Sprintln(h.network.address, h.grace, h.SignIn.Proxies, h.Store.Dir), "flag:1 2s [10.0.0.1/32 10.1.0.0/16] file\n")

	t.Setenv("REMIT_NO_RUNNER", "maybe")
	_, err := configured(t, "data: file")
	st.Same(t, "a bad variable", fmt.Sprint(err), "REMIT_NO_RUNNER: must be true or false")
}

func TestSettingsAreReadAsPeopleSaveThem(t *testing.T) {
	const text = "---\r\n# Ours\r\nData: 'my data'\r\nlog_format: JSON\r\nno-runner: True\r\ngrace: 1m\r\ntrusted-proxy:\r\n  - 10.0.0.1\r\n  - 10.0.0.2\r\n"
	wide := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	for _, file := range []string{text, "\ufeff" + text, wide} {
		h := st.Must(configured(t, file))(t)
		st.Same(t, "the settings", fmt.Sprintln(h.Store.Dir, h.logs.asJSON, h.noRunner, h.grace, len(h.SignIn.Proxies)), "my data true true 1m0s 2\n")
	}
	for _, empty := range []string{"", "# nothing yet\n", "---\n"} {
		st.Same(t, "the default", st.Must(configured(t, empty, "--data", "d"))(t).grace, 20*time.Second)
	}
	st.Must(configured(t, readFile(t, repoRoot+"/deploy/remit.yaml"), "--data", "d"))(t)
}

func TestABadSettingFailsWithItsLineAndCause(t *testing.T) {
	for file, want := range map[string]string{
		"lisen: x":                 "line 2: lisen: there is no such setting",
		"config: other.yaml":       "line 2: config: there is no such setting",
		"grace: soon":              "line 2: grace: give a length of time",
		"allow-commands: perhaps":  "line 2: allow-commands: must be true or false",
		"log-level: loud":          "line 2: log-level: give debug, info, warn or error",
		"listen:":                  "line 2: listen: give one value",
		"listen: [a, b]":           "line 2: listen: give one value",
		"listen: {host: a}":        "line 2: listen: give one value",
		"DATA: again":              "line 2: data is set on line 1 already",
		"oidc-secret: open-sesame": "line 2: oidc-secret: put it in a file of its own, and name that with oidc-secret-file",
		"---\ngrace: 1s":           "line 2: a second document begins",
		"grace: 1s\n\tlisten: x":   "line 2: found a tab character",
	} {
		_, err := configured(t, "data: d\n"+file)
		if wantIn(t, fmt.Sprint(err), "remit.yaml: "+want); strings.Contains(fmt.Sprint(err), "sesame") {
			t.Errorf("the secret is repeated: %v", err)
		}
	}
}

func TestASecretComesFromAFileOrAVariable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	writeFile(t, path, "\ufeffopen-sesame\r\n")
	st.Same(t, "from a file", st.Must(configured(t, "data: d\noidc-secret-file: "+path))(t).SignIn.OIDC.Secret, "open-sesame")
	_, err := configured(t, "data: d", "--oidc-secret-file", "open-sesame")
	st.Same(t, "a slip", fmt.Sprint(err), "the file that --oidc-secret-file names cannot be read, is empty, or is too large for a secret")

	t.Setenv("REMIT_OIDC_SECRET", "other")
	st.Same(t, "from a variable", st.Must(configured(t, "data: d"))(t).SignIn.OIDC.Secret, "other")
	_, err = configured(t, "data: d", "--oidc-secret-file", path)
	wantIn(t, fmt.Sprint(err), "not both")
}

func TestATokenTakesPlainHTTPBeyondLoopbackOnlyWhenAsked(t *testing.T) {
	for url, fine := range map[string]bool{
		"": true, "http://127.0.0.2:1": true, "http://[::1]:1": true, "http://LocalHost": true, "https://remit.example": true,
		"http://remit.example": false, "http://192.0.2.1": false, "http://localhost.example": false, "http://127.0.0.1@remit.example": false,
	} {
		_, err := address{url: url}.use() // which sends nothing
		st.Same(t, url+" is accepted", err == nil, fine)
		st.Must(address{url: url, allowPlain: true}.use())(t)
	}
}
