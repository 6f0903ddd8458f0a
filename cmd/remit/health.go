package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// healthCommand is for an image that has no shell and no curl.
func healthCommand() *cobra.Command {
	return local("health [URL]", "Ask a gateway's /healthz, which takes no token", func(in invocation) error {
		at := addressFromEnv()
		at.url, at.allowPlain = cmp.Or(in.args[0], at.url), true
		url, err := at.use()
		if err != nil {
			return err
		}
		status, healthy := askHealth(url)
		return cmp.Or(in.show(wire.State{ID: url, Status: roster.Status(status)}, func() { in.line("%s", status) }), passes(healthy))
	})
}

func askHealth(url string) (status string, healthy bool) {
	answer, err := (&http.Client{Transport: client.NewTransport(), Timeout: 5 * time.Second}).Get(url + "/healthz")
	if err != nil {
		return err.Error(), false
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(answer.Body, 1<<10)) // the status says enough
	if status = strings.TrimSpace(string(text)); answer.StatusCode != http.StatusOK {
		return fmt.Sprintf("%s: %s", answer.Status, status), false
	}
	return status, true
}
