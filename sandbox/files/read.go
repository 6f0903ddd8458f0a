package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// A workspace is a folder that no path or link leads out of.
type workspace struct{ *os.Root }

func (w workspace) read(path string, _ io.Reader) ([]byte, error) { return w.content(path, MaxFile) }

// gather returns the contents of the files that stdin lists.
func (w workspace) gather(folder string, stdin io.Reader) (contents [][]byte, _ error) {
	var paths []string
	if err := json.UnmarshalRead(stdin, &paths); err != nil {
		return nil, err
	}
	in, err := w.folder(folder)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	total := 0
	for _, path := range paths {
		content, err := in.content(path, MaxGathered)
		if err != nil {
			return nil, err
		}
		if total += len(content); total > MaxGathered {
			return nil, fmt.Errorf("the files are larger than the limit of %d MiB", MaxGathered>>20)
		}
		contents = append(contents, content)
	}
	return contents, nil
}

func (w workspace) folder(path string) (workspace, error) {
	if info, err := w.Stat(path); err != nil {
		return workspace{}, w.explain(path, err)
	} else if !info.IsDir() {
		return workspace{}, fmt.Errorf("%q is not a folder", path)
	}
	root, err := w.OpenRoot(path)
	return workspace{root}, err
}

func (w workspace) content(path string, limit int64) ([]byte, error) {
	f, _, err := w.regular(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%q is larger than the limit of %d MiB", path, limit>>20)
	}
	return content, err
}

// regular opens a regular file.
func (w workspace) regular(path string) (*os.File, fs.FileInfo, error) {
	f, err := w.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would wait for a writer
	if err != nil {
		return nil, nil, w.explain(path, err)
	}
	info, err := f.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = fmt.Errorf("%q is a folder, not a file", path)
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%q is a FIFO or a device, not a file", path)
	default:
		return f, info, nil
	}
	return nil, nil, errors.Join(err, f.Close())
}

func (w workspace) explain(path string, err error) error {
	_, escape := w.Stat("..") // the package os has no name for this error
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no %q in the workspace", path)
	case errors.Is(err, errors.Unwrap(escape)):
		return fmt.Errorf("%q goes through a link that is absolute or leads out of the workspace; name a file in it", path)
	default:
		return err
	}
}

// IsText reports whether content is UTF-8 without a zero byte.
func IsText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }
