package main

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"remit/gateway/client"
	"remit/gateway/policy/diff"
	"remit/gateway/replay"
	"remit/gateway/wire"
)

func replayCommand() *cobra.Command {
	var f *wire.LedgerFilter
	cmd := online("replay", "Judge recorded decisions again, each under the bundle that it names", func(in invocation, c *client.Client) error {
		report, err := replay.Run(in, exported(in, c, *f, false), c)
		if err != nil {
			return err
		}
		return cmp.Or(in.show(report, func() { printReplay(in.printer, report) }), passes(report.OK))
	})
	f = filterFlags(cmd.Flags())
	return cmd
}

func printReplay(p *printer, r *replay.Report) {
	for _, example := range r.Examples {
		p.line("%s", example)
	}
	p.line("%d decisions replayed: %d the same, %d different.", r.Same+r.Differing, r.Same, r.Differing)
	if r.Pruned+r.TimedOut > 0 {
		p.line("Not replayed: %d whose input was pruned, and %d that had timed out.", r.Pruned, r.TimedOut)
	}
}

// exported yields the gateway's decisions.
func exported(in invocation, c *client.Client, f wire.LedgerFilter, follow bool) iter.Seq2[diff.Sample, error] {
	return func(yield func(diff.Sample, error) bool) {
		export, err := c.Export(in, f, follow)
		if err != nil {
			yield(diff.Sample{}, err)
			return
		}
		defer export.Close()
		var bar progress
		if follow {
			in.note("Following the gateway's decisions after %d; interrupt to stop.", export.LastID)
		} else {
			bar = newProgress(in.notes)
			defer bar.clear()
		}
		var first int64
		for sample, err := range replay.Samples(client.ReadEntries(export)) {
			id, _ := strconv.ParseInt(sample.Origin, 10, 64)
			first = cmp.Or(first, id)
			if bar.show(id-first, export.LastID-first); !yield(sample, err) {
				return
			}
		}
	}
}

// exportedTo yields the decisions in a file that remit ledger export wrote.
func exportedTo(in invocation, path string) iter.Seq2[diff.Sample, error] {
	return func(yield func(diff.Sample, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(diff.Sample{}, err)
			return
		}
		defer file.Close()
		var size int64
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
		bar := newProgress(in.notes)
		defer bar.clear()
		for sample, err := range replay.Samples(client.ReadEntries(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))) {
			if bar.due() {
				read, _ := file.Seek(0, io.SeekCurrent)
				bar.show(read, size)
			}
			if !yield(sample, err) {
				return
			}
		}
	}
}

// progress is a bar on a terminal. The zero value shows nothing.
type progress struct {
	terminal io.Writer
	drawn    time.Time
}

func newProgress(w io.Writer) progress {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return progress{terminal: w, drawn: time.Now()}
	}
	return progress{}
}

func (p *progress) due() bool { return p.terminal != nil && time.Since(p.drawn) > 100*time.Millisecond }

func (p *progress) show(done, total int64) {
	const width = 40
	if p.due() && total > 0 {
		p.drawn, done = time.Now(), min(max(done, 0), total)
		fmt.Fprintf(p.terminal, "\r[%-*s] %3d%%", width, strings.Repeat("=", int(width*done/total)), 100*done/total)
	}
}

func (p *progress) clear() {
	if p.terminal != nil {
		fmt.Fprint(p.terminal, "\r\033[K")
	}
}
