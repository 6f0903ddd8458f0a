package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"remit/gateway/backup"
	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func backupCommand() *cobra.Command {
	var path string
	cmd := online("backup", "Save the running gateway's state in one encrypted file", func(in invocation, c *client.Client) error {
		b, err := download(in.untilInterrupted(), c, path)
		if err != nil {
			return err
		}
		return in.show(b, func() {
			in.line("Wrote %s (%s), with the ledger up to record %s.", path, humanize.IBytes(uint64(b.Size)), b.ID)
			in.line("Only the secrets key %s opens it. Keep a copy of that key, in another place.", b.Key)
		})
	})
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `file` to write")
	_ = cmd.MarkFlagRequired("output") // it has just been defined
	return cmd
}

// download gives the file its name only once it is whole and synced.
func download(in invocation, c *client.Client, path string) (b wire.Backup, _ error) {
	if info, err := os.Stat(path); path == "" || path == "-" || err == nil && !info.Mode().IsRegular() {
		return b, fmt.Errorf("-o needs the name of a file, and %q is not one", path)
	}
	f, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return b, err
	}
	defer f.Cleanup() //nolint:errcheck // there is a better error to report, or nothing left to remove
	if b, err = c.Backup(in, f); err != nil {
		return b, err
	}
	if err := f.CloseAtomicallyReplace(); err != nil {
		return b, err
	}
	return b, store.SyncFolder(filepath.Dir(path))
}

func restoreCommand() *cobra.Command {
	var opts backup.RestoreOptions
	cmd := local("restore FILE", "Make a data folder from a backup; its gateway starts frozen for agents", func(in invocation) error {
		opts.File = in.args[0]
		r, err := backup.Restore(in.untilInterrupted(), opts)
		if err != nil {
			return err
		}
		return in.show(r, func() {
			for _, problem := range r.Problems {
				in.line("The ledger is NOT intact: %s", problem)
			}
			in.line("Restored the backup of %s into %s. The ledger goes on after record %d, in the new epoch %s.", stamp(r.Backup), opts.Dir, r.Through, r.Epoch)
			in.line("All tokens, passwords and leases are void. Held calls that were pending, and are now unknown: %d.", r.Unknown)
			in.line("See that the old gateway is stopped. Then start this one, which writes a new admin.token, and run: remit restore status")
		})
	})
	flags := cmd.Flags()
	flags.StringVar(&opts.Dir, "data", "", "the data `folder` to make, which must be empty")
	flags.StringVar(&opts.KeyFile, "key", "", "the `file` with the secrets key of the time when the backup was made")
	flags.BoolVar(&opts.KeyApart, "keep-key-apart", false, "do not copy the key into the folder; give it to remit serve with --secrets-key")
	flags.BoolVar(&opts.AcceptBroken, "accept-broken-ledger", false, "restore although the ledger does not verify, and record that")
	_, _ = cmd.MarkFlagRequired("data"), cmd.MarkFlagRequired("key") // they have just been defined
	cmd.AddCommand(restoreStatusCommand(), restoreConfirmCommand())
	return cmd
}

func restoreStatusCommand() *cobra.Command {
	return online("status", "Show what to check before the agents of a restored gateway go on", func(in invocation, c *client.Client) error {
		r, err := c.Recovery(in)
		if err != nil {
			return err
		}
		return in.show(r, func() { printRecovery(in.printer, r) })
	})
}

func printRecovery(p *printer, r wire.Recovery) {
	if r.Restore == nil {
		p.line("The gateway is not frozen.")
		return
	}
	p.line("The agents are frozen. The gateway was restored at %s from the backup of %s, and all between is lost.", stamp(r.Restore.Restored), stamp(r.Restore.Backup))
	p.line("That includes pauses, retirements, disabled connections, revoked standing approvals, people who left, secrets and spend. Do them again now.")
	section(p, "Engagements", r.Engagements, func(e wire.RestoredEngagement) []string {
		if e.Budget == 0 {
			return []string{e.ID, string(e.Status), fmt.Sprintf("$%s spent, and no budget", e.Spent)}
		}
		return []string{e.ID, string(e.Status), fmt.Sprintf("$%s spent of $%s", e.Spent, e.Budget)}
	})
	section(p, "People", r.People, func(person roster.Person) []string {
		return []string{person.ID, join(slices.Concat(person.Roles, person.Projects))}
	})
	section(p, "Connections in use", r.Connections, func(id string) []string { return []string{id} })
	section(p, "Standing approvals", r.Standing, func(a roster.StandingApproval) []string { return []string{a.ID, a.String()} })
	section(p, "Open tasks; cancel those that have ended since", r.Tasks, func(t wire.Task) []string {
		return []string{t.ID, roster.EngagementID(t.Agent, t.Project), string(t.Status), brief(t.Title)}
	})
	section(p, "Held calls that may have run", r.Unknown, func(id string) []string { return []string{id} })
	section(p, "Changes to the roster since the restore", r.Changes, func(c roster.Change) []string { return []string{c.String()} })
	p.write("\n")
	p.line("To go on: remit restore confirm --roster %s [--spend AGENT/PROJECT=DOLLARS]", r.ID)
}

func section[T any](p *printer, heading string, rows []T, cells func(T) []string) {
	var lines [][]string
	for _, row := range rows {
		lines = append(lines, append([]string{" "}, cells(row)...))
	}
	if len(lines) > 0 {
		p.write("\n" + heading + ":\n")
		p.columns(lines)
	}
}

func restoreConfirmCommand() *cobra.Command {
	var totals map[string]string
	confirmation := wire.Confirmation{Spend: map[string]roster.USD{}}
	cmd := online("confirm", "Confirm the roster and the spend, and let the agents go on", func(in invocation, c *client.Client) (err error) {
		for _, id := range slices.Sorted(maps.Keys(totals)) {
			if confirmation.Spend[id], err = roster.ParseUSD(totals[id]); err != nil {
				return fmt.Errorf("--spend %s: %w", id, err)
			}
		}
		r, err := c.ConfirmRestore(in, confirmation)
		if err != nil {
			return err
		}
		return in.show(r, func() { in.line("The restore is confirmed. Agents can work again, once they have new tokens.") })
	})
	cmd.Flags().Int64Var(&confirmation.Roster, "roster", 0, "the `revision` that remit restore status showed")
	cmd.Flags().StringToStringVar(&totals, "spend", nil, "what an engagement has really spent in all, as `agent/project=dollars`; may be repeated")
	_ = cmd.MarkFlagRequired("roster") // it has just been defined
	return cmd
}

func rotateKeyCommand() *cobra.Command {
	var saved bool
	cmd := online("rotate-key", "Replace the secrets key, and the keys that it guards", func(in invocation, c *client.Client) error {
		if !saved {
			return errors.New("this overwrites the key's file, and no backup made so far opens without that key; copy it to a safe place, and then give --old-key-saved")
		}
		r, err := c.RotateKey(in)
		if err != nil {
			return err
		}
		return in.show(r, func() {
			in.line("The new secrets key, %s, is in %s on the gateway's host. Copy it to a safe place, and make a backup.", r.ID, r.File)
			in.line("Earlier backups open only with your copy of the old key, %s.", r.Previous)
			in.line("Checkpoints and audit reports are now signed with %s", r.PublicKey)
		})
	})
	cmd.Flags().BoolVar(&saved, "old-key-saved", false, "say that you have a copy of the present key, or no backup that needs it")
	return cmd
}
