package polarion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
)

// Release is a release of Polarion by year and month, such as 2512.
type Release int

// The releases at which the API changed.
const (
	Release2512 Release = 2512 // the oldest that can list documents and describe a type
	Release2606 Release = 2606
)

// Metadata is what a server says about itself.
type Metadata struct {
	Release Release `json:"-"`
	Version string  `json:"version"` // such as 3.25.12
	Build   string  `json:"build"`
	Limits  struct {
		PageSize int `json:"maxPageSize"`
		BodySize int `json:"bodySizeLimit"`
	} `json:"apiProperties"`
}

// An upgrade or a new limit is noticed within this time.
const metadataLife = 10 * time.Minute

type knownMetadata struct {
	turn    *semaphore.Weighted // guards the rest, and unlike a mutex heeds a context
	value   Metadata
	expires time.Time
}

// Metadata returns the server's release and limits. It fails with [ErrTooOld] before 2512.
func (c *Client) Metadata(ctx context.Context) (Metadata, error) {
	known := &c.server.known
	if err := known.turn.Acquire(ctx, 1); err != nil {
		return Metadata{}, err
	}
	defer known.turn.Release(1)
	if time.Now().Before(known.expires) {
		return known.value, nil
	}
	value, err := c.readMetadata(ctx)
	if err == nil {
		known.value, known.expires = value, time.Now().Add(metadataLife)
	}
	return value, err
}

func (c *Client) readMetadata(ctx context.Context) (Metadata, error) {
	var answer single[Metadata]
	err := c.exchange(ctx, at("metadata").fields("metadata", all), &answer)
	if errors.Is(err, ErrNotFound) {
		return Metadata{}, fmt.Errorf("%s has no /metadata: %w, or its REST API is switched off, or the URL is wrong", c.server.base, ErrTooOld)
	} else if err != nil {
		return Metadata{}, err
	}
	m := answer.Data.Attributes
	var major, year, month int
	if _, err := fmt.Sscanf(m.Version, "%d.%d.%d", &major, &year, &month); err != nil {
		return m, fmt.Errorf("%s gives its version as %.40q, which is not of the form 3.25.12", c.server.base, m.Version)
	}
	if m.Release = Release(year*100 + month); m.Release < Release2512 {
		return m, fmt.Errorf("%s is release %d: %w", c.server.base, m.Release, ErrTooOld)
	}
	m.Limits.PageSize, m.Limits.BodySize = cmp.Or(m.Limits.PageSize, 100), cmp.Or(m.Limits.BodySize, 2<<20)
	return m, nil
}
