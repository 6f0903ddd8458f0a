package store

const noticeTables = `
CREATE TABLE notices_since (time INTEGER NOT NULL);
CREATE TABLE notices       (id TEXT PRIMARY KEY, made INTEGER NOT NULL, notice TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE notice_causes (cause TEXT PRIMARY KEY, notice TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE deliveries (
	notice TEXT NOT NULL, receiver TEXT NOT NULL, status TEXT NOT NULL, added INTEGER NOT NULL, due INTEGER NOT NULL,
	attempts INTEGER NOT NULL DEFAULT 0, problem TEXT NOT NULL DEFAULT '', message TEXT NOT NULL DEFAULT '', ended INTEGER NOT NULL DEFAULT 0,
	PRIMARY KEY (notice, receiver)
) WITHOUT ROWID;
CREATE INDEX deliveries_by_status ON deliveries (status, receiver, ended);

CREATE TABLE store_sizes (time INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);
`
