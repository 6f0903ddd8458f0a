package mirror

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/alm"
	"remit/gateway/plain"
	"remit/gateway/tasks"
	"remit/gateway/wire"
	"remit/polarion"
)

// endedRun returns a job's run with its task, and its record if an item is yet to be written.
func (m *Mirror) endedRun(j job, itemType string) (*tasks.Run, *tasks.Task, *record, error) {
	run, err := m.g.Tasks.Run(j.Subject)
	if err != nil || run.Outcome == "" {
		return nil, nil, nil, err
	}
	t, err := m.g.Tasks.Get(run.Task)
	if err != nil || t.Mode != wire.ModeWork {
		return nil, nil, nil, err
	}
	r, err := m.due(j, itemType)
	if err != nil || r == nil || r.Final {
		return nil, nil, nil, err
	}
	return run, t, r, nil
}

func (m *Mirror) runValues(run *tasks.Run, title string) polarion.Values {
	return polarion.Values{
		"title": polarion.ValueOf(title), "hyperlinks": polarion.ValueOf([]polarion.Hyperlink{m.pageOf(run.Task)}),
		alm.FieldState: polarion.ValueOf(string(run.Outcome)), alm.FieldAgent: polarion.ValueOf(run.Agent),
	}
}

func (m *Mirror) keepRun(ctx context.Context, service *polarion.Client, j job) (note string, _ error) {
	run, t, r, err := m.endedRun(j, alm.TypeRun)
	if r == nil {
		return "", err
	} else if t.Item == "" {
		return "", m.awaitItem(t.Project, t.ID)
	}
	p := service.Project(j.Project)
	if r.Item == "" {
		usage, errUsage := m.budget.OfRun(run.ID)
		report, errReport := m.reportOn(ctx, run, usage)
		cost, errCost := strconv.ParseFloat(usage.Cost.String(), 64)
		if err := errors.Join(errUsage, errReport, errCost); err != nil {
			return "", err
		}
		values := m.runValues(run, fmt.Sprintf("Run of %s: %s", run.Agent, plain.Line(t.Title)))
		values["description"], values[alm.FieldModel], values[alm.FieldCost] = polarion.ValueOf(report), polarion.ValueOf(run.Model), polarion.ValueOf(cost)
		values[alm.FieldInputTokens] = polarion.ValueOf(usage.Input + usage.CacheRead + usage.CacheWrite)
		values[alm.FieldOutputTokens] = polarion.ValueOf(usage.Output)
		if err := m.create(ctx, p, r, values); err != nil {
			return "", err
		}
	}
	if err := link(ctx, p, r.Item, "relates_to", t.Item); err != nil {
		return "", err
	}
	r.Final = true
	return "", m.g.Store.Write(r.save)
}

// keepTranscript writes only to the project for transcripts, whose permissions are their only guard in Polarion.
func (m *Mirror) keepTranscript(ctx context.Context, service *polarion.Client, j job) (note string, _ error) {
	if config := m.g.Roster().Roster.Team.Polarion; config == nil || config.Transcripts != j.Project {
		return "", nil
	}
	run, _, r, err := m.endedRun(j, alm.TypeTranscript)
	if r == nil {
		return "", err
	}
	p := service.Project(j.Project)
	if r.Item == "" {
		if err := m.create(ctx, p, r, m.runValues(run, fmt.Sprintf("Transcript of run %s of %s in %s", run.ID, run.Agent, run.Project))); err != nil {
			return "", err
		}
	}
	item, err := r.read(ctx, p, polarion.Attachments)
	if err == nil && item != nil && len(item.Attachments) == 0 {
		err = m.attachTranscript(ctx, p, item.ID, run)
	}
	if err != nil {
		return "", err
	}
	r.Final = true
	return "", m.g.Store.Write(r.save)
}

func (m *Mirror) attachTranscript(ctx context.Context, p polarion.Project, item string, run *tasks.Run) error {
	events, err := m.g.Tasks.Transcript(run.Task, run.ID)
	if err != nil {
		return err
	}
	content, err := json.Marshal(wire.Transcript{ID: run.Task, Events: events}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = p.Attach(ctx, item, "transcript.json", "Transcript", content)
	}
	if errors.Is(err, polarion.ErrTooLarge) {
		return p.Update(ctx, item, polarion.Values{"description": polarion.ValueOf(paragraphs("The transcript is larger than Polarion takes. Read it in Remit."))})
	}
	return err
}
