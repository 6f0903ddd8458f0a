package server_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/client"
	"remit/gateway/ledger"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// A siem takes a ledger's stream, and works out the chain for itself, so that
// a record that is missing, repeated, moved or changed fails the test.
type siem struct {
	t       *testing.T
	records []wire.Streamed
	hash    [sha256.Size]byte
}

func (s *siem) cursor() string {
	if len(s.records) == 0 {
		return ""
	}
	return s.records[len(s.records)-1].Cursor
}

func (s *siem) take(lines []byte, cursor string) error {
	for line := range bytes.Lines(lines) {
		var r wire.Streamed
		if err := json.Unmarshal(line, &r); err != nil {
			return err
		}
		s.records = append(s.records, r)
		s.hash = sha256.Sum256(append(binary.BigEndian.AppendUint64(s.hash[:], uint64(len(s.records))), r.Record...))
		st.Mentions(s.t, "^"+r.Cursor+string(r.Record), fmt.Sprintf("^%d-%x", len(s.records), s.hash), `{"`+r.Type+`":{`)
	}
	st.Same(s.t, "the batch's cursor", cursor, s.cursor())
	return nil
}

func (s *siem) catchUp(c *client.Client) error {
	return c.Stream(s.t.Context(), wire.StreamFrom{After: s.cursor(), Once: true}, s.take)
}

// follow calls step with each new record, until that fails or the stream does.
func (s *siem) follow(c *client.Client, step func(record string) error) error {
	return c.Stream(s.t.Context(), wire.StreamFrom{After: s.cursor()}, func(lines []byte, cursor string) error {
		seen := len(s.records)
		err := s.take(lines, cursor)
		for _, r := range s.records[seen:] {
			err = errors.Join(err, step(string(r.Record)))
		}
		return err
	})
}

func TestAStreamHasEveryRecordOnceAndEndsWithItsToken(t *testing.T) {
	o, s, release := st.ParallelOffice(t), &siem{t: t}, make(chan struct{})
	token := st.Must(o.Admin.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Person: "auditor"}}))(t)
	auditor := client.New(o.URL, token.Token)
	o.Analyst.Expect("refuse scope.outside", "tracker__get_issue", `{"repo":"acme/<\u2028é>"}`)
	st.Same(t, "catching up", s.catchUp(auditor), nil)
	st.Same(t, "the records", ledger.ID(len(s.records)), o.Core().Ledger.Head().ID)

	o.Tracker.Handle("get_issue", func(*upstreamtest.Request) string { <-release; return `{"content":[],"isError":true}` })
	go o.Analyst.Send(t.Context(), st.CallMessage("tracker__get_issue", st.InScope)) //nolint:errcheck // the stream tells
	err := s.follow(auditor, func(record string) error {
		if strings.Contains(record, "tracker__get_issue") {
			close(release) // so the outcome comes only after its decision has been streamed
		} else if strings.Contains(record, `"status":"failed"`) {
			return context.Canceled
		}
		return nil
	})
	st.Same(t, "a late outcome came", errors.Is(err, context.Canceled), true)

	o.Restart()
	revoked := false
	err = s.follow(auditor, func(record string) error {
		if strings.Contains(record, "tracker__delete_repo") {
			return errors.New("the stream outlived its token")
		} else if !revoked {
			revoked = true
			st.Must(o.Admin.RevokeToken(t.Context(), token.ID))(t)
			o.Analyst.Call("tracker__delete_repo", st.InScope)
		}
		return nil
	})
	st.Mentions(t, fmt.Sprint(err), "broke off")
	st.Same(t, "coming back", st.Answer(0, s.catchUp(auditor)), "401")

	t.Log("a reader that has stopped holds up no call")
	request := st.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, o.URL+"/api/ledger/stream", nil))(t)
	request.Header.Set("Authorization", "Bearer "+o.AdminToken())
	defer st.Must(http.DefaultClient.Do(request))(t).Body.Close() //nolint:bodyclose // this does
	for range 200 {                                               // more than the sockets between them hold
		o.Core().Ledger.Post(ledger.Entry{Record: ledger.Record{Notice: &ledger.Notice{Name: "filler", Note: strings.Repeat("x", 50<<10)}}})
	}
	o.Analyst.Expect("ran", "tracker__push", `{"repo":"acme/app","branch":"agent/x"}`)

	t.Log("a stream has no gaps")
	o.Site(`refuse contains {"rule": "site.private", "reason": "HR is private"} if {
	input.kind == "person"
	input.project == "HR"
}`)
	st.Same(t, "for someone who may not see a project", st.Answer(0, s.catchUp(o.Admin)), "403 site.private")
}

func TestAStreamIsToldOfAFork(t *testing.T) {
	o, s, backup := st.ParallelOffice(t), &siem{t: t}, t.TempDir()
	st.Same(t, "before the backup", s.catchUp(o.Admin), nil)
	st.Same(t, "stopping", o.Stop(), nil)
	st.Same(t, "the backup", os.CopyFS(backup, os.DirFS(o.Options.Store.Dir)), nil)
	early := siem{t, slices.Clone(s.records), s.hash}
	o.Restart()
	o.Analyst.Expect("ran", "tracker__get_issue", st.InScope)
	st.Same(t, "after the backup", s.catchUp(o.Admin), nil)

	folder := st.Must(store.Open(store.Options{Dir: backup}))(t)
	restored := st.Must(ledger.Open(folder, ledger.Options{}))(t)
	shared := restored.Head().ID
	st.Same(t, "the restore", errors.Join(restored.OpenEpoch(ledger.Notice{}, ""), restored.Close(), folder.Close()), nil)
	o.Options.Store.Dir = backup
	o.Restart()
	for o.Core().Ledger.Head().ID <= ledger.ID(len(s.records)) { // at first the cursor is past the end, and then its id is in use again
		err := s.catchUp(o.Admin)
		st.Same(t, "the answer", st.Answer(0, err), "409")
		st.Mentions(t, err.Error(), fmt.Sprintf("ends at record %d:", shared), "read after "+s.records[shared-1].Cursor)
	}
	st.Same(t, "the answer", st.Answer(0, s.catchUp(o.Admin)), "409")

	st.Same(t, "a reader that had not got so far", early.catchUp(o.Admin), nil)
	st.Same(t, "it learns of the epoch", early.records[shared].Epoch != "" && strings.Contains(string(early.records[shared].Record), ledger.EpochNotice), true)
	st.Same(t, "and goes on within it", early.catchUp(o.Admin), nil)

	for cursor, want := range map[string]string{"1-" + strings.Repeat("0", 64): "409", "1": "422", "0-" + strings.Repeat("0", 64): "422"} {
		st.Same(t, cursor, st.Answer(0, o.Admin.Stream(t.Context(), wire.StreamFrom{After: cursor, Once: true}, s.take)), want)
	}
}
