// Package source gets a bundle's files from where they are kept (a folder, an
// archive, a bundle server or a git repository) and checks their signature.
//
// Every kind of source yields a snapshot, and every snapshot passes the same
// check. Compiling a bundle, activating it and refusing an older serial are
// left to the caller.
package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"remit/gateway/policy"
)

const (
	defaultPoll  = 30 * time.Second
	fetchTimeout = time.Minute
)

// Options says how to reach a source and what to accept from it.
type Options struct {
	// Key, if set, must have signed the bundle, whatever the kind of source.
	// Without one, a signature is ignored.
	Key *PublicKey
	// Unverified allows a bundle server without a Key, for a caller that only
	// reads the bundle. It does not turn off a Key.
	Unverified bool
	// Token is a bundle server's bearer token, or the password for git over HTTP.
	Token string
	// Poll is how often Watch asks a bundle server or a repository. Zero means 30 s.
	Poll time.Duration
}

// Content is one version of a bundle.
type Content struct {
	Files   policy.Files // only what [policy.Belongs] accepts; the bytes are shared, so do not change them
	Version string       // the ETag or commit, if there is one
	Signed  bool         // verified against [Options.Key]
	Serial  int64        // from the signature; 0 if unsigned
}

// A Source is a place where a bundle is kept. It is safe for concurrent use.
type Source struct {
	origin  origin
	name    string
	secrets []string // to keep out of errors
	key     *PublicKey
	poll    time.Duration
	last    atomic.Pointer[outcome]
}

// OnDisk reports whether the source is a folder or an archive, which is quick to read.
func (s *Source) OnDisk() bool {
	_, ok := s.origin.(*disk)
	return ok
}

// An origin is one kind of source.
type origin interface {
	// read returns what is there now, which is last if its version still stands.
	read(ctx context.Context, last snapshot) snapshot
}

// A snapshot is what an origin held at one moment, not yet verified. One with
// both a version and an error says that asking for that version again is futile.
type snapshot struct {
	files   policy.Files // the signature among them
	version string
	err     error
}

// An outcome is a snapshot and what came of checking it.
type outcome struct {
	from    snapshot
	content Content
	err     error
}

// String names the source, without credentials.
func (s *Source) String() string { return s.name }

// Fetch returns the bundle that is there now. It gives up after a minute.
// A folder or archive is returned once two looks, 100 ms apart, have agreed.
func (s *Source) Fetch(ctx context.Context) (Content, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	last := s.last.Load()
	if now := s.origin.read(ctx, cmp.Or(last, &outcome{}).from); last == nil || !now.equal(last.from) {
		last = s.check(now)
		s.last.Store(last)
	}
	content := last.content
	content.Files = maps.Clone(content.Files)
	return content, last.err
}

func (s *Source) check(from snapshot) *outcome {
	content, err := accept(from, s.key)
	if err != nil {
		return &outcome{from: from, err: s.masked(fmt.Errorf("%s: %w", s.name, err))}
	}
	return &outcome{from: from, content: content}
}

// Watch calls report with what is there now, and again whenever the files, the
// serial or the error differ from the last call's. A new Version alone, such as
// a commit elsewhere in the repository, is no change. It returns when ctx ends.
func (s *Source) Watch(ctx context.Context, report func(Content, error)) {
	var last Content
	var lastErr error
	for first := true; ; first = false {
		content, err := s.Fetch(ctx)
		if ctx.Err() != nil {
			return
		}
		if first || !sameError(err, lastErr) || !sameFiles(content.Files, last.Files) || content.Serial != last.Serial {
			last, lastErr = content, err
			content.Files = maps.Clone(content.Files)
			report(content, err)
		}
		if sleep(ctx, s.poll) != nil {
			return
		}
	}
}

func (s snapshot) equal(t snapshot) bool {
	return s.version == t.version && sameError(s.err, t.err) && sameFiles(s.files, t.files)
}

func sameFiles(a, b policy.Files) bool { return maps.EqualFunc(a, b, bytes.Equal) }

func sameError(a, b error) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.Error() == b.Error()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
