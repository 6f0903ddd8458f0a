package source

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"remit/gateway/policy"
)

const (
	// maxPack limits a download from git, packed and unpacked. It is more than
	// a bundle may be, because a host sends the whole commit, not one folder.
	maxPack = 4 * policy.MaxBundle
	// objectCost is about what an object takes in memory beside its content.
	objectCost = 512
)

var errPackTooLarge = fmt.Errorf("%w, or the repository around it is larger than %d MiB", policy.ErrTooLarge, maxPack>>20)

// download returns the objects that a request brings.
func download(ctx context.Context, session transport.UploadPackSession, request *packp.UploadPackRequest) (*memory.Storage, error) {
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	var stream io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) || request.Capabilities.Supports(capability.Sideband) {
		stream = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	var received bytes.Buffer
	if err := measurePack(io.TeeReader(&capped{stream, maxPack, errPackTooLarge}, &received)); err != nil {
		return nil, err
	}
	objects := memory.NewStorage()
	return objects, packfile.UpdateObjectStorage(objects, &received)
}

// measurePack reads a pack to its end, or until it proves too large. Parsing
// one inflates every object into memory, and go-git sets no limit to that.
func measurePack(r io.Reader) error {
	pack := packfile.NewScanner(r)
	_, count, err := pack.Header()
	if err != nil {
		return err
	}
	left := uint64(maxPack)
	for range count {
		size, err := measureObject(pack, left)
		if err != nil {
			return err
		}
		if size > left || left-size < objectCost {
			return errPackTooLarge
		}
		left -= size + objectCost
	}
	_, err = pack.Checksum()
	return err
}

// measureObject returns the next object's size, skipping it unless that is past the limit.
func measureObject(pack *packfile.Scanner, limit uint64) (uint64, error) {
	header, err := pack.NextObjectHeader()
	if err != nil {
		return 0, err
	}
	size := uint64(header.Length)
	if size > limit {
		return size, nil
	}
	if !header.Type.IsDelta() {
		_, _, err := pack.NextObject(io.Discard)
		return size, err
	}
	// A delta begins with the size of its base and the size of its result.
	var delta bytes.Buffer
	if _, _, err := pack.NextObject(&delta); err != nil {
		return 0, err
	}
	if _, err := binary.ReadUvarint(&delta); err != nil {
		return 0, err
	}
	result, err := binary.ReadUvarint(&delta)
	return max(size, result), err
}
