package store

import "github.com/pocketbase/dbx"

// Back returns at most limit revisions, newest first, starting at the one with that id.
func (h History) Back(s *Store, id int64, limit int) ([]Revision, error) {
	return Documents[Revision](s.reader.Select("revision").From(h.table).
		Where(dbx.NewExp("id <= {:id}", dbx.Params{"id": id})).OrderBy("id DESC").Limit(int64(limit)))
}
