package records

import (
	"bufio"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/plain"
)

// A cell is what a spreadsheet can be given as it is.
type cell string

var (
	// Where a semicolon divides the columns, a cell can begin in the middle of ours.
	formula = regexp.MustCompile(`(^|;)([ "]*[=+\-@＝＋－＠])`)
	numeric = regexp.MustCompile(`^ *[\d.($€£][\d\P{L}eE]*$|^(?i:true|false)$`)
)

// text returns a list as one line, with an apostrophe before whatever a spreadsheet would run or take for a number.
func text(parts ...string) cell {
	s := formula.ReplaceAllString(plain.Line(strings.Join(parts, ", ")), "$1'$2")
	if numeric.MatchString(s) {
		s = "'" + s
	}
	return cell(s)
}

func number(n int64) cell { return cell(strconv.FormatInt(n, 10)) }

func moment(t time.Time) cell {
	if t.IsZero() {
		return ""
	}
	return cell(t.UTC().Format(time.RFC3339))
}

// sheet streams rows as CSV. Every cell is quoted, which encoding/csv cannot do, so that no other separator splits one.
func sheet[T any](name, header string, rows iter.Seq2[T, error], cells func(T) []cell) frame.File {
	return frame.File{Name: name, Type: "text/csv; charset=utf-8", Write: func(to io.Writer) error {
		w := bufio.NewWriter(to)
		line := "\ufeff" + header // without the mark, Excel does not read UTF-8
		for row, err := range rows {
			if err == nil {
				_, err = w.WriteString(line + "\r\n")
			}
			if err != nil {
				return err
			}
			line = quoted(cells(row))
		}
		_, _ = w.WriteString(line + "\r\n") // Flush reports it
		return w.Flush()
	}}
}

func quoted(cells []cell) string {
	parts := make([]string, len(cells))
	for i, c := range cells {
		parts[i] = `"` + strings.ReplaceAll(string(c), `"`, `""`) + `"`
	}
	return strings.Join(parts, ",")
}
