package ledger_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"remit/gateway/server/servertest"
)

// A disk remembers each file of a folder as it was when it was last synced,
// which is all that a power cut is sure to leave. Killing a process would not
// show a missing sync, since the system's cache outlives it.
type disk struct {
	dir    string
	mu     sync.Mutex
	synced map[string][]byte // by path within dir
}

var disks sync.Map // by folder

func newDisk(t *testing.T) *disk {
	d := &disk{dir: servertest.Must(filepath.EvalSymlinks(t.TempDir()))(t), synced: map[string][]byte{}}
	disks.Store(d.dir, d)
	t.Cleanup(func() { disks.Delete(d.dir) })
	return d
}

func (d *disk) remember(path string) error {
	content, err := os.ReadFile(path)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.synced[strings.TrimPrefix(path, d.dir)] = content
	return err
}

// sync is for store.Options.Sync.
func (d *disk) sync(f *os.File) error { return d.remember(f.Name()) }

// cut returns what a power cut would leave now.
func (d *disk) cut() map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.synced)
}

// restore makes a data folder of what a cut left.
func (d *disk) restore(t *testing.T, left map[string][]byte) string {
	dir := t.TempDir()
	left["secrets.key"] = servertest.Must(os.ReadFile(filepath.Join(d.dir, "secrets.key")))(t)
	for name, content := range left {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// The rest hooks the sync in SQLite's own file layer, so that the store is
// tested as it really runs.

type (
	openFunc = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	syncFunc = func(tls *libc.TLS, file uintptr, flags int32) int32
)

var (
	realOpen  openFunc
	openFiles sync.Map // *openFile by SQLite's handle
)

type openFile struct {
	disk    *disk
	path    string
	sync    syncFunc
	methods sqlite3.Tsqlite3_io_methods // the real ones, but for the sync
}

func TestMain(m *testing.M) {
	tls := libc.NewTLS()
	vfs := at[sqlite3.Tsqlite3_vfs](sqlite3.Xsqlite3_vfs_find(tls, 0))
	realOpen, vfs.FxOpen = cast[openFunc](vfs.FxOpen), cast[uintptr](hookedOpen)
	tls.Close()
	m.Run()
}

func hookedOpen(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32 {
	code, path := realOpen(tls, vfs, name, file, flags, outFlags), libc.GoString(name)
	watching, _ := disks.Load(filepath.Dir(path))
	if d, ok := watching.(*disk); ok && code == sqlite3.SQLITE_OK && !strings.HasSuffix(path, "-journal") {
		handle := at[sqlite3.Tsqlite3_file](file)
		f := &openFile{disk: d, path: path, methods: *at[sqlite3.Tsqlite3_io_methods](handle.FpMethods)}
		f.sync, f.methods.FxSync = cast[syncFunc](f.methods.FxSync), cast[uintptr](hookedSync)
		table := libc.Xmalloc(tls, uint64(unsafe.Sizeof(f.methods))) // SQLite may only point outside Go's heap
		*at[sqlite3.Tsqlite3_io_methods](table), handle.FpMethods = f.methods, table
		openFiles.Store(file, f)
	}
	return code
}

func hookedSync(tls *libc.TLS, file uintptr, flags int32) int32 {
	stored, _ := openFiles.Load(file)
	f, ok := stored.(*openFile)
	if !ok || f.disk.remember(f.path) != nil {
		return sqlite3.SQLITE_IOERR_FSYNC
	}
	return f.sync(tls, file, flags)
}

// SQLite, translated from C, keeps pointers and functions as integers.
func cast[To, From any](v From) To { return *(*To)(unsafe.Pointer(&v)) }
func at[T any](p uintptr) *T       { return cast[*T](p) }
