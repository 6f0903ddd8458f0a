package main

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The docs name tests as proof, so none may be renamed or removed unnoticed.
func TestEveryTestThatTheDocsCiteExists(t *testing.T) {
	const name = `\b((?:Test|Fuzz|Benchmark)[A-Z0-9]\w*)`
	declaration, citation := regexp.MustCompile(`(?m)^func `+name), regexp.MustCompile(name)
	declared := map[string]bool{}
	err := filepath.WalkDir(repoRoot, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != repoRoot && strings.HasPrefix(entry.Name(), "."): // installed tools have tests too
			return fs.SkipDir
		case strings.HasSuffix(path, "_test.go"):
			for _, m := range declaration.FindAllStringSubmatch(readFile(t, path), -1) {
				declared[m[1]] = true
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	cited := 0
	for _, page := range pages(t) {
		for _, test := range citation.FindAllString(readFile(t, page), -1) {
			if cited++; !declared[test] {
				t.Errorf("%s cites %s, which does not exist", filepath.Base(page), test)
			}
		}
	}
	if cited == 0 {
		t.Error("no page cites a test")
	}
}
