package backup

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path"
	"testing"

	"remit/gateway/store"
)

// The names are put in an archive here, since no mutation would get past tar's checksums.
func FuzzABackupBringsOnlyADataFoldersFiles(f *testing.F) {
	f.Add(store.SegmentFolder+"/a1", byte(tar.TypeReg), []byte(nil))
	f.Add(store.SegmentFolder+"/../../a", byte(tar.TypeReg), []byte("more"))
	f.Add(store.Database, byte(tar.TypeSymlink), []byte(nil))
	f.Fuzz(func(t *testing.T, name string, kind byte, more []byte) {
		var archive bytes.Buffer
		if tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: name, Typeflag: kind, Linkname: ".."}) != nil {
			return
		}
		archive.Write(more)
		above := t.TempDir()
		if err := os.Mkdir(above+"/data", 0o700); err != nil {
			t.Fatal(err)
		}
		_, _ = unpack(t.Context(), &archive, above+"/data") // what a failure leaves counts too
		err := fs.WalkDir(os.DirFS(above), ".", func(found string, entry fs.DirEntry, err error) error {
			const segments = "data/" + store.SegmentFolder
			isFile := found == "data/"+store.Database || path.Dir(found) == segments
			if err == nil && found != "." && found != "data" && found != segments && (!isFile || !entry.Type().IsRegular()) {
				t.Errorf("%q brings %v", name, entry)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}
