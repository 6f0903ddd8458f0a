package store

// A payload is kept for as long as it has a use, and a use with no owner is for good.
// A task's pruned is 1 while its rows are being deleted, and then 2.
const retentionTables = `
CREATE TABLE payload_uses (owner TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (owner, digest)) WITHOUT ROWID;
CREATE INDEX payload_uses_by_digest ON payload_uses (digest);
INSERT OR IGNORE INTO payload_uses
	SELECT holds.id, value FROM holds, json_each(hold) WHERE key IN ('args', 'result', 'excerpt')
	UNION SELECT 'call:' || (call ->> 'decision'), value FROM calls, json_each(call) WHERE key IN ('result', 'error');
INSERT OR IGNORE INTO payload_uses
	SELECT '', digest FROM payloads WHERE digest NOT IN (SELECT digest FROM payload_uses)
	UNION SELECT '', payload FROM images
	UNION SELECT '', revision ->> 'payload' FROM rosters;

CREATE INDEX holds_unpruned ON holds (created) WHERE hold ->> 'args' <> '';
ALTER TABLE tasks ADD COLUMN pruned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tasks_unpruned ON tasks (mode, updated) WHERE pruned < 2;
CREATE INDEX inputs_by_segment ON inputs (segment) WHERE segment IS NOT NULL;

CREATE TABLE scraps (id INTEGER PRIMARY KEY, segment TEXT NOT NULL, start INTEGER NOT NULL, size INTEGER NOT NULL);
CREATE TABLE retention_clock (id INTEGER PRIMARY KEY CHECK (id = 1), periods TEXT NOT NULL, time INTEGER NOT NULL);
CREATE TABLE epochs (record INTEGER PRIMARY KEY);
`
