package provenance

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/pocketbase/dbx"

	"remit/gateway/store"
)

// Image is an image that a connected system returned to an agent in a project.
type Image struct {
	Agent, Project string
	Handle         string // follows from the content, so a held call that names it names these bytes
	Payload        string
	MediaType      string
	Tool           string // that returned it
}

// AddImage keeps an image.
func AddImage(tx *store.Tx, image Image, content store.Payload, now time.Time) error {
	if err := tx.Put(content); err != nil {
		return err
	}
	_, err := tx.SQL.Exec("INSERT OR IGNORE INTO images (agent, project, handle, payload, media_type, tool, kept) VALUES (?, ?, ?, ?, ?, ?, ?)",
		image.Agent, image.Project, image.Handle, content.Digest, image.MediaType, image.Tool, now.UnixMicro())
	return err
}

// GetImage returns an image with its content. An engagement has only its own.
func GetImage(s *store.Store, agent, project, handle string) (image Image, content []byte, err error) {
	err = s.Reader().Select().From("images").Where(dbx.HashExp{"agent": agent, "project": project, "handle": handle}).One(&image)
	if errors.Is(err, sql.ErrNoRows) {
		return image, nil, fmt.Errorf("image %.80q: %w", handle, store.ErrNotFound)
	} else if err != nil {
		return image, nil, err
	}
	content, err = s.Payload(image.Payload)
	return image, content, err
}
