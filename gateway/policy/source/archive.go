package source

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode"

	"remit/gateway/policy"
)

// unpack returns every file in a .tar.gz archive.
func unpack(r io.Reader) (policy.Files, error) {
	unzipped, err := gzip.NewReader(capArchive(r))
	if err != nil {
		return nil, fmt.Errorf("not a .tar.gz archive: %w", err)
	}
	stream := capArchive(unzipped)
	files, err := untar(tar.NewReader(stream))
	if err == nil {
		// Only gzip's trailer shows that the archive is whole and undamaged.
		_, err = io.Copy(io.Discard, stream)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the archive: %w", err)
	}
	return files, nil
}

func untar(archive *tar.Reader) (policy.Files, error) {
	files, room := policy.Files{}, budget{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		name := entryName(header.Name)
		if err := room.take(name, max(header.Size, 0)); err != nil {
			return nil, err
		}
		switch _, seen := files[name]; {
		case header.Typeflag == tar.TypeDir, header.Typeflag == tar.TypeXGlobalHeader:
			continue
		case header.Typeflag != tar.TypeReg:
			return nil, fmt.Errorf("%q is a link or a special file", header.Name)
		case !validName(name):
			return nil, fmt.Errorf("%q is not a plain path inside the bundle", header.Name)
		case seen:
			return nil, fmt.Errorf("%s appears twice", name)
		}
		files[name] = make([]byte, header.Size)
		if _, err := io.ReadFull(archive, files[name]); err != nil {
			return nil, err
		}
	}
}

// entryName drops the "/" that opa puts before a path, and the "./" that tar does.
func entryName(name string) string { return strings.TrimPrefix(strings.TrimPrefix(name, "/"), "./") }

// validName reports whether name stays inside the bundle, on any system, and
// takes one line in the listing that a revision is the digest of.
func validName(name string) bool {
	return fs.ValidPath(name) && !strings.Contains(name, `\`) && !strings.ContainsFunc(name, unicode.IsControl)
}
