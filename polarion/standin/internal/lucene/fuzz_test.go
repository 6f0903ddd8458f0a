package lucene_test

import (
	"testing"

	"remit/polarion"
	"remit/polarion/standin/internal/lucene"
)

// The client's check of a query and this parser are two readings of one syntax.
func FuzzACheckedQueryCannotUndoWhatIsPutRoundIt(f *testing.F) {
	for _, query := range []string{
		`type:task AND (pump OR "stop the"~2) -id:PU\-8^3`, `score:[1 TO 10} title:st*p?`, `a) OR (pump`, `S\QL:(select 1)`, `"\") OR (" pump`,
	} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		if alone, err := lucene.Parse(query); err == nil {
			alone.Match(sample)
		}
		q, err := lucene.Parse("(" + query + `) AND NOT type:("task")`)
		if err == nil && polarion.CheckQuery(query) == nil && (q.SQL || q.Match(sample)) {
			t.Fatalf("%q finds a task, or has SQL (%v)", query, q.SQL)
		}
	})
}
