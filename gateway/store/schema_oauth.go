package store

const oauthTables = `
CREATE TABLE authorisations (connection TEXT PRIMARY KEY, id TEXT NOT NULL, terms TEXT NOT NULL, content BLOB NOT NULL) WITHOUT ROWID;
`
