package store

// A row is a commit that a repository did not have until an agent sent it. Its parents are joined by spaces.
const gitTables = `
CREATE TABLE pushed_commits (
	agent TEXT NOT NULL, connection TEXT NOT NULL, repository TEXT NOT NULL, id TEXT NOT NULL, parents TEXT NOT NULL,
	PRIMARY KEY (agent, connection, repository, id)
) WITHOUT ROWID;
`
