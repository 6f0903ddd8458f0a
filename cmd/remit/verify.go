package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/gateway"
	"remit/gateway/client"
	"remit/gateway/ops"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func checkpointCommand() *cobra.Command {
	var key bool
	cmd := online("checkpoint", "Print a signed note of where the ledger ends, to keep somewhere else", func(in invocation, c *client.Client) error {
		checkpoint, err := c.Checkpoint(in)
		if err != nil {
			return err
		}
		if key {
			checkpoint.Note = checkpoint.Key + "\n"
		}
		return in.show(checkpoint, func() { in.write(checkpoint.Note) })
	})
	cmd.Flags().BoolVar(&key, "key", false, "print the public key that verifies checkpoints and audit reports instead")
	return cmd
}

func verifyCommand() *cobra.Command {
	var files []string
	var folder *store.Options
	cmd := local("verify", "Check that no record was edited, removed or reordered", func(in invocation) error {
		var request wire.Verify
		for _, file := range files {
			note, err := in.readText(file, 64<<10)
			if err != nil {
				return err
			}
			request.Checkpoints = append(request.Checkpoints, strings.TrimSpace(strings.ReplaceAll(note, "\r\n", "\n"))+"\n")
		}
		v, err := atGateway(*folder,
			func(c *client.Client) (wire.Verification, error) { return c.Verify(in, request) },
			func(g *gateway.Gateway) (wire.Verification, error) { return ops.VerifyLedger(in, g.Ledger, request) })
		if err != nil {
			return err
		}
		return cmp.Or(in.show(v, func() { printVerification(in.printer, v) }), passes(v.OK))
	})
	cmd.Flags().StringArrayVar(&files, "checkpoint", nil, "also check against the checkpoint saved in this `file`; may be repeated")
	folder = offlineFlags(cmd.Flags())
	return cmd
}

func printVerification(p *printer, v wire.Verification) {
	for _, problem := range v.Problems {
		p.line("%s", problem)
	}
	if !v.OK {
		p.line("The ledger is NOT intact.")
		return
	}
	p.line("The ledger is intact: it ends at record %s, has %s, and agrees with %s.",
		v.ID, english.Plural(int(v.Decisions), "decision", ""), english.Plural(v.Checkpoints, "checkpoint", ""))
	if v.Pruned > 0 {
		p.line("The inputs of %d decisions have been pruned, as the ledger records.", v.Pruned)
	}
}

func offlineFlags(flags *pflag.FlagSet) *store.Options {
	folder := new(store.Options)
	flags.StringVar(&folder.Dir, "data", "", "work on this data `folder`, while the gateway is stopped")
	flags.StringVar(&folder.KeyFile, "secrets-key", "", "with --data, the `file` with the secrets key (default: secrets.key there)")
	return folder
}

// atGateway does something through the API, or in the data folder if one was given.
func atGateway[T any](folder store.Options, running func(*client.Client) (T, error), stopped func(*gateway.Gateway) (T, error)) (result T, err error) {
	if folder.Dir == "" {
		c, err := newClient()
		if err != nil {
			return result, err
		}
		return running(c)
	}
	if !store.Exists(folder.Dir) {
		return result, fmt.Errorf("%s is not a gateway's data folder", folder.Dir)
	}
	s, err := store.Open(folder)
	if err != nil {
		return result, err
	}
	g, err := gateway.Open(s, gateway.Options{})
	if err == nil {
		result, err = stopped(g)
		err = errors.Join(err, g.Close())
	}
	return result, errors.Join(err, s.Close())
}
