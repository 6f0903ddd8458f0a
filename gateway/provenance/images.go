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
	if err := tx.PutFor(ImageOwner(image.Agent, image.Project, image.Handle), content); err != nil {
		return err
	}
	_, err := tx.SQL.Exec("INSERT INTO images (agent, project, handle, payload, media_type, tool, kept) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET kept = excluded.kept",
		image.Agent, image.Project, image.Handle, content.Digest, image.MediaType, image.Tool, now.UnixMicro())
	return err
}

// ImageOwner owns an image's content for as long as it has its handle.
func ImageOwner(agent, project, handle string) string {
	return "image:" + agent + "/" + project + "/" + handle
}

// UseImages keeps images, and their handles, from being pruned until an owner releases them.
func UseImages(tx *store.Tx, owner, agent, project string, handles []string) error {
	for _, handle := range handles {
		_, err := tx.SQL.Exec("INSERT OR IGNORE INTO payload_uses SELECT ?, payload FROM images WHERE agent = ? AND project = ? AND handle = ?", owner, agent, project, handle)
		if err != nil {
			return err
		}
	}
	return nil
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
