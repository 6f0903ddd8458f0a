package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/wire"
)

// A follower prints the ledger's stream, and keeps its place.
type follower struct {
	wire.StreamFrom
	cursorFile string
}

func streamLedgerCommand() *cobra.Command {
	var f follower
	cmd := online("stream", "Print every record as JSON Lines, and go on with new ones, for a SIEM", func(in invocation, c *client.Client) error {
		if f.cursorFile != "" && !in.cmd.Flags().Changed("after") {
			saved, err := in.readText(f.cursorFile, 1<<10)
			if f.After = strings.TrimSpace(saved); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return f.follow(in.untilInterrupted(), c)
	})
	cmd.Flags().StringVar(&f.cursorFile, "cursor-file", "", "go on from the place in this `file`, and keep it up to date")
	cmd.Flags().StringVar(&f.After, "after", "", "start after this `cursor`, whatever the file says")
	cmd.Flags().BoolVar(&f.Once, "once", false, "end at the ledger's present end")
	return cmd
}

// follow waits out a gateway that is away, and ends if it is turned away or cannot print.
func (f *follower) follow(in invocation, c *client.Client) error {
	if f.cursorFile != "" { // before anything is printed that would be printed again
		if err := f.checkCursorFile(); err != nil {
			return err
		}
	}
	for waits := backoff.NewExponentialBackOff(); ; {
		var own error
		err := c.Stream(in, f.StreamFrom, func(lines []byte, cursor string) error {
			waits.Reset()
			own = f.print(in, lines, cursor)
			return own
		})
		p, answered := errors.AsType[*wire.Problem](err)
		switch {
		case own != nil || f.Once || answered && p.Status < http.StatusInternalServerError && p.Status != http.StatusTooManyRequests:
			return err
		case in.Err() == nil:
			in.note("Trying again: %v", err)
		}
		select {
		case <-in.Done():
			return nil
		case <-time.After(waits.NextBackOff()):
		}
	}
}

func (f *follower) checkCursorFile() error {
	probe, err := renameio.NewPendingFile(f.cursorFile)
	if err != nil {
		return fmt.Errorf("--cursor-file cannot be written: %w", err)
	}
	return probe.Cleanup()
}

// print saves the place only once the lines are out, so a crash can repeat a record and never lose one.
func (f *follower) print(in invocation, lines []byte, cursor string) error {
	if err := cmp.Or(in.copyJSON(bytes.NewReader(lines)), in.err); err != nil {
		return err
	}
	if f.After = cursor; f.cursorFile == "" {
		return nil
	}
	if file, ok := in.out.(*os.File); ok {
		_ = file.Sync() // a pipe cannot be synced
	}
	return renameio.WriteFile(f.cursorFile, []byte(cursor+"\n"), 0o600)
}
