package store

// A model call is open from its decision until it is settled. Until then its cost is its reservation.
const budgetTables = `
CREATE TABLE model_calls (
	decision INTEGER PRIMARY KEY, time INTEGER NOT NULL,
	agent TEXT NOT NULL, project TEXT NOT NULL, task TEXT NOT NULL, run TEXT NOT NULL, model TEXT NOT NULL,
	open INTEGER NOT NULL DEFAULT 1, cost INTEGER NOT NULL,
	input INTEGER NOT NULL DEFAULT 0, cache_read INTEGER NOT NULL DEFAULT 0,
	cache_write INTEGER NOT NULL DEFAULT 0, output INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX model_calls_open    ON model_calls (open) WHERE open = 1;
CREATE INDEX model_calls_by_task ON model_calls (task) WHERE open = 0;
CREATE INDEX model_calls_by_run  ON model_calls (run)  WHERE open = 0;
CREATE TABLE spend (
	agent TEXT NOT NULL, project TEXT NOT NULL, spent INTEGER NOT NULL,
	PRIMARY KEY (agent, project)
) WITHOUT ROWID;
`
