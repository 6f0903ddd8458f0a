package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/polarion/standin"
)

// What the stand-in starts with.
const (
	standinAdmin   = "admin"
	standinScratch = "SCRATCH"
	standinPool    = "POOL"
)

func standinCommand() *cobra.Command {
	var opts standin.Options
	var listen string
	var users []string
	cmd := local("standin", "Serve a stand-in for Polarion's REST API, to try things on", func(in invocation) error {
		listener, err := listenOnLoopback(listen)
		if err != nil {
			return err
		}
		defer listener.Close()
		s, err := standin.New(opts)
		if err != nil {
			return err
		}
		s.AddProject(standinScratch, "Scratch", standinScratch)
		s.AddProject(standinPool, "Agent pool", standinPool)
		s.AddUser(standinAdmin, "Administrator", "admin")
		in = in.untilInterrupted()
		if err = announceStandin(in, s, "http://"+listener.Addr().String()+"/polarion", opts.Version, users); err == nil {
			err = serveStandin(in, listener, s)
		}
		return errors.Join(err, s.Close())
	})
	f := cmd.Flags()
	f.StringVar(&listen, "listen", "127.0.0.1:8430", "the loopback `address` to listen on")
	f.StringVar(&opts.Version, "release", "2606", "the `release` of Polarion to act as: 2512 or 2606")
	f.StringVar(&opts.File, "data", "", "keep everything in this `file`, and start from it (default: keep nothing)")
	f.StringArrayVar(&users, "token-for", nil, "also print a token for this `user`, which works once the user exists; may be repeated")
	return cmd
}

func listenOnLoopback(address string) (net.Listener, error) {
	at, err := netip.ParseAddrPort(strings.Replace(address, "localhost:", "127.0.0.1:", 1))
	if err != nil || !at.Addr().IsLoopback() {
		return nil, fmt.Errorf("--listen takes a loopback address such as 127.0.0.1:8430, not %q: the stand-in's pages need no token", address)
	}
	return net.Listen("tcp", at.String())
}

func announceStandin(in invocation, s *standin.Server, url, release string, users []string) error {
	v := struct {
		URL     string            `json:"id"`
		Release string            `json:"release"`
		Project string            `json:"project"`
		Pool    string            `json:"pool"`
		Tokens  map[string]string `json:"tokens"` // by user
	}{url, release, standinScratch, standinPool, map[string]string{}}
	for _, user := range append(users, standinAdmin) {
		v.Tokens[user] = s.Token(user)
	}
	err := in.show(v, func() {
		in.line("This is Remit's stand-in for Polarion %s, not Polarion. To see what it holds, open %s/", release, url)
		in.line("It has the projects %s and %s. The token is that of the user %s.", standinScratch, standinPool, standinAdmin)
		in.write("\n")
		in.line("  export REMIT_POLARION_URL=%s", url)
		in.line("  export REMIT_POLARION_PROJECT=%s", standinScratch)
		in.line("  export REMIT_POLARION_TOKEN=%s", v.Tokens[standinAdmin])
		for _, user := range users {
			in.write("\n")
			in.line("The token of %s: %s", user, v.Tokens[user])
		}
	})
	return errors.Join(err, in.err)
}

func serveStandin(in invocation, listener net.Listener, s *standin.Server) error {
	web := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second}
	defer web.Close()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	in.note("serving until interrupted, listen=%s", listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-in.Done():
		return nil
	}
}
