package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pocketbase/pocketbase/tools/osutils"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"remit/gateway/client"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// A login is the file in which the token for one gateway is saved.
type login struct{ url, path string }

func findLogin() (login, error) {
	gateway, err := gatewayURL()
	if err != nil {
		return login{}, err
	}
	dir, err := os.UserConfigDir()
	return login{gateway, filepath.Join(dir, "remit", "logins", url.QueryEscape(gateway)+".json")}, err
}

// read returns the zero token if none is saved.
func (l login) read() (token wire.Token, err error) {
	data, err := os.ReadFile(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return token, nil
	} else if err == nil && json.Unmarshal(data, &token) != nil {
		err = fmt.Errorf("%s is damaged; run remit login again", l.path)
	}
	return token, err
}

func (l login) save(token wire.Token) error {
	data, err := json.Marshal(token)
	if err != nil {
		return err
	}
	return store.WriteSecretFile(l.path, data)
}

// revoke has the gateway end a token, unless it has ended already.
func (l login) revoke(in invocation, token wire.Token) error {
	if token.Token == "" {
		return nil
	}
	_, err := client.New(l.url, token.Token).EndLogin(in)
	if p, ok := errors.AsType[*wire.Problem](err); ok && p.Status == http.StatusUnauthorized {
		return nil
	}
	return err
}

func tokenFromEnv() string { return strings.TrimSpace(os.Getenv("REMIT_TOKEN")) }

// personalToken returns REMIT_TOKEN, or else the token that login saved for this gateway.
func personalToken() (string, error) {
	if token := tokenFromEnv(); token != "" {
		return token, nil
	}
	var token wire.Token
	if l, err := findLogin(); err == nil { // without a home folder, nothing was saved
		if token, err = l.read(); err != nil {
			return "", err
		}
	}
	switch {
	case token.Token == "":
		return "", errors.New("run remit login, or set REMIT_TOKEN to your token; the first admin's is in the file admin.token in the gateway's data folder")
	case time.Now().After(token.Expires):
		return "", errors.New("your login has expired; run remit login again")
	default:
		return token.Token, nil
	}
}

func loginCommand() *cobra.Command {
	var noBrowser bool
	cmd := local("login", "Sign the command line in to the gateway at REMIT_URL, through a browser", func(in invocation) error {
		l, err := findLogin()
		if err != nil {
			return err
		} else if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
			return err
		}
		token, err := l.ask(in, !noBrowser && hasBrowser())
		if err != nil {
			return err
		}
		earlier, _ := l.read() // a damaged file is replaced
		if err := l.save(token); err != nil {
			return err
		} else if err := l.revoke(in, earlier); err != nil {
			in.note("The earlier login could not be revoked: %v", err)
		}
		if tokenFromEnv() != "" {
			in.note("REMIT_TOKEN is set, and is used in place of this login until you unset it.")
		}
		token.Token = ""
		return in.show(token, func() { in.line("You are signed in to %s as %s, until %s.", l.url, token.Person, stamp(token.Expires)) })
	})
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	return cmd
}

// ask waits until the person has confirmed the login, or the gateway has given up on it.
func (l login) ask(in invocation, openBrowser bool) (wire.Token, error) {
	asked, err := client.New(l.url, "").StartLogin(in)
	if err != nil {
		return wire.Token{}, err
	}
	in.note("Open %s in a browser on any machine, and enter the code %s", asked.URL, asked.Code)
	if openBrowser && strings.HasPrefix(asked.URL, l.url+"/") { // a server's word alone opens nothing
		_ = osutils.LaunchURL(asked.URL) // the address is printed
	}
	for waiting := client.New(l.url, asked.Secret); ; time.Sleep(time.Second) {
		if token, err := waiting.CollectLogin(in); err != nil || token.Token != "" {
			return token, err
		}
	}
}

func hasBrowser() bool {
	desktop := runtime.GOOS == "darwin" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
	return desktop && os.Getenv("SSH_CONNECTION") == "" && term.IsTerminal(int(os.Stderr.Fd()))
}

func logoutCommand() *cobra.Command {
	return local("logout", "Revoke and delete the token that login saved", func(in invocation) error {
		l, err := findLogin()
		if err != nil {
			return err
		}
		token, _ := l.read() // a damaged file is deleted too
		if err := os.Remove(l.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		} else if err := l.revoke(in, token); err != nil {
			return fmt.Errorf("the token %s is deleted here, but stays valid until %s: %w", token.ID, stamp(token.Expires), err)
		}
		return in.show(wire.State{ID: l.url, Status: "signed_out"}, func() { in.line("You are signed out of %s.", l.url) })
	})
}
