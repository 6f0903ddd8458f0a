package store

import "github.com/pocketbase/pocketbase/core"

// Everything here follows from other tables. A day is a number of days since 1970, in UTC.
const reportTables = `
CREATE TABLE index_blocks (block INTEGER PRIMARY KEY, last INTEGER NOT NULL, hash BLOB NOT NULL, summary BLOB NOT NULL);
CREATE TABLE index_terms (block INTEGER NOT NULL, term TEXT NOT NULL, records BLOB NOT NULL, PRIMARY KEY (block, term)) WITHOUT ROWID;

CREATE TABLE daily_spend (
	day INTEGER NOT NULL, project TEXT NOT NULL, agent TEXT NOT NULL, spent INTEGER NOT NULL,
	PRIMARY KEY (day, project, agent)
) WITHOUT ROWID;
INSERT INTO daily_spend SELECT time / 86400000, project, agent, cost FROM model_calls WHERE open = 0
	ON CONFLICT DO UPDATE SET spent = spent + min(excluded.spent, 9223372036854775807 - spent);

ALTER TABLE made ADD COLUMN decision INTEGER NOT NULL DEFAULT 0;
UPDATE made SET decision = (SELECT coalesce(min(t.decision), 0) FROM touches t WHERE t.object = made.object AND t.project = made.project);
CREATE INDEX made_by_decision ON made (decision, project, object, agent, content);
`

func createReports(app core.App) error { return execute(reportTables)(app) }
