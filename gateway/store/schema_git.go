package store

const gitTables = `
CREATE TABLE pushed_commits (
	agent TEXT NOT NULL, connection TEXT NOT NULL, repository TEXT NOT NULL, id TEXT NOT NULL,
	PRIMARY KEY (agent, connection, repository, id)
) WITHOUT ROWID;
`
