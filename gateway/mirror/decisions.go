package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
)

// planDecision waits for a held change's outcome, so that one comment tells all.
func (m *Mirror) planDecision(event store.Event) ([]job, error) {
	h, err := m.g.Holds.Get(event.Subject)
	if err != nil || h.Changes == "" || h.Connection != "" || h.Status.Open() || len(h.DecidedBy()) == 0 || h.Acknowledged != nil {
		return nil, err
	}
	return []job{{Kind: postDecision, Project: h.Caller.Project, Cause: h.ID}}, nil
}

// postDecision comments on each thing that a held call changes, or would have.
func (m *Mirror) postDecision(ctx context.Context, service *polarion.Client, j job) (note string, _ error) {
	p := service.Project(j.Project)
	h, err := m.g.Holds.Get(j.Cause)
	if err != nil {
		return "", err
	}
	threads, err := m.threadsOf(ctx, p, h)
	if errors.Is(err, errPruned) {
		return fmt.Sprintf("the decision on held call %s was not posted: %v", h.ID, err), nil
	} else if err != nil {
		return "", err
	}
	verdict, err := m.verdictOf(ctx, h)
	if err != nil {
		return "", err
	}
	var gone []string
	var failures []error
	for _, t := range threads {
		mark := markOf(j.Seed, t.id)
		comment := polarion.Comment{Author: m.authorOf(h), Text: decisionText(verdict, h, t.fields, mark)}
		isGone, err := unlessGone(ctx, p, func() error { return t.postOnce(ctx, mark, comment) })
		if isGone {
			gone = append(gone, t.id)
		}
		if failures = append(failures, err); errors.Is(err, polarion.ErrUnreachable) {
			break
		}
	}
	if len(gone) > 0 {
		note = fmt.Sprintf("the decision on held call %s was not posted on %s, which Polarion no longer has", h.ID, strings.Join(gone, ", "))
	}
	return note, errors.Join(failures...)
}

// authorOf returns the Polarion user of the person who had the last word, or "".
func (m *Mirror) authorOf(h *holds.Hold) string {
	deciders := h.DecidedBy()
	return m.userOf(deciders[len(deciders)-1])
}

func (m *Mirror) userOf(id string) string {
	if person := m.g.Roster().Person(id); person != nil {
		return person.PolarionUser
	}
	return ""
}

// A thread is the comments on an item or a document that a held call changes.
type thread struct {
	project  polarion.Project
	id       string
	document bool
	fields   []string // that the call changes there
}

// Retention spares a call whose decision waits to be posted, but not one that was given up.
var errPruned = errors.New("the call was pruned meanwhile")

func (m *Mirror) threadsOf(ctx context.Context, p polarion.Project, h *holds.Hold) (threads []thread, _ error) {
	row, err := m.g.Ledger.Get(ctx, ledger.ID(h.Decision))
	if err != nil {
		return nil, err
	} else if row.Pruned || h.Args == "" {
		return nil, errPruned
	}
	changes, err := m.g.Changes(h.Changes)
	if err != nil {
		return nil, err
	}
	var in struct {
		Polarion input.Polarion `json:"polarion"`
	}
	if err := json.Unmarshal(row.Input, &in); err != nil {
		return nil, fmt.Errorf("reading the input of decision %d: %w", h.Decision, err)
	}
	for _, target := range in.Polarion.Targets {
		fields := fieldsOf(target.ID, changes)
		listed := slices.ContainsFunc(threads, func(t thread) bool { return t.id == target.ID })
		if len(fields) > 0 && !listed && target.Project == p.ID && target.Access != input.Create {
			threads = append(threads, thread{p, target.ID, target.Kind == input.Document, fields})
		}
	}
	return threads, nil
}

func fieldsOf(target string, changes []wire.Change) (fields []string) {
	for _, c := range changes {
		if c.Target == target && !c.Context && !slices.Contains(fields, c.Field) {
			fields = append(fields, c.Field)
		}
	}
	return fields
}

// postOnce posts a comment unless one with its mark is there: none can ever be
// deleted. The held call's id would not do as the mark, since an agent knows it.
func (t thread) postOnce(ctx context.Context, mark string, c polarion.Comment) error {
	comments, err := t.comments(ctx)
	if err != nil {
		return err
	}
	return t.postUnless(ctx, comments, mark, c)
}

// postUnless is postOnce for comments that have been read.
func (t thread) postUnless(ctx context.Context, comments []polarion.Comment, mark string, c polarion.Comment) error {
	if slices.ContainsFunc(comments, func(c polarion.Comment) bool { return strings.Contains(c.Text.Value, mark) }) {
		return nil
	}
	err := t.post(ctx, c)
	if c.Author != "" && (errors.Is(err, polarion.ErrForbidden) || errors.Is(err, polarion.ErrRejected) || errors.Is(err, polarion.ErrNotFound)) {
		c.Author = "" // naming an author takes a permission, and a user who exists
		return t.post(ctx, c)
	}
	return err
}

func (t thread) comments(ctx context.Context) ([]polarion.Comment, error) {
	if t.document {
		return t.project.DocumentComments(ctx, t.name())
	}
	item, err := t.project.Item(ctx, t.id, polarion.Comments)
	if err != nil {
		return nil, err
	}
	return item.Comments, nil
}

func (t thread) post(ctx context.Context, c polarion.Comment) (err error) {
	if t.document {
		_, err = t.project.AddDocumentComment(ctx, t.name(), c)
	} else {
		_, err = t.project.AddComment(ctx, t.id, c)
	}
	return err
}

func (t thread) name() polarion.DocumentName {
	name, _ := polarion.ParseDocumentName(t.id) // the tool that named it has read it
	return name
}
