package mirror

import (
	"context"

	"github.com/pocketbase/dbx"

	"remit/gateway/alm"
	"remit/gateway/store"
)

// startUpkeep starts the jobs for the items that an event may have left behind.
func (m *Mirror) startUpkeep(ctx context.Context, event store.Event) (err error) {
	config := m.g.Roster().Roster.Team.Polarion
	if config == nil {
		return nil
	}
	var jobs []job
	switch event.Kind { //nolint:exhaustive // the others change no item
	case store.TaskChanged:
		jobs = []job{{Kind: keepTask, Project: event.Project, Subject: event.Subject}}
	case store.RunChanged:
		jobs = []job{{Kind: keepRun, Project: event.Project, Subject: event.Subject}}
		if config.Transcripts != "" {
			jobs = append(jobs, job{Kind: keepTranscript, Project: config.Transcripts, Subject: event.Subject})
		}
	case store.MemoryChanged:
		jobs = []job{{Kind: keepEntries, Project: event.Project}}
	case store.RosterChanged, store.MirrorAsked:
		jobs, err = m.behind(config.Transcripts)
	}
	m.start(ctx, jobs, false)
	return err
}

// behind returns a job for each item that may not be up to date.
func (m *Mirror) behind(transcripts string) (jobs []job, err error) {
	const query = `
WITH work AS (SELECT id, project FROM tasks WHERE mode = 'work'),
ended AS (SELECT runs.id, project FROM runs JOIN work ON work.id = task WHERE live = 0),
wanted (kind, type, project, subject) AS (
	SELECT {:keepTask}, {:task}, project, id FROM work
	UNION ALL SELECT {:keepRun}, {:run}, project, id FROM ended
	UNION ALL SELECT {:keepTranscript}, {:transcript}, {:transcripts}, id FROM ended)
SELECT kind, project, '' AS cause, subject, '' AS seed, 0 AS added
	FROM wanted JOIN mirror_types USING (project, type) LEFT JOIN mirror_items USING (type, project, subject)
	WHERE (NOT coalesce(final, 0) OR subject IN (SELECT task FROM unlinked))
		AND (kind, project, subject) NOT IN (SELECT kind, project, subject FROM mirror_jobs WHERE done = {:givenUp})
UNION SELECT {:keepEntries}, project, '', '', '', 0 FROM mirror_types
UNION SELECT kind, project, cause, subject, seed, added FROM mirror_jobs WHERE done = 0 AND kind IN ({:postNote}, {:postDecision})`
	err = m.g.Store.Reader().NewQuery(query).Bind(dbx.Params{
		"keepTask": keepTask, "keepRun": keepRun, "keepTranscript": keepTranscript, "keepEntries": keepEntries,
		"postNote": postNote, "postDecision": postDecision, "givenUp": givenUp,
		"task": alm.TypeTask, "run": alm.TypeRun, "transcript": alm.TypeTranscript, "transcripts": transcripts,
	}).All(&jobs)
	return jobs, err
}

// due returns the record of a job's item, or nil if the project is not set up for it.
func (m *Mirror) due(j job, itemType string) (*record, error) {
	if ready, err := m.Ready(j.Project, itemType); err != nil || !ready {
		return nil, err
	}
	return m.record(itemType, j.Project, j.Subject)
}
