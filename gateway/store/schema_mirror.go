package store

// MirrorAsked is the event of something that the mirror is to look at, though nothing else has changed.
const MirrorAsked EventKind = "mirror"

const mirroredItemTables = `
CREATE TABLE mirror_types (project TEXT NOT NULL, type TEXT NOT NULL, PRIMARY KEY (project, type)) WITHOUT ROWID;
CREATE TABLE mirror_items (
	type TEXT NOT NULL, project TEXT NOT NULL, subject TEXT NOT NULL, seed TEXT NOT NULL, item TEXT NOT NULL,
	sent INTEGER NOT NULL, written TEXT NOT NULL, base TEXT NOT NULL, through INTEGER NOT NULL, final INTEGER NOT NULL,
	PRIMARY KEY (type, project, subject)
) WITHOUT ROWID;
CREATE TABLE unlinked (task TEXT NOT NULL, item TEXT NOT NULL, PRIMARY KEY (task, item)) WITHOUT ROWID;
CREATE INDEX touches_by_decision ON touches (decision);
`
