package store

const taskTables = `
CREATE TABLE tasks (
	id TEXT PRIMARY KEY, status TEXT NOT NULL, mode TEXT NOT NULL, agent TEXT NOT NULL, project TEXT NOT NULL,
	parent TEXT NOT NULL, item TEXT NOT NULL, needs_person INTEGER NOT NULL, created INTEGER NOT NULL, task TEXT NOT NULL
);
CREATE INDEX tasks_by_status ON tasks (status);
CREATE INDEX tasks_by_time   ON tasks (needs_person, created);
CREATE INDEX tasks_by_parent ON tasks (parent) WHERE parent <> '';
CREATE UNIQUE INDEX tasks_by_item ON tasks (item, project) WHERE item <> '';

CREATE TABLE messages (task TEXT NOT NULL, number INTEGER NOT NULL, source TEXT NOT NULL, message TEXT NOT NULL, PRIMARY KEY (task, number));
CREATE UNIQUE INDEX messages_by_source ON messages (task, source) WHERE source <> '';

CREATE TABLE runs (id TEXT PRIMARY KEY, task TEXT NOT NULL, live INTEGER NOT NULL, decision INTEGER NOT NULL, run TEXT NOT NULL);
CREATE INDEX runs_by_task ON runs (task, decision);
CREATE INDEX runs_live    ON runs (live) WHERE live = 1;

CREATE TABLE conversations (task TEXT NOT NULL, number INTEGER NOT NULL, kind TEXT NOT NULL, run TEXT NOT NULL, event TEXT NOT NULL, PRIMARY KEY (task, number));

CREATE TABLE calls (
	agent TEXT NOT NULL, project TEXT NOT NULL, task TEXT NOT NULL, id TEXT NOT NULL, call TEXT NOT NULL,
	PRIMARY KEY (agent, project, task, id)
) WITHOUT ROWID;

CREATE TABLE memories (id TEXT PRIMARY KEY, status TEXT NOT NULL, project TEXT NOT NULL, agent TEXT NOT NULL, proposed INTEGER NOT NULL, memory TEXT NOT NULL);
CREATE INDEX memories_by_project ON memories (project, status);
`
