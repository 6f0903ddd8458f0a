package mirror

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/pocketbase/dbx"

	"remit/gateway/alm"
	"remit/gateway/store"
	"remit/polarion"
)

// A Word is something that a person did in Polarion.
type Word struct {
	Project, Item string
	Part          string // such as a comment on the item; "" for the making of the item
}

// String names the word within its project.
func (w Word) String() string { return w.Item + "/" + w.Part }

func itemOfNote(j job) string {
	item, _, _ := strings.Cut(j.Cause, "/")
	return item
}

// Decline has a comment posted that says why a word was not acted on.
func (m *Mirror) Decline(w Word, why string) error {
	return m.g.Store.Write(func(tx *store.Tx) error {
		j := job{Kind: postNote, Project: w.Project, Cause: w.String(), Subject: why}
		_, err := j.add(tx, m.g.Now())
		return errors.Join(err, ask(tx))
	})
}

// Declined reports whether a word has been.
func (m *Mirror) Declined(w Word) (declined bool, err error) {
	err = m.g.Store.Reader().Select("count(*)").From("mirror_jobs").
		Where(dbx.HashExp{"kind": postNote, "project": w.Project, "cause": w.String()}).Row(&declined)
	return declined, err
}

func (m *Mirror) postNote(ctx context.Context, service *polarion.Client, j job) (note string, _ error) {
	p, item, mark := service.Project(j.Project), itemOfNote(j), markOf(j.Seed, "note")
	comment := polarion.Comment{Text: paragraphs(j.Subject, footer(item, time.UnixMicro(j.Added), mark))}
	_, err := unlessGone(ctx, p, func() error {
		err := thread{project: p, id: item}.postOnce(ctx, mark, comment)
		if err == nil && j.Cause == (Word{Item: item}).String() { // the mark takes it out of the search for new tasks
			err = p.Update(ctx, item, polarion.Values{alm.FieldRecord: polarion.ValueOf(mark), alm.FieldState: polarion.ValueOf("refused")})
		}
		return err
	})
	return "", err
}
