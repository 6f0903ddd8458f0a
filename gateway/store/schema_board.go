package store

// What a project's board is read from. The first index has every column that a
// list is filtered by, so that only the rows of one page are fetched.
const boardIndexes = `
ALTER TABLE tasks ADD COLUMN updated INTEGER NOT NULL DEFAULT 0;
UPDATE tasks SET updated = coalesce(CAST(unixepoch(task ->> 'updated', 'subsec') * 1000000 AS INTEGER), created);
CREATE INDEX tasks_by_change ON tasks (updated, id, project, mode, status, agent, needs_person);
CREATE INDEX tasks_by_agent  ON tasks (agent, mode, project);
CREATE INDEX memories_by_status ON memories (status);
`
