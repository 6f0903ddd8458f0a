package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/pocketbase/dbx"

	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// A size is how large the store was at one time, in microseconds.
type size struct{ Time, Bytes int64 }

const (
	aDay = 24 * time.Hour

	lookBack = 7 * aDay  // for the rate of growth, so that it covers a weekend
	settled  = time.Hour // a rate over less than this is shown, but not judged

	warnDays = 30
	failDays = 3
)

// measure leaves out what comes and goes: workspaces, and SQLite's log.
func (d *Doctor) measure() size {
	s, dir := size{Time: d.g.Now().UnixMicro()}, d.g.Store.Dir()
	_ = filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, strings.HasSuffix(path, "-wal"):
		case path == filepath.Join(dir, "sandboxes"):
			return fs.SkipDir
		case entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				s.Bytes += info.Size()
			}
		}
		return nil //nolint:nilerr // a file that has just gone has no size
	})
	return s
}

// Keep notes the store's size each hour until ctx ends.
func (d *Doctor) Keep(ctx context.Context) {
	for due := time.Tick(time.Hour); ; {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		if err := d.NoteSize(); err != nil {
			d.g.Log.Warn("noting the store's size", "error", err)
		}
	}
}

// NoteSize stores the store's size, and forgets those that are too old to matter.
func (d *Doctor) NoteSize() error {
	now := d.measure()
	return d.g.Store.Write(func(tx *store.Tx) error {
		_, errAdd := tx.SQL.Exec("INSERT OR IGNORE INTO store_sizes VALUES (?, ?), (?, ?)", d.start.Time, d.start.Bytes, now.Time, now.Bytes)
		_, errDrop := tx.SQL.Exec("DELETE FROM store_sizes WHERE time < ?", now.Time-lookBack.Microseconds())
		return cmp.Or(errAdd, errDrop)
	})
}

// growth returns the bytes a day by which the store has lately grown, and over how long that was measured.
func (d *Doctor) growth() (perDay float64, over time.Duration, _ error) {
	now, first := d.measure(), []size{}
	err := d.g.Store.Reader().NewQuery("SELECT * FROM store_sizes WHERE time >= {:since} ORDER BY time LIMIT 1").
		Bind(dbx.Params{"since": now.Time - lookBack.Microseconds()}).All(&first)
	then := append(first, d.start)[0]
	over = time.Duration(now.Time-then.Time) * time.Microsecond
	return float64(now.Bytes-then.Bytes) * float64(aDay) / float64(max(over, settled)), over, err
}

func (v *visit) checkDisk(_ context.Context, f *finding) {
	free, floor, errSpace := v.g.Store.Space()
	perDay, over, errGrowth := v.growth()
	if f.broke(cmp.Or(errSpace, errGrowth)) {
		return
	}
	const remedy = "Free some space, enlarge the disk, or set periods in the team file's retention section."
	if free < floor {
		f.fail(remedy, "%s is free, and agents' calls are refused below %s. %s", humanize.IBytes(free), humanize.IBytes(floor), retention(v.team.Retention))
		return
	}
	days, outlook := float64(free-floor)/perDay, "The store has not grown lately, so the disk will last indefinitely at this rate."
	if perDay > 0 {
		outlook = fmt.Sprintf("The store grows by %s a day, so the disk will last %s.", humanize.IBytes(uint64(perDay)), span(days))
	}
	if over < settled {
		outlook += " That is from less than an hour of measuring."
	}
	f.ok("%s is free. %s %s", humanize.IBytes(free), outlook, retention(v.team.Retention))
	switch {
	case perDay <= 0 || over < settled:
	case days < failDays:
		f.fail(remedy, "%s", f.summary)
	case days < warnDays:
		f.warn(remedy, "%s", f.summary)
	}
}

func span(days float64) string {
	switch years := days / 365; {
	case years >= 10:
		return "more than 10 years"
	case years >= 2:
		return fmt.Sprintf("about %.0f years", years)
	case days >= 1:
		return "about " + plain.Count(int(days), "day")
	default:
		return "less than a day"
	}
}

func retention(r *roster.Retention) string {
	r = cmp.Or(r, new(roster.Retention))
	var periods []string
	note := func(what string, days int) {
		if days > 0 {
			periods = append(periods, what+" "+plain.Count(days, "day"))
		}
	}
	note("held calls", r.HeldCalls)
	note("chats", r.Chats)
	note("transcripts", r.Transcripts)
	note("ledger inputs", r.LedgerInputs)
	note("tokens", r.Tokens)
	if len(periods) == 0 {
		return "No retention period is set, so nothing is deleted."
	}
	return "Retention: " + list(periods) + "."
}
