package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"remit/gateway/wire"
)

// parseSpan reads a duration, which may also be in days.
func parseSpan(text string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && days > 0 && strings.HasSuffix(text, "d") {
		return time.Duration(days) * 24 * time.Hour, nil
	}
	if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return d, nil
	}
	return 0, errors.New("give a length of time, such as 30m, 12h or 90d")
}

// moment returns the parser for a flag that takes a time. As the end of a
// period, a date includes that day.
func moment(t *time.Time, isEnd bool) func(string) error {
	return func(text string) error {
		var ok bool
		if ago, err := parseSpan(text); err == nil {
			*t = time.Now().Add(-ago)
		} else if *t, ok = wire.ParseTime(text); !ok {
			return errors.New("give a date such as 2027-01-31, a time such as 2027-01-31T09:00:00Z, or how long ago, such as 2h")
		} else if isEnd && len(text) == len(time.DateOnly) {
			*t = t.AddDate(0, 0, 1)
		}
		return nil
	}
}

// commas splits a list, as people type one.
func commas(text string) []string {
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// inputName is what messages call a file.
func inputName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

// open opens a file, or standard input for "-".
func (in invocation) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(in.cmd.InOrStdin()), nil
	}
	return os.Open(path)
}

// read reads a file, or standard input for "-", of at most limit bytes.
func (in invocation) read(path string, limit int64) ([]byte, error) {
	f, err := in.open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = fmt.Errorf("%s is larger than the limit of %s", inputName(path), humanize.IBytes(uint64(limit)))
	}
	return data, err
}

// readText is read for a short text, as an editor or a shell may have saved it.
func (in invocation) readText(path string, limit int64) (string, error) {
	data, err := in.read(path, limit)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return text, err
}
