package source

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"maps"

	"remit/gateway/policy"
)

// BuildOptions says how to sign a bundle.
type BuildOptions struct {
	Key    *PrivateKey // nil leaves the bundle unsigned
	Serial int64       // higher in a newer bundle; it travels in the signature, so it needs a Key
}

// Build writes files as a standard OPA bundle. They go in verbatim, so the
// archive has the revision that they have, whatever its serial. Unsigned, the
// same files give the same bytes. Signed, opa verifies it too:
//
//	opa build --bundle bundle.tar.gz --verification-key public.pem --signing-alg ES256 -o /dev/null
func Build(w io.Writer, files policy.Files, opts BuildOptions) error {
	if err := checkLoadable(files); err != nil {
		return err
	}
	entries := policy.Files{}
	maps.Copy(entries, files)
	if opts.Key != nil {
		var err error
		if entries[signatureFile], err = opts.Key.sign(files, opts.Serial); err != nil {
			return fmt.Errorf("signing the bundle: %w", err)
		}
	}
	return pack(w, entries)
}

// checkLoadable refuses files that would not come out of an archive as they went in.
func checkLoadable(files policy.Files) error {
	room := budget{entries: 1} // the signature
	for _, name := range files.Paths() {
		if !policy.Belongs(name) || !validName(name) {
			return fmt.Errorf("%q cannot be part of a bundle", name)
		}
		if err := room.take(name, int64(len(files[name]))); err != nil {
			return err
		}
	}
	return refuseDelta(files)
}

func pack(w io.Writer, files policy.Files) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, name := range files.Paths() {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}); err != nil {
			return err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}
