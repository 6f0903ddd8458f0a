package doctor

import (
	"io/fs"
	"os"
	"path/filepath"
)

// resolve makes a path absolute and, as far as it exists, free of links.
func resolve(path string) string {
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd()
		path = here + "/" + path // Join would cancel link/.. before the link is followed
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	path = filepath.Clean(path)
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// walk visits where a path leads, and the first few thousand entries below that.
func walk(path string, visit func(path string, isLink bool)) {
	left := 10_000
	_ = filepath.WalkDir(resolve(path), func(below string, entry fs.DirEntry, err error) error {
		if left--; left < 0 {
			return fs.SkipAll
		} else if err == nil {
			visit(below, entry.Type() == fs.ModeSymlink)
		}
		return nil
	})
}

// withLinks returns a path, and where the links below it lead.
func withLinks(path string) []string {
	paths := []string{resolve(path)}
	walk(path, func(below string, isLink bool) {
		if isLink {
			paths = append(paths, resolve(below))
		}
	})
	return paths
}

// within reports whether a path is a folder or lies below it. It knows two names of one folder for the same.
func within(path, folder string) bool {
	outer, _ := os.Stat(folder)
	for ; ; path = filepath.Dir(path) {
		if inner, _ := os.Stat(path); path == folder || os.SameFile(inner, outer) {
			return true
		} else if path == filepath.Dir(path) {
			return false
		}
	}
}

func overlap(a, b string) bool { return within(a, b) || within(b, a) }
