package store

import (
	"fmt"
	"slices"

	"github.com/pocketbase/pocketbase/core"
)

// migrations lead from an empty folder to today's format. One that has been
// released is never edited; a change of format is a new one at the end.
var migrations = []*core.Migration{
	{File: "remit_0001_gateway", Up: createGateway},
	{File: "remit_0002_polarion", Up: execute(polarionTables)},
	{File: "remit_0003_mirror", Up: execute(mirrorTables)},
	{File: "remit_0004_budget", Up: execute(budgetTables)},
	{File: "remit_0005_tasks", Up: execute(taskTables)},
	{File: "remit_0006_mirrored_items", Up: execute(mirroredItemTables)},
	{File: "remit_0007_git", Up: execute(gitTables)},
	{File: "remit_0008_reports", Up: createReports},
	{File: "remit_0009_board", Up: execute(boardIndexes)},
	{File: "remit_0010_notices", Up: execute(noticeTables)},
	{File: "remit_0011_oauth", Up: execute(oauthTables)},
	{File: "remit_0012_retention", Up: execute(retentionTables)},
	{File: "remit_0013_secret_expiry", Up: addSecretExpiry},
	{File: "remit_0014_settings", Up: execute(settingTables)},
}

func (s *Store) migrate() error {
	var applied []string
	if err := s.reader.NewQuery("SELECT file FROM _migrations WHERE file LIKE 'remit%'").Column(&applied); err != nil {
		return err
	}
	var list core.MigrationsList
	for _, m := range migrations {
		list.Add(m)
		applied = slices.DeleteFunc(applied, func(file string) bool { return file == m.File })
	}
	if len(applied) > 0 {
		return fmt.Errorf("it was written by a later version of Remit (format %s); use that version", slices.Max(applied))
	}
	_, err := core.NewMigrationsRunner(s.app, list).Up()
	return err
}

func createGateway(app core.App) error {
	// PocketBase starts out with a collection that anyone may sign up to.
	users, err := app.FindCollectionByNameOrId("users")
	if err != nil {
		return err
	}
	if err := app.Delete(users); err != nil {
		return err
	}

	secrets := core.NewBaseCollection("secrets")
	secrets.Fields.Add(text("name"), text("sealed"), text("set_by"), number("set_at"))
	secrets.AddIndex("secrets_by_name", true, "name", "")

	tokens := core.NewBaseCollection("tokens")
	tokens.Fields.Add(text("hash"), document("token"))
	tokens.AddIndex("tokens_by_hash", true, "hash", "")

	holds := core.NewBaseCollection("holds")
	holds.Fields.Add(text("status"), text("agent"), text("project"), text("digest"),
		number("size"), number("created"), number("expires"), document("hold"))
	holds.AddIndex("holds_open", true, "digest", "status = 'pending' OR status = 'running'")
	holds.AddIndex("holds_by_status", false, "status, agent, project, size", "")
	holds.AddIndex("holds_by_time", false, "created", "")

	for _, c := range []*core.Collection{secrets, tokens, holds} {
		if err := app.Save(c); err != nil {
			return err
		}
	}
	return execute(appendOnlyTables)(app)
}

func addSecretExpiry(app core.App) error {
	secrets, err := app.FindCollectionByNameOrId("secrets")
	if err != nil {
		return err
	}
	secrets.Fields.Add(number("expires"))
	return app.Save(secrets)
}

func execute(statements string) func(core.App) error {
	return func(app core.App) error {
		_, err := app.DB().NewQuery(statements).Execute()
		return err
	}
}

func text(name string) core.Field   { return &core.TextField{Name: name, Max: 1 << 20} }
func number(name string) core.Field { return &core.NumberField{Name: name, OnlyInt: true} }
func document(name string) core.Field {
	return &core.JSONField{Name: name, MaxSize: 16 << 20}
}

// These tables are not collections: a collection has a text key, whose index
// would be one more random write for every call, and it cannot hold raw bytes.
const appendOnlyTables = `
CREATE TABLE ledger (
	id      INTEGER PRIMARY KEY,
	about   INTEGER,
	time    INTEGER,
	kind    TEXT,
	actor   TEXT,
	project TEXT,
	task    TEXT,
	name    TEXT,
	effect  TEXT,
	held    TEXT,
	hash    BLOB NOT NULL,
	record  TEXT NOT NULL
);
CREATE INDEX ledger_by_about  ON ledger (about)  WHERE about IS NOT NULL;
CREATE INDEX ledger_by_actor  ON ledger (actor)  WHERE actor IS NOT NULL;
CREATE INDEX ledger_by_task   ON ledger (task)   WHERE task IS NOT NULL;
CREATE INDEX ledger_by_held   ON ledger (held)   WHERE held IS NOT NULL;
CREATE INDEX ledger_by_kind   ON ledger (kind)   WHERE kind <> 'tool';
CREATE INDEX ledger_by_effect ON ledger (effect) WHERE effect <> 'allow';

CREATE TABLE inputs      (id INTEGER PRIMARY KEY, body BLOB, segment TEXT, start INTEGER, size INTEGER);
CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, note TEXT NOT NULL);
CREATE TABLE payloads    (digest TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE rosters     (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, revision TEXT NOT NULL);
CREATE TABLE activations (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, revision TEXT NOT NULL);
CREATE TABLE events      (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, subject TEXT NOT NULL, project TEXT NOT NULL);
CREATE TABLE data_key    (sealed BLOB NOT NULL);
`

const settingTables = `
CREATE TABLE settings (id INTEGER PRIMARY KEY, opening BLOB NOT NULL UNIQUE);
ALTER TABLE inputs ADD COLUMN setting INTEGER;
`

const polarionTables = `
CREATE TABLE made (
	project TEXT NOT NULL, object TEXT NOT NULL, agent TEXT NOT NULL, content TEXT NOT NULL,
	PRIMARY KEY (project, object)
) WITHOUT ROWID;
CREATE TABLE touches (
	object TEXT NOT NULL, project TEXT NOT NULL, decision INTEGER NOT NULL, label TEXT NOT NULL,
	PRIMARY KEY (object, project, decision)
) WITHOUT ROWID;
CREATE TABLE images (
	agent TEXT NOT NULL, project TEXT NOT NULL, handle TEXT NOT NULL,
	payload TEXT NOT NULL, media_type TEXT NOT NULL, tool TEXT NOT NULL, kept INTEGER NOT NULL,
	PRIMARY KEY (agent, project, handle)
) WITHOUT ROWID;
`

const mirrorTables = `
CREATE TABLE mirror_position (event INTEGER NOT NULL);
INSERT INTO mirror_position SELECT coalesce(max(id), 0) FROM events;
CREATE TABLE mirror_jobs (
	kind TEXT NOT NULL, project TEXT NOT NULL, cause TEXT NOT NULL, subject TEXT NOT NULL,
	seed TEXT NOT NULL, added INTEGER NOT NULL, done INTEGER NOT NULL DEFAULT 0,
	PRIMARY KEY (kind, project, cause, subject)
) WITHOUT ROWID;
CREATE INDEX mirror_jobs_waiting ON mirror_jobs (added) WHERE done = 0;
`
