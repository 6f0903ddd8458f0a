package main

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"runtime/debug"

	"github.com/spf13/cobra"

	"remit/gateway"
	"remit/gateway/client"
	"remit/gateway/ledger"
	"remit/gateway/reload"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func policyCommand() *cobra.Command {
	cmd := group("policy", "Write, test, compare, sign and roll back bundles",
		initCommand(), testCommand(), explainCommand(), rulesCommand(), inputCommand(), diffCommand(),
		keygenCommand(), buildCommand(), statusCommand(), historyCommand(), rollbackCommand())
	cmd.PersistentPreRun = func(*cobra.Command, []string) {
		if os.Getenv("GOGC") == "" { // OPA makes much garbage and keeps little, so a diff spent a third of its time collecting
			debug.SetGCPercent(400)
		}
	}
	return cmd
}

func statusCommand() *cobra.Command {
	return online("status", "Say which bundle is in force, and why a load failed", func(in invocation, c *client.Client) error {
		s, err := c.PolicyStatus(in)
		if err != nil {
			return err
		}
		return in.show(s, func() { printStatus(in.printer, s) })
	})
}

func printStatus(p *printer, s wire.PolicyStatus) {
	fields := []string{
		"Bundle", s.ID, "Since", stamp(s.Active.From), "By", via(s.Active.By, s.Active.Issuer) + ", through " + s.Active.Route,
		"Source", s.Active.Origin(), "Following", cmp.Or(s.Watching, "nothing, since serve was given no --policy"),
		"Roster", fmt.Sprint(s.Roster), "OPA", s.OPA,
	}
	for _, warning := range s.Warnings {
		fields = append(fields, "Warning", warning)
	}
	p.fields(fields...)
	if f := s.Failure; f != nil {
		p.line("The load at %s failed, so what is at the source is not in force:", stamp(f.Time))
		p.block(f.Error)
	}
}

func historyCommand() *cobra.Command {
	return online("history", "List which bundle and roster were in force when", func(in invocation, c *client.Client) error {
		history, err := c.History(in)
		return table(in.printer, history, err, "FROM UNTIL KIND REVISION BY THROUGH SOURCE", func(r wire.Revision) []string {
			return []string{stamp(r.From), cmp.Or(stamp(r.Until), "now"), r.Kind, short(r.ID), via(r.By, r.Issuer), r.Route, r.Origin()}
		})
	})
}

func rollbackCommand() *cobra.Command {
	var folder *store.Options
	cmd := local("rollback [REVISION]", "Put the previous bundle, a named one or stock in force until the source changes", func(in invocation) error {
		r, err := atGateway(*folder,
			func(c *client.Client) (wire.Revision, error) { return c.Rollback(in, wire.Rollback{To: in.args[0]}) },
			func(g *gateway.Gateway) (wire.Revision, error) {
				author := g.Notice(ledger.Notice{Actor: localUser(), Name: gateway.OperationRollback})
				activation, err := reload.Rollback(in, g, author, in.args[0])
				return reload.Describe(activation), err
			})
		if err != nil {
			return err
		}
		return in.show(r, func() { in.line("Bundle %s is in force, until the source changes.", short(r.ID)) })
	})
	folder = offlineFlags(cmd.Flags())
	return cmd
}

// localUser names whoever works on the data folder directly. No id can be spelt so.
func localUser() string {
	name := "unknown"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return "(offline: " + name + ")"
}
